"""Finding the places in YAML text that name an API version and a kind."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from yaml import Node

from ....core.formats.yaml_nodes import BadYamlError, documents, entries, items, scalar, span
from ....core.notes import Note
from ...api_versions import join_api_version
from .. import messages
from ..branches import UNKNOWN_VALUE
from ..model import Spelling, Subject
from ..names import ApiNames

_SCHEMA_KINDS = ("CustomResourceDefinition", "APIResourceSchema")
# Nothing below these keys is a reference. The server writes managedFields, and the others hold examples or free text.
_SKIPPED_KEYS = frozenset({"managedFields", "openAPIV3Schema", "annotations", "labels", "data", "stringData"})
_SELECTOR_KEYS = frozenset(
    {"group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"}
    | {"fieldPath", "options", "path", "create"}
)
# In a kustomization, each of these lists holds paths, or YAML in strings.
_INLINE_LISTS = ("patchesStrategicMerge", "transformers")
_PLAIN_NAME = re.compile(r"[\w.:-]+")


class ManifestReference(NamedTuple):
    """An object's own type, or a reference to another object's, in YAML text."""

    api_version: str
    kind: str | None
    # Where it is reported.
    start: int
    # The characters that name the version, and why they can't simply be replaced.
    spelling: Spelling | None = None
    obstacle: Note | None = None
    subject: Subject | None = None


def find_references(text: str, names: ApiNames) -> list[ManifestReference]:
    """Return the references at any depth of any document, in the order of the text. Raises `BadYamlError`."""
    references: list[ManifestReference] = []
    pending = documents(text)
    tops = set(map(id, pending))
    # An alias shares its anchor's node, and following each alias again can take exponential time.
    seen: set[int] = set()
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        fields = entries(node)
        if reference := _mapping_reference(fields, text, is_top=id(node) in tops, names=names):
            references.append(reference)
        if fields:
            for patch in (fields.get("patch"), *(item for key in _INLINE_LISTS for item in items(fields.get(key)))):
                references += _inline_patch_references(patch, text, names)
        if scalar(fields.get("kind")) in _SCHEMA_KINDS and "spec" in fields:
            references += _schema_references(fields, names)
        else:
            pending += items(node)
            pending += (value for key, value in fields.items() if key not in _SKIPPED_KEYS)
    return sorted(references, key=lambda reference: reference.start)


def find_object_types(text: str, names: ApiNames) -> list[ManifestReference]:
    """Return only each object's own type, from YAML that placeholders have made invalid. Raises `BadYamlError`.

    All other lines become comments of the same length, which keeps the offsets valid.
    """
    first = re.search(r"^([ \t]*)apiVersion:", text, re.MULTILINE)
    indent = first[1] if first else ""
    other_lines = re.compile(rf"^(?!{indent}(?:apiVersion:|kind:)|---).+", re.MULTILINE)
    only_types = other_lines.sub(lambda line: "#" * len(line[0]), text)
    return find_references(only_types.replace("\t", " "), names)


def _mapping_reference(
    fields: dict[str, Node], text: str, *, is_top: bool, names: ApiNames
) -> ManifestReference | None:
    """Return the API that a mapping names if it is an object, a reference to one, or a kustomize target."""
    # The second spelling is that of Ansible's modules.
    node = fields.get("apiVersion") or fields.get("api_version")
    if node is None or not scalar(node):
        return _kustomize_target(fields, text, names) if "version" in fields else None
    kind = scalar(fields.get("kind"))
    if not kind:
        return None
    api_version, start, obstacle = _written(node, text)
    name = _literal(entries(fields.get("metadata")).get("name") or fields.get("name"))
    subject = Subject("object" if is_top or "metadata" in fields else "reference", name)
    kind = names.kind(api_version, kind) or kind
    spelling = Spelling(start, start + len(api_version), "apiVersion")
    return ManifestReference(api_version, kind, start, spelling, obstacle, subject)


def _written(node: Node, text: str) -> tuple[str, int, Note | None]:
    """Return a scalar's value, where it starts in the text, and why it can't be replaced there, if so."""
    value = scalar(node) or ""
    start, end = span(node)
    written = text[start:end]
    obstacle = None if written.strip("\"'") == value else messages.ANCHOR_OR_ESCAPE()
    # With an escape, the value is not in the text, and the reference starts where its node does.
    return value.strip(), start + max(written.rfind(value), 0), obstacle


def _literal(node: Node | None) -> str | None:
    """Return a name, unless it is a pattern or is filled in later."""
    name = scalar(node) or ""
    return name if _PLAIN_NAME.fullmatch(name) and UNKNOWN_VALUE not in name else None


def _kustomize_target(fields: dict[str, Node], text: str, names: ApiNames) -> ManifestReference | None:
    """Return what a mapping selects with `version`, and perhaps with `group` and `kind`. Each may be a pattern."""
    version, start, obstacle = _written(fields["version"], text)
    group, kind = _literal(fields.get("group")), _literal(fields.get("kind"))
    api_version = join_api_version(group or "", version)
    subject = Subject("selector", _literal(fields.get("name")), any_group=not group)
    spelling = Spelling(start, start + len(version), "version")
    if group and names.kind(api_version, kind):
        return ManifestReference(api_version, kind, start, spelling, obstacle, subject)
    if (
        not fields.keys() <= _SELECTOR_KEYS
        or not version.startswith("v")
        or (group and group not in names.target.catalog.groups)
    ):
        return None
    # What is left names no API by itself, and matters only for the objects that it may select.
    subject = subject._replace(any_group=True)
    return ManifestReference(_literal(fields["version"]) or "", kind, start, spelling, obstacle, subject)


def _inline_patch_references(node: Node | None, text: str, names: ApiNames) -> Iterator[ManifestReference]:
    """Yield the references in a kustomize patch or plugin, which is YAML inside a string."""
    patch = scalar(node) or ""
    if node is None or "apiVersion" not in patch:
        return
    try:
        inner = find_references(patch, names)
    except BadYamlError:
        return
    start, end = span(node)
    for found in inner:
        if found.subject and found.subject.role == "object":
            found = found._replace(subject=found.subject._replace(role="selector"))
        spelling = found.spelling and _locate(found.spelling, patch, text[start:end], start)
        yield found._replace(
            start=start, spelling=spelling, obstacle=found.obstacle if spelling else messages.IN_STRING()
        )


def _locate(spelling: Spelling, value: str, written: str, offset: int) -> Spelling | None:
    """Return where a part of a string's value is in the file, in which the string is `written` at `offset`."""
    word = re.compile(re.escape(value[spelling.start : spelling.end]))
    in_value, in_file = ([found.start() for found in word.finditer(each)] for each in (value, written))
    if len(in_value) != len(in_file) or spelling.start not in in_value:
        return None
    start = offset + in_file[in_value.index(spelling.start)]
    return spelling._replace(start=start, end=start + spelling.end - spelling.start)


def _schema_references(fields: dict[str, Node], names: ApiNames) -> Iterator[ManifestReference]:
    """Yield the served and stored versions of a CRD or APIResourceSchema that mirrors a built-in kind, as kcp's do."""
    spec = entries(fields["spec"])
    group = scalar(spec.get("group")) or ""
    # kcp writes the core group as "core" where a name can't be empty.
    if group == "core":
        group = ""
    kind = scalar(entries(spec.get("names")).get("kind")) or ""
    versions = [entries(version) for version in items(spec.get("versions"))]
    served = [version.get("name") for version in versions if scalar(version.get("served")) != "false"]
    stored = items(entries(fields.get("status")).get("storedVersions"))
    for node in (*served, spec.get("version"), *stored):
        api_version = join_api_version(group, scalar(node) or "")
        if node and names.kind(api_version, kind):
            yield ManifestReference(api_version, kind, span(node)[0], obstacle=messages.IN_SCHEMA())
