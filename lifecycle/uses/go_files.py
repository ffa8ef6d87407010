"""Uses in Go. Each starts from a place that spells a version: an imported package, a string or a client accessor."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ...core.go import syntax as go
from ...kube.paths import group_of
from ..model import ApiKind
from ..release import join, version_of
from .go_values import GoFile
from .strings import uses_in_string
from .use import Names, UnreadableError, Use

# What generators put around a kind's name.
_GENERATED_NAME = re.compile(
    r"(?:New(?:Filtered)?|Extract|Fake)?(?P<kind>\w+?)"
    r"(?:Spec|Status|ApplyConfiguration|(?:Cluster|Namespace)?(?:Interface|Lister|Informer|Getter))?"
)
_KIND_KEYS = ("kind", "resource", "plural")
_MAX_CHAINED_CALLS = 4
# A use of something that is no resource, such as Scale. It keeps the version from being reported without a kind.
_HARMLESS = Use("", None, 0)


def go_uses(source: bytes, suspects: set[str], names: Names) -> list[Use]:
    """The uses of the group versions in `suspects`."""
    file = GoFile(source, names)
    if error := go.first_error(file.root):
        raise UnreadableError("not valid Go", error.start_point.row + 1)
    finder = _Finder(file, suspects)
    uses = [*finder.through_imports(), *finder.through_versions()]
    return [use for use in dict.fromkeys(uses) if use.api_version in suspects]


def _line(node: Node) -> int:
    return node.start_point.row + 1


def _call_on(receiver: Node) -> tuple[Node, Node] | None:
    """For `receiver.Method(...)`, the method's name and the call."""
    selector = receiver.parent
    call = selector.parent if selector and selector.type == "selector_expression" else None
    if call and go.field(selector, "operand") == receiver and go.field(call, "function") == selector:
        method = go.field(selector, "field")
        return (method, call) if method else None
    return None


class _Finder:
    def __init__(self, file: GoFile, suspects: set[str]) -> None:
        self._file = file
        self._names = file.names
        self._suspects = suspects
        self._read: set[Node] = set()

    def through_imports(self) -> Iterator[Use]:
        for alias, api_version, spec, is_client in self._file.import_specs:
            if api_version not in self._suspects:
                continue
            members = list(self._members(alias, api_version))
            uses = [use for member, name in members for use in self._of_member(member, name, api_version)]
            yield from uses
            non_resources = self._names.target.catalog.non_resources
            if uses or any(ApiKind(api_version, name) in non_resources for _, name in members):
                continue
            # Constants and codecs of a version that is not served still work. Its client does not.
            if is_client or '"k8s.io/api/' in go.text(spec):
                yield Use(api_version, None, _line(spec), "use" if is_client else "mention")

    def _members(self, alias: str, api_version: str) -> Iterator[tuple[Node, str]]:
        if alias == ".":
            for kind in set(self._names.known[api_version].values()):
                for node in self._file.occurrences(kind):
                    if node.type == "type_identifier" and node.parent and node.parent.type != "qualified_type":
                        yield node, kind
            return
        for node in self._file.occurrences(alias):
            member = node.parent
            if (
                member
                and member.type in ("selector_expression", "qualified_type")
                and member.start_byte == node.start_byte
            ):
                yield member, go.text(member.named_children[-1])

    def _of_member(self, member: Node, name: str, api_version: str) -> Iterator[Use]:
        if name == "SchemeGroupVersion":
            yield from self._of_group_version(member, api_version)
            for part in (member.parent, member.parent.parent if member.parent else None):
                if part and self._file.string(part) in (api_version, version_of(api_version)):
                    yield from (use for use in self._of_string(part) if use.kind)
        elif kind := self._kind_of_go_name(api_version, name):
            yield Use(api_version, kind, _line(member))

    def _kind_of_go_name(self, api_version: str, name: str) -> str | None:
        parts = _GENERATED_NAME.fullmatch(name)
        stem = parts["kind"] if parts else name
        spellings = (name, stem.lower() if name.endswith("Getter") else stem)
        return next(filter(None, (self._names.kind(api_version, spelling) for spelling in spellings)), None)

    def _of_group_version(self, value: Node, api_version: str) -> Iterator[Use]:
        """The kinds that go with a GroupVersion: by WithKind or WithResource, or in a field beside it."""
        for node in self._file.references(value):
            if (called := _call_on(node)) and go.text(called[0]) in ("WithKind", "WithResource"):
                name = self._file.string(next(iter(go.parts(go.field(called[1], "arguments"))), None))
                kind = self._names.kind(api_version, name or "")
                if kind or name is None:
                    yield Use(api_version, kind, _line(node))
                else:
                    yield _HARMLESS
            elif (literal := _literal_around(node)) and (kind := self._kind_within(literal, api_version, depth=2)):
                yield Use(api_version, kind, _line(node))

    def _kind_within(self, literal: Node, api_version: str, depth: int) -> str | None:
        for key, value in self._file.keyed(literal).items():
            inner = next((go.field(part, "body") or part for part in go.parts(value)), None)
            if key in _KIND_KEYS and (kind := self._names.kind(api_version, self._file.string(value) or "")):
                return kind
            if (
                depth > 1
                and inner
                and inner.type == "literal_value"
                and (kind := self._kind_within(inner, api_version, depth - 1))
            ):
                return kind
        return None

    def through_versions(self) -> Iterator[Use]:
        versions = {version_of(api_version) for api_version in self._suspects}
        if not versions:
            return
        # A version ends a string, a part of a path, a line of YAML or a method's name.
        ends = re.compile(rf"(?:{'|'.join(versions)})(?=[\"`'/=(?,.\r\n\\])".encode())
        for found in ends.finditer(self._file.source.lower()):
            node = self._file.node_at(*found.span())
            if node and node.type == "field_identifier":
                yield from self._of_accessor(node)
                continue
            literal = node.parent if node and node.type.endswith("_content") else node
            if literal and literal.type in go.STRINGS and literal.parent and literal.parent.type != "import_spec":
                while (
                    literal.parent and literal.parent.type == "binary_expression" and self._file.string(literal.parent)
                ):
                    literal = literal.parent
                yield from self._of_string(literal)

    def _of_accessor(self, method: Node) -> Iterator[Use]:
        """`BatchV1beta1().CronJobs()` of a clientset, or `Batch().V1beta1().CronJobs()` of an informer factory."""
        selector = method.parent
        call = selector.parent if selector else None
        parts = re.fullmatch(r"(\w*?)(V\d\w*)", go.text(method))
        if not (call and parts and call.type == "call_expression"):
            return
        package = parts[1] or go.text(go.field(go.field(go.field(selector, "operand"), "function"), "field"))
        api_version = self._names.by_go_package.get((package.lower(), parts[2].lower()))
        if api_version is None or api_version not in self._suspects:
            return
        uses = list(self._along_chain(call, api_version, _MAX_CHAINED_CALLS))
        yield from uses or [Use(api_version, None, _line(method))]

    def _along_chain(self, value: Node, api_version: str, calls_left: int) -> Iterator[Use]:
        for node in self._file.references(value):
            if called := _call_on(node):
                name = go.text(called[0])
                if kind := self._names.kind(api_version, name.lower()):
                    yield Use(api_version, kind, _line(called[0]))
                elif name in ("Cluster", "Scoped") and calls_left:
                    yield from self._along_chain(called[1], api_version, calls_left - 1)
                elif name != "RESTClient":
                    yield _HARMLESS
                elif kind := self._kind_in_statement(called[1], api_version):
                    yield Use(api_version, kind, _line(called[0]))

    def _kind_in_statement(self, node: Node, api_version: str) -> str | None:
        """A REST client's resource is a string further along its chain, or in the call that it is passed to."""
        while node.parent and node.parent.type in ("selector_expression", "call_expression", "argument_list"):
            node = node.parent
            for argument in go.parts(go.field(node, "arguments")):
                if kind := self._names.kind(api_version, self._file.string(argument) or ""):
                    return kind
        return None

    def _of_string(self, literal: Node) -> Iterator[Use]:
        if literal in self._read:
            return
        self._read.add(literal)
        value = self._file.string(literal) or ""
        uses = [use for node in self._file.references(literal) for use in self._in_context(node)]
        yield from uses or uses_in_string(
            value, _line(literal), self._names, spans_lines=literal.type == "raw_string_literal"
        )

    def _in_context(self, node: Node) -> Iterator[Use]:
        parent = node.parent
        literal = _literal_around(node)
        if literal and (fields := self._file.keyed(literal)):
            yield from self._of_fields(literal, fields, node)
        elif row := literal or (parent if parent and parent.type == "argument_list" else None):
            yield from self._of_row(row, node)

    def _of_fields(self, literal: Node, fields: dict[str, Node], node: Node) -> Iterator[Use]:
        api_version = self._file.api_version_of(fields)
        if (
            api_version is None
            or api_version not in self._suspects
            or node.parent not in (fields.get("version"), fields.get("apiversion"))
        ):
            return
        if named := [self._file.string(fields[key]) for key in _KIND_KEYS if key in fields]:
            kind = self._names.kind(api_version, named[0] or "")
            yield Use(api_version, kind, _line(node)) if kind or named[0] is None else _HARMLESS
            return
        whole = literal.parent if literal.parent and literal.parent.type == "composite_literal" else literal
        yield from list(self._of_group_version(whole, api_version)) or [Use(api_version, None, _line(node))]

    def _of_row(self, row: Node, node: Node) -> Iterator[Use]:
        """Arguments, or a literal without keys: group and version, in one string or two, then perhaps a kind."""
        cells = go.parts(row)
        at = next(index for index, cell in enumerate(cells) if node in (cell, *cell.named_children))
        before, own, after = (
            self._file.string(cells[i]) if 0 <= i < len(cells) else None for i in (at - 1, at, at + 1)
        )
        joined = join(before, own) if before is not None and own else None
        api_version = joined if joined in self._suspects else own
        if own and (use := self._with_group_kind(row, own, node)):
            yield use
            return
        if api_version is None or api_version not in self._suspects:
            return
        if kind := self._names.kind(api_version, after or self._kind_set_nearby(row) or ""):
            yield Use(api_version, kind, _line(node))
        elif ApiKind(api_version, after or "") in self._names.target.catalog.non_resources:
            yield _HARMLESS
        elif api_version == joined:
            whole = row.parent if row.parent and row.type == "literal_value" else row
            yield from list(self._of_group_version(whole, api_version)) or [Use(api_version, None, _line(node))]

    def _with_group_kind(self, arguments: Node, version: str, node: Node) -> Use | None:
        """A version that joins a GroupKind or GroupResource: `gk.WithVersion(v)`, or `RESTMapping(gk, v)`."""
        receiver = go.field(go.field(arguments.parent, "function"), "operand")
        for other in filter(None, (receiver, *go.parts(arguments))):
            value = (self._file.definition(other) if other.type == "identifier" else None) or other
            if body := go.field(value, "body") if value.type == "composite_literal" else None:
                fields = self._file.keyed(body)
                group, name = (
                    self._file.string(fields.get("group")),
                    self._file.string(fields.get("kind") or fields.get("resource")),
                )
            else:
                package = self._file.packages.get(go.text(go.field(go.field(value, "function"), "operand")))
                group, name = (
                    package and group_of(package),
                    self._file.string(next(iter(go.parts(go.field(value, "arguments"))), None)),
                )
            if group is not None and (kind := self._names.kind(join(group, version), name or "")):
                return Use(join(group, version), kind, _line(node))
        return None

    def _kind_set_nearby(self, arguments: Node) -> str | None:
        """The kind of `u.SetKind(...)` beside `u.SetAPIVersion(...)`."""
        function = go.field(arguments.parent, "function")
        if go.text(go.field(function, "field")) != "SetAPIVersion" or arguments.parent is None:
            return None
        statement = arguments.parent.parent
        for method in self._file.occurrences("SetKind", statement.parent if statement else None):
            if method.parent and go.text(go.field(method.parent, "operand")) == go.text(go.field(function, "operand")):
                return self._file.string(next(iter(go.parts(go.field(method.parent.parent, "arguments"))), None))
        return None


def _literal_around(node: Node) -> Node | None:
    """The `{...}` of which a node is an element."""
    element = node.parent.parent if node.parent and node.parent.type == "literal_element" else None
    literal = element.parent if element and element.type == "keyed_element" else element
    return literal if literal and literal.type == "literal_value" else None
