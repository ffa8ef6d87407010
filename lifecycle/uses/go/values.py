"""What the names and expressions of one Go file stand for, as far as that file alone can tell."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from ....core.go import syntax as go
from ....kube.paths import group_of
from ...api_versions import join_api_version, version_of
from ..names import ApiNames
from .nodes import parent_of_type

_TYPE_PACKAGES = (
    "k8s.io/api/",
    "k8s.io/kubernetes/pkg/apis/",
    "k8s.io/apiextensions-apiserver/pkg/apis/",
    "k8s.io/kube-aggregator/pkg/apis/",
)
_CLIENT_PACKAGES = (
    "k8s.io/client-go/",
    "github.com/kcp-dev/client-go/",
    "k8s.io/apiextensions-apiserver/pkg/client/",
    "k8s.io/kube-aggregator/pkg/client/",
)
# The types of node that bind names to values, each with the field that holds the values.
_BINDINGS = {
    "short_var_declaration": "right",
    "assignment_statement": "right",
    "const_spec": "value",
    "var_spec": "value",
}
_FUNCTIONS = ("function_declaration", "method_declaration")
# How many names and concatenations are followed to find a string's value. It also ends a cycle.
_MAX_STRING_DEPTH = 8


class ApiImport(NamedTuple):
    """An import of the types, or of a client, lister or informer, of a built-in API version."""

    local_name: str
    api_version: str
    node: Node
    is_client: bool


class ParsedGoFile:
    """A Go file's syntax tree, with lookups of its imports, variables and string values."""

    def __init__(self, source: bytes, names: ApiNames) -> None:
        self.source = source
        self.root = go.parse(source)
        self.api_imports: list[ApiImport] = []
        # The API version of each imported package, by local name. That of internal types has no version: `batch/`.
        self.packages: dict[str, str] = {}
        for local_name, path, node in go.imports(self.root):
            if path.startswith(_TYPE_PACKAGES + _CLIENT_PACKAGES):
                self._add_import(local_name, path, node, names)

    def _add_import(self, local_name: str, path: str, node: Node, names: ApiNames) -> None:
        """Note an import whose path ends in a built-in group and version, or in only a group."""
        *_, parent_folder, folder = path.removesuffix("/fake").split("/")
        if api_version := names.by_go_folder.get((parent_folder, folder)):
            self.packages[local_name] = api_version
            self.api_imports.append(ApiImport(local_name, api_version, node, path.startswith(_CLIENT_PACKAGES)))
        elif path.startswith(_TYPE_PACKAGES):
            for (group_folder, _), api_version in names.by_go_folder.items():
                if group_folder == folder:
                    self.packages[local_name] = group_of(api_version) + "/"

    def node_at(self, start: int, end: int) -> Node | None:
        """Return the smallest named node that covers a range of bytes."""
        return self.root.named_descendant_for_byte_range(start, end)

    def occurrences(self, name: str, within: Node | None = None) -> Iterator[Node]:
        """Yield the identifiers with this name, in the whole file or `within` a node.

        Searching the bytes and looking up each position is far cheaper than walking the tree.
        """
        word = name.encode()
        scope = within or self.root
        start = scope.start_byte
        while (start := self.source.find(word, start, scope.end_byte)) >= 0:
            end = start + len(word)
            node = self.node_at(start, end)
            if node and node.type.endswith("identifier") and node.byte_range == (start, end):
                yield node
            start = end

    def references(self, value: Node) -> Iterator[Node]:
        """Yield an expression itself and, if it is bound to a name, the uses of that name that stand for it."""
        yield value
        values = value.parent
        binding = parent_of_type(values, *_BINDINGS)
        if binding is None or go.field(binding, _BINDINGS[binding.type]) != values:
            return
        for name, bound in zip(_bound_names(binding), go.parts(values), strict=False):
            if bound == value and name.type == "identifier" and go.text(name) != "_":
                for occurrence in self.occurrences(go.text(name), _enclosing_function(binding)):
                    if occurrence != name and self.definition(occurrence) == value:
                        yield occurrence

    def definition(self, name: Node) -> Node | None:
        """Return the expression that was last bound to an identifier in its function, or else at the top level."""
        function = _enclosing_function(name)
        in_function = self.occurrences(go.text(name), function) if function else ()
        earlier = [other for other in in_function if other.start_byte < name.start_byte]
        for other in reversed(earlier):
            if parent_of_type(other, "parameter_declaration"):
                return None
            binding = parent_of_type(parent_of_type(other, "expression_list") or other, *_BINDINGS)
            bound = _bound_names(binding) if binding else []
            if binding and other in bound:
                values = go.parts(go.field(binding, _BINDINGS[binding.type]))
                # The counts differ in `a, b := f()`, where no expression stands for one name.
                return values[bound.index(other)] if len(values) == len(bound) else None
        return self._top_level_values.get(go.text(name))

    @cached_property
    def _top_level_values(self) -> dict[str, Node]:
        """The expressions of the file's top-level constants and variables, by name."""
        values: dict[str, Node] = {}
        for keyword in ("const", "var"):
            for spec in go.specs(self.root, f"{keyword}_declaration", f"{keyword}_spec"):
                for name, value in zip(_bound_names(spec), go.parts(go.field(spec, "value")), strict=False):
                    values[go.text(name)] = value
        return values

    def string(self, node: Node | None, depth: int = 0) -> str | None:
        """Return the value of a string expression, or None if this file does not tell it."""
        if node is None or depth > _MAX_STRING_DEPTH:
            return None
        if node.type in go.STRINGS:
            return go.string_value(node)
        if node.type == "identifier":
            return self.string(self.definition(node), depth + 1)
        if node.type == "literal_element":
            return self.string(next(iter(go.parts(node)), None), depth)
        if node.type == "binary_expression" and go.text(go.field(node, "operator")) == "+":
            left = self.string(go.field(node, "left"), depth + 1)
            right = self.string(go.field(node, "right"), depth + 1)
            return None if left is None or right is None else left + right
        return self._imported_string(go.field(node, "function") if node.type == "call_expression" else node)

    def _imported_string(self, selector: Node | None) -> str | None:
        """Return the value of an API package's `GroupName`, or of a member of its `SchemeGroupVersion`."""
        operand = go.field(selector, "operand")
        member = go.text(go.field(selector, "field"))
        if member == "GroupName" and go.text(operand) in self.packages:
            return group_of(self.packages[go.text(operand)])
        if go.text(go.field(operand, "field")) != "SchemeGroupVersion":
            return None
        api_version = self.packages.get(go.text(go.field(operand, "operand")))
        if api_version is None:
            return None
        return {"Group": group_of(api_version), "Version": version_of(api_version), "String": api_version}.get(member)

    def api_version_of(self, fields: dict[str, Node]) -> str | None:
        """Return the API version that a literal's fields give, in one field or as a group and a version."""
        if "apiversion" in fields and "apigroup" not in fields:
            return self.string(fields["apiversion"])
        version = self.string(fields.get("version") or fields.get("apiversion"))
        group_node = fields.get("group") or fields.get("apigroup")
        group = self.string(group_node) if group_node else ""
        return None if version is None or group is None else join_api_version(group, version)


def _bound_names(binding: Node) -> list[Node]:
    """Return the names of a declaration, or the left side of an assignment."""
    declared = [name for name in binding.children_by_field_name("name") if name.is_named]
    return declared or go.parts(go.field(binding, "left"))


def _enclosing_function(node: Node) -> Node | None:
    parent = node.parent
    while parent and parent.type not in _FUNCTIONS:
        parent = parent.parent
    return parent
