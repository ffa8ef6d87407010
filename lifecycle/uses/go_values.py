"""What the names and expressions of one Go file stand for, as far as that file alone can tell."""

from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from ...core.go import syntax as go
from ...kube.paths import group_of
from ..release import join, version_of
from .use import Names

_TYPE_MODULES = (
    "k8s.io/api/",
    "k8s.io/kubernetes/pkg/apis/",
    "k8s.io/apiextensions-apiserver/pkg/apis/",
    "k8s.io/kube-aggregator/pkg/apis/",
)
_CLIENT_MODULES = (
    "k8s.io/client-go/",
    "github.com/kcp-dev/client-go/",
    "k8s.io/apiextensions-apiserver/pkg/client/",
    "k8s.io/kube-aggregator/pkg/client/",
)
_BINDINGS = {
    "short_var_declaration": "right",
    "assignment_statement": "right",
    "const_spec": "value",
    "var_spec": "value",
}
_FUNCTIONS = ("function_declaration", "method_declaration")
_MAX_HOPS = 8


class GoFile:
    def __init__(self, source: bytes, names: Names) -> None:
        self.source = source
        self.root = go.parse(source)
        self.names = names
        # By local name. A package of internal types has a group and no version.
        self.packages: dict[str, str] = {}
        self.import_specs: list[tuple[str, str, Node, bool]] = []
        for alias, path, spec in go.imports(self.root):
            if path.startswith(_TYPE_MODULES + _CLIENT_MODULES):
                *_, package, last = path.removesuffix("/fake").split("/")
                if api_version := names.by_go_package.get((package, last)):
                    self.packages[alias] = api_version
                    self.import_specs.append((alias, api_version, spec, path.startswith(_CLIENT_MODULES)))
                elif path.startswith(_TYPE_MODULES):
                    for (known, _), name in names.by_go_package.items():
                        if known == last:
                            self.packages[alias] = group_of(name) + "/"

    def node_at(self, start: int, end: int) -> Node | None:
        return self.root.named_descendant_for_byte_range(start, end)

    def occurrences(self, name: str, within: Node | None = None) -> Iterator[Node]:
        """The nodes that are exactly this name. Looking them up by position is far cheaper than walking the tree."""
        word, scope = name.encode(), within or self.root
        at = scope.start_byte
        while (at := self.source.find(word, at, scope.end_byte)) >= 0:
            node = self.node_at(at, at + len(word))
            if node and node.type.endswith("identifier") and node.byte_range == (at, at + len(word)):
                yield node
            at += len(word)

    def references(self, value: Node) -> Iterator[Node]:
        """The node itself and, if it is given a name, the later uses of that name."""
        yield value
        siblings, binding = value.parent, value.parent.parent if value.parent else None
        if (
            siblings
            and binding
            and binding.type in _BINDINGS
            and go.field(binding, _BINDINGS[binding.type]) == siblings
        ):
            for name, bound in zip(_bound_names(binding), go.parts(siblings), strict=False):
                if bound == value and name.type == "identifier" and go.text(name) != "_":
                    uses = self.occurrences(go.text(name), _function_of(binding))
                    yield from (use for use in uses if use != name and self.definition(use) == value)

    def definition(self, name: Node) -> Node | None:
        """The expression that was last bound to an identifier in its function, or else at the top of the file."""
        function = _function_of(name)
        earlier = (
            [o for o in self.occurrences(go.text(name), function) if o.start_byte < name.start_byte] if function else []
        )
        for other in reversed(earlier):
            if other.parent and other.parent.type == "parameter_declaration":
                return None
            binding = other.parent.parent if other.parent and other.parent.type == "expression_list" else other.parent
            if binding and binding.type in _BINDINGS and other in (bound := _bound_names(binding)):
                values = go.parts(go.field(binding, _BINDINGS[binding.type]))
                return values[bound.index(other)] if len(values) == len(bound) else None
        return self._top_level.get(go.text(name))

    @cached_property
    def _top_level(self) -> dict[str, Node]:
        specs = (
            spec for word in ("const", "var") for spec in go.specs(self.root, f"{word}_declaration", f"{word}_spec")
        )
        pairs = (zip(_bound_names(spec), go.parts(go.field(spec, "value")), strict=False) for spec in specs)
        return {go.text(name): value for spec in pairs for name, value in spec}

    def string(self, node: Node | None, hops: int = 0) -> str | None:
        if node is None or hops > _MAX_HOPS:
            return None
        if node.type in go.STRINGS:
            return go.string_value(node)
        if node.type == "identifier":
            return self.string(self.definition(node), hops + 1)
        if node.type == "literal_element":
            return self.string(next(iter(go.parts(node)), None), hops)
        if node.type == "binary_expression" and go.text(go.field(node, "operator")) == "+":
            left, right = (self.string(go.field(node, side), hops + 1) for side in ("left", "right"))
            return None if left is None or right is None else left + right
        selector = go.field(node, "function") if node.type == "call_expression" else node
        operand, member = go.field(selector, "operand"), go.text(go.field(selector, "field"))
        if member == "GroupName" and go.text(operand) in self.packages:
            return group_of(self.packages[go.text(operand)])
        if member in ("Group", "Version", "String") and (api_version := self._scheme_group_version(operand)):
            return {"Group": group_of, "Version": version_of, "String": str}[member](api_version)
        return None

    def _scheme_group_version(self, node: Node | None) -> str | None:
        if go.text(go.field(node, "field")) == "SchemeGroupVersion":
            return self.packages.get(go.text(go.field(node, "operand")))
        return None

    def keyed(self, literal: Node) -> dict[str, Node]:
        """A composite literal's values by lower-case key, be it a field's name or a map's string."""
        pairs = (go.parts(element) for element in go.parts(literal) if element.type == "keyed_element")
        return {go.text(pair[0]).strip('"`').lower(): pair[-1] for pair in pairs if pair}

    def api_version_of(self, fields: dict[str, Node]) -> str | None:
        if "apiversion" in fields and "apigroup" not in fields:
            return self.string(fields["apiversion"])
        version = self.string(fields.get("version") or fields.get("apiversion"))
        group = fields.get("group") or fields.get("apigroup")
        name = self.string(group) if group else ""
        return None if version is None or name is None else join(name, version)


def _bound_names(binding: Node) -> list[Node]:
    return [name for name in binding.children_by_field_name("name") if name.is_named] or go.parts(
        go.field(binding, "left")
    )


def _function_of(node: Node) -> Node | None:
    parent = node.parent
    while parent and parent.type not in _FUNCTIONS:
        parent = parent.parent
    return parent
