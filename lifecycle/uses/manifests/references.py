"""Finding the places in YAML text that name an API version and a kind."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from yaml import Node

from ....core.formats.yaml_nodes import BadYamlError, documents, entries, items, scalar, span
from ....core.notes import Note
from ...api_versions import join_api_version
from .. import messages
from ..names import ApiNames

_SCHEMA_KINDS = ("CustomResourceDefinition", "APIResourceSchema")
# Nothing below these keys is a reference. The server writes managedFields, and the others hold examples or free text.
_SKIPPED_KEYS = frozenset({"managedFields", "openAPIV3Schema", "annotations", "labels", "data", "stringData"})


class ManifestReference(NamedTuple):
    """An object's own type, or a reference to another object's, in YAML text."""

    api_version: str
    kind: str
    # The range of characters that names the version.
    start: int
    end: int
    # Why those characters can't simply be replaced.
    obstacle: Note | None = None


def find_references(text: str, names: ApiNames) -> list[ManifestReference]:
    """Return the references at any depth of any document, in the order of the text. Raises `BadYamlError`."""
    references: list[ManifestReference] = []
    pending = documents(text)
    # An alias shares its anchor's node, and following each alias again can take exponential time.
    seen: set[int] = set()
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        fields = entries(node)
        if reference := _mapping_reference(fields, text, names):
            references.append(reference)
        references += _inline_patch_references(fields.get("patch"), names)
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


def _mapping_reference(fields: dict[str, Node], text: str, names: ApiNames) -> ManifestReference | None:
    """Return the API that a mapping names if it is an object, a reference to one, or a kustomize target."""
    kind = scalar(fields.get("kind"))
    if not kind:
        return None
    # The second spelling is that of Ansible's modules.
    node = fields.get("apiVersion") or fields.get("api_version")
    value = scalar(node)
    if node is None or not value:
        return _kustomize_target(fields, kind, names)
    node_start, node_end = span(node)
    written = text[node_start:node_end]
    obstacle = None if written.strip("\"'") == value else messages.ANCHOR_OR_ESCAPE()
    # With an escape, the value is not in the text, and the reference starts where its node does.
    start = node_start + max(written.rfind(value), 0)
    api_version = value.strip()
    kind = names.kind(api_version, kind) or kind
    return ManifestReference(api_version, kind, start, start + len(api_version), obstacle)


def _kustomize_target(fields: dict[str, Node], kind: str, names: ApiNames) -> ManifestReference | None:
    """Return the built-in API that a mapping selects with `group`, `version` and `kind`."""
    group = scalar(fields.get("group"))
    version = scalar(fields.get("version"))
    if not group or not version:
        return None
    api_version = join_api_version(group, version)
    if names.kind(api_version, kind) is None:
        return None
    return ManifestReference(api_version, kind, *span(fields["version"]), messages.KUSTOMIZE_TARGET())


def _inline_patch_references(node: Node | None, names: ApiNames) -> list[ManifestReference]:
    """Return the references in a kustomize patch, which is YAML inside a string."""
    patch = scalar(node) or ""
    if node is None or "apiVersion" not in patch:
        return []
    try:
        inner = find_references(patch, names)
    except BadYamlError:
        return []
    return [ManifestReference(found.api_version, found.kind, *span(node), messages.IN_STRING()) for found in inner]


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
            yield ManifestReference(api_version, kind, *span(node), messages.IN_SCHEMA())
