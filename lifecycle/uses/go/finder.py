"""Finding uses in a Go file.

The syntax tree is not walked. Each search starts at a place that spells out a version (an imported package, a client
accessor or a string), and looks around it for the group and the kind.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from ....core.go import syntax as go
from ....kube.paths import group_of
from ...api_versions import join_api_version, version_of
from .. import messages
from ..model import UnreadableSourceError, Use
from ..names import ApiNames
from ..strings import find_string_uses
from .nodes import (
    enclosing_literal,
    first_argument,
    keyed_values,
    line_of,
    method_call_on,
    method_name,
    parent_of_type,
    receiver_of,
)
from .values import ApiImport, ParsedGoFile

# What Kubernetes' generators put around a kind's name, as in NewFilteredCronJobInformer.
_GENERATED_NAME = re.compile(
    r"(?:New(?:Filtered)?|Extract|Fake)?(?P<kind>\w+?)"
    r"(?:Spec|Status|ApplyConfiguration|(?:Cluster|Namespace)?(?:Interface|Lister|Informer|Getter))?"
)
_ACCESSOR = re.compile(r"(?P<group>\w*?)(?P<version>V\d\w*)")
_KIND_KEYS = ("kind", "resource", "plural")
_MAX_CHAINED_CALLS = 4
# Stands for a use of something that is not a resource, such as Scale. It keeps the API version from being reported
# without a kind, and is dropped at the end because its own API version is no candidate.
_HARMLESS = Use("", None, 0)


def parse_go(source: bytes, names: ApiNames) -> ParsedGoFile:
    """Parse a file, or raise `UnreadableSourceError` if it is not valid Go."""
    file = ParsedGoFile(source, names)
    if error := go.first_error(file.root):
        raise UnreadableSourceError(messages.INVALID_GO(), line_of(error))
    return file


def find_go_uses(file: ParsedGoFile, candidates: set[str], names: ApiNames) -> list[Use]:
    """Return a file's uses of the API versions in `candidates`."""
    finder = _GoFinder(file, candidates, names)
    uses = [*finder.import_uses(), *finder.written_version_uses()]
    return [use for use in dict.fromkeys(uses) if use.api_version in candidates]


class _GoFinder:
    """The search of one file for uses of the candidate API versions."""

    def __init__(self, file: ParsedGoFile, candidates: set[str], names: ApiNames) -> None:
        self._file = file
        self._candidates = candidates
        self._names = names
        self._seen_strings: set[Node] = set()

    def import_uses(self) -> Iterator[Use]:
        """Yield the uses that go through an imported package of a candidate version."""
        for imported in self._file.api_imports:
            api_version = imported.api_version
            if api_version not in self._candidates:
                continue
            members = list(self._used_members(imported))
            uses = [use for node, name in members for use in self._member_uses(node, name, api_version)]
            yield from uses
            if uses or any(self._names.is_non_resource(api_version, name) for _, name in members):
                continue
            # No kind was found. The client of an unserved version fails anyway, but its constants and codecs work.
            if imported.is_client:
                yield Use(api_version, None, line_of(imported.node))
            elif '"k8s.io/api/' in go.text(imported.node):
                yield Use(api_version, None, line_of(imported.node), "mention")

    def _used_members(self, imported: ApiImport) -> Iterator[tuple[Node, str]]:
        """Yield each node that refers to a member of an imported package, with the member's name."""
        if imported.local_name == ".":
            # A dot import's members have no qualifier, so only the names of kinds can be recognised.
            for kind in self._names.kinds_of(imported.api_version):
                for node in self._file.occurrences(kind):
                    if node.type == "type_identifier" and not parent_of_type(node, "qualified_type"):
                        yield node, kind
            return
        for node in self._file.occurrences(imported.local_name):
            member = parent_of_type(node, "selector_expression", "qualified_type")
            if member and member.start_byte == node.start_byte:
                yield member, go.text(member.named_children[-1])

    def _member_uses(self, member: Node, name: str, api_version: str) -> Iterator[Use]:
        """Yield the uses that come from one reference to a member of an API's package."""
        if name == "SchemeGroupVersion":
            yield from self._group_version_uses(member, api_version)
            # `.Version` is the parent and `.String()` the grandparent. Either acts as a string with the version.
            parent = member.parent
            for outer in (parent, parent.parent if parent else None):
                if outer and self._file.string(outer) in (api_version, version_of(api_version)):
                    yield from (use for use in self._string_uses(outer) if use.kind)
        elif kind := self._kind_of_generated_name(api_version, name):
            yield Use(api_version, kind, line_of(member))

    def _kind_of_generated_name(self, api_version: str, name: str) -> str | None:
        """Return the kind to which a name such as CronJobSpec or CronJobLister belongs."""
        parts = _GENERATED_NAME.fullmatch(name)
        stem = parts["kind"] if parts else name
        if name.endswith("Getter"):
            # A getter is named after the plural, as in CronJobsGetter.
            stem = stem.lower()
        return self._names.kind(api_version, name) or self._names.kind(api_version, stem)

    def _group_version_uses(self, value: Node, api_version: str) -> Iterator[Use]:
        """Yield the kinds that are combined with a GroupVersion: by WithKind or WithResource, or in a nearby field."""
        for node in self._file.references(value):
            called = method_call_on(node)
            if called and go.text(called.method) in ("WithKind", "WithResource"):
                yield self._use_of_named_kind(api_version, first_argument(called.call), node)
            elif (literal := enclosing_literal(node)) and (kind := self._kind_in_literal(literal, api_version)):
                yield Use(api_version, kind, line_of(node))

    def _use_of_named_kind(self, api_version: str, name_node: Node | None, place: Node) -> Use:
        """Return the use at `place` of the kind that an expression names. It has no kind if the value is unknown."""
        name = self._file.string(name_node)
        kind = self._names.kind(api_version, name)
        return Use(api_version, kind, line_of(place)) if kind or name is None else _HARMLESS

    def _kind_in_literal(self, literal: Node, api_version: str, levels: int = 2) -> str | None:
        """Return the kind that a field of a composite literal names, looking `levels` literals deep."""
        for key, value in keyed_values(literal).items():
            if key in _KIND_KEYS and (kind := self._names.kind(api_version, self._file.string(value))):
                return kind
            expression = next(iter(go.parts(value)), None)
            # A nested literal's type can be left out, and then the expression is its braces.
            braces = go.field(expression, "body") or expression
            if levels == 1 or braces is None or braces.type != "literal_value":
                continue
            if kind := self._kind_in_literal(braces, api_version, levels - 1):
                return kind
        return None

    def written_version_uses(self) -> Iterator[Use]:
        """Yield the uses in which a candidate's version is written in an accessor's name or in a string."""
        versions = {version_of(api_version) for api_version in self._candidates}
        if not versions:
            return
        # A version ends a string, a part of a path, a line of YAML or a method's name.
        pattern = re.compile(rf"(?:{'|'.join(versions)})(?=[\"`'/=(?,.\r\n\\])".encode())
        for found in pattern.finditer(self._file.source.lower()):
            node = self._file.node_at(*found.span())
            if node is None:
                continue
            if node.type == "field_identifier":
                yield from self._accessor_uses(node)
            elif string := self._string_around(node):
                yield from self._string_uses(string)

    def _string_around(self, node: Node) -> Node | None:
        """Return the string literal that holds a node, or the whole concatenation if its value is known."""
        string = node.parent if node.type.endswith("_content") else node
        if string is None or string.type not in go.STRINGS or parent_of_type(string, "import_spec"):
            return None
        while (concatenation := parent_of_type(string, "binary_expression")) and self._file.string(concatenation):
            string = concatenation
        return string

    def _accessor_uses(self, method: Node) -> Iterator[Use]:
        """Yield the uses in a clientset's `BatchV1beta1().CronJobs()` or a factory's `Batch().V1beta1().CronJobs()`."""
        selector = method.parent
        call = parent_of_type(selector, "call_expression")
        parts = _ACCESSOR.fullmatch(go.text(method))
        if call is None or parts is None:
            return
        group = parts["group"] or method_name(go.field(selector, "operand"))
        api_version = self._names.by_go_folder.get((group.lower(), parts["version"].lower()))
        if api_version is None or api_version not in self._candidates:
            return
        uses = list(self._client_uses(call, api_version, _MAX_CHAINED_CALLS))
        yield from uses or [Use(api_version, None, line_of(method))]

    def _client_uses(self, client: Node, api_version: str, calls_left: int) -> Iterator[Use]:
        """Yield a use for each method that is called on the client of one API version."""
        for node in self._file.references(client):
            called = method_call_on(node)
            if called is None:
                continue
            name = go.text(called.method)
            if kind := self._names.kind(api_version, name.lower()):
                yield Use(api_version, kind, line_of(called.method))
            elif name in ("Cluster", "Scoped") and calls_left > 0:
                # kcp's clients first choose a logical cluster.
                yield from self._client_uses(called.call, api_version, calls_left - 1)
            elif name != "RESTClient":
                yield _HARMLESS
            elif kind := self._kind_of_rest_client(called.call, api_version):
                yield Use(api_version, kind, line_of(called.method))

    def _kind_of_rest_client(self, node: Node, api_version: str) -> str | None:
        """Return the kind that is named further along a REST client's chain, or in a call that takes the client."""
        while outer := parent_of_type(node, "selector_expression", "call_expression", "argument_list"):
            node = outer
            for argument in go.parts(go.field(node, "arguments")):
                if kind := self._names.kind(api_version, self._file.string(argument)):
                    return kind
        return None

    def _string_uses(self, string: Node) -> Iterator[Use]:
        """Yield the uses of a string with a version: those that its context shows, or else those inside its text."""
        if string in self._seen_strings:
            return
        self._seen_strings.add(string)
        uses = [use for node in self._file.references(string) for use in self._context_uses(node)]
        if uses:
            yield from uses
        else:
            value = self._file.string(string) or ""
            spans_lines = string.type == "raw_string_literal"
            # Code that only compares something with a version works whether or not that is served.
            comparison = go.text(go.field(parent_of_type(string, "binary_expression"), "operator")) in ("==", "!=")
            for use in find_string_uses(value, line_of(string), self._names, spans_lines=spans_lines):
                yield replace(use, form="mention") if comparison else use

    def _context_uses(self, version: Node) -> Iterator[Use]:
        """Yield the uses in the composite literal or the call of which a version is an element or an argument."""
        literal = enclosing_literal(version)
        if literal and (fields := keyed_values(literal)):
            yield from self._keyed_uses(literal, fields, version)
        elif sequence := literal or parent_of_type(version, "argument_list"):
            yield from self._positional_uses(sequence, version)

    def _keyed_uses(self, literal: Node, fields: dict[str, Node], version: Node) -> Iterator[Use]:
        """Yield the uses of a literal with keys, such as `{Group: "batch", Version: "v1beta1", Kind: "CronJob"}`."""
        api_version = self._file.api_version_of(fields)
        if api_version is None or api_version not in self._candidates:
            return
        if version.parent not in (fields.get("version"), fields.get("apiversion")):
            return
        if name := next((fields[key] for key in _KIND_KEYS if key in fields), None):
            yield self._use_of_named_kind(api_version, name, version)
        else:
            value = parent_of_type(literal, "composite_literal") or literal
            yield from self._kindless_value_uses(value, api_version, version)

    def _positional_uses(self, sequence: Node, version: Node) -> Iterator[Use]:
        """Yield the uses in arguments or in a literal without keys.

        The group and the version are in one string or in two, and a kind may follow them.
        """
        items = go.parts(sequence)
        index = next(index for index, item in enumerate(items) if version in (item, *item.named_children))
        written = self._file.string(items[index])
        if not written:
            return
        if use := self._group_kind_use(sequence, written, version):
            yield use
            return
        preceding = self._file.string(items[index - 1]) if index > 0 else None
        following = self._file.string(items[index + 1]) if index + 1 < len(items) else None
        joined = None if preceding is None else join_api_version(preceding, written)
        api_version = joined if joined and joined in self._candidates else written
        if api_version not in self._candidates:
            return
        if kind := self._names.kind(api_version, following or self._kind_set_nearby(sequence)):
            yield Use(api_version, kind, line_of(version))
        elif following and self._names.is_non_resource(api_version, following):
            yield _HARMLESS
        elif api_version == joined:
            value = sequence.parent if sequence.parent and sequence.type == "literal_value" else sequence
            yield from self._kindless_value_uses(value, api_version, version)

    def _kindless_value_uses(self, value: Node, api_version: str, version: Node) -> list[Use]:
        """Return the uses of a value that is only a group and a version. If it gets no kind later, it is one itself."""
        return list(self._group_version_uses(value, api_version)) or [Use(api_version, None, line_of(version))]

    def _group_kind_use(self, arguments: Node, version: str, place: Node) -> Use | None:
        """Return the use if a call adds a version to a GroupKind or GroupResource.

        That can be the receiver, as in `gk.WithVersion(v)`, or an argument, as in `RESTMapping(gk, v)`.
        """
        receiver = receiver_of(arguments.parent)
        for operand in ([receiver] if receiver else []) + go.parts(arguments):
            group, name = self._group_and_name(operand)
            if group is not None and (kind := self._names.kind(join_api_version(group, version), name)):
                return Use(join_api_version(group, version), kind, line_of(place))
        return None

    def _group_and_name(self, node: Node) -> tuple[str | None, str | None]:
        """Return the group and the kind or plural of a literal, or of a call such as `batch.Resource("cronjobs")`."""
        if node.type == "identifier":
            node = self._file.definition(node) or node
        if node.type == "composite_literal" and (braces := go.field(node, "body")):
            fields = keyed_values(braces)
            name = fields.get("kind") or fields.get("resource")
            return self._file.string(fields.get("group")), self._file.string(name)
        api_version = self._file.packages.get(go.text(receiver_of(node)))
        group = group_of(api_version) if api_version else None
        return group, self._file.string(first_argument(node))

    def _kind_set_nearby(self, arguments: Node) -> str | None:
        """For the arguments of `u.SetAPIVersion(...)`, return the kind that `u.SetKind(...)` sets in the same block."""
        call = arguments.parent
        if call is None or method_name(call) != "SetAPIVersion":
            return None
        statement = call.parent
        for method in self._file.occurrences("SetKind", statement.parent if statement else None):
            selector = method.parent
            if selector and go.text(go.field(selector, "operand")) == go.text(receiver_of(call)):
                return self._file.string(first_argument(selector.parent))
        return None
