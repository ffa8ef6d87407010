"""Uses in YAML and JSON."""

from collections.abc import Iterator
from typing import NamedTuple

from yaml import Node

from ...core.yamltext import documents, entries, items, scalar, span
from ..release import join
from .use import Names

_MIRRORS = ("CustomResourceDefinition", "APIResourceSchema")
# The server writes managedFields, and the others are a schema's examples.
_NOT_REFERENCES = frozenset({"managedFields", "openAPIV3Schema", "annotations", "labels", "data", "stringData"})


class Mention(NamedTuple):
    api_version: str
    kind: str
    # Where the text names the version.
    start: int
    end: int
    # Why that text can't simply be replaced.
    obstacle: str | None = None


def mentions(text: str, names: Names) -> list[Mention]:
    """Raises BadYamlError."""
    found: list[Mention] = []
    pending = documents(text)
    seen: set[int] = set()
    while pending:
        node = pending.pop()
        if id(node) in seen:
            continue
        seen.add(id(node))
        fields = entries(node)
        found += _of_mapping(fields, text, names)
        if scalar(fields.get("kind")) in _MIRRORS and "spec" in fields:
            found += _of_mirror(fields, names)
        else:
            pending += items(node)
            pending += (value for key, value in fields.items() if key not in _NOT_REFERENCES)
    return sorted(found, key=lambda mention: mention.start)


def _of_mapping(fields: dict[str, Node], text: str, names: Names) -> Iterator[Mention]:
    """An object, a reference to one, or a kustomize target."""
    kind = scalar(fields.get("kind"))
    if not kind:
        return
    if api_version := scalar(fields.get("apiVersion")):
        start, end = span(fields["apiVersion"])
        written = text[start:end]
        inner = start + written.rfind(api_version)
        obstacle = (
            None if written.strip("\"'") == api_version else "its apiVersion is written with an anchor or an escape"
        )
        api_version = api_version.strip()
        yield Mention(
            api_version, names.kind(api_version, kind) or kind, max(inner, start), inner + len(api_version), obstacle
        )
    elif names.kind(selected := join(scalar(fields.get("group")) or "?", scalar(fields.get("version")) or "?"), kind):
        yield Mention(selected, kind, *span(fields["version"]), "it must change with what it selects")


def _of_mirror(fields: dict[str, Node], names: Names) -> Iterator[Mention]:
    """A CRD or an APIResourceSchema that stands in for a built-in resource, as kcp's do."""
    spec = entries(fields["spec"])
    group, kind = scalar(spec.get("group")) or "", scalar(entries(spec.get("names")).get("kind")) or ""
    versions = [entries(version) for version in items(spec.get("versions"))]
    nodes = [version.get("name") for version in versions if scalar(version.get("served")) != "false"]
    nodes += [spec.get("version"), *items(entries(fields.get("status")).get("storedVersions"))]
    for node in nodes:
        # kcp writes the core group as "core" where a name can't be empty.
        api_version = join("" if group == "core" else group, scalar(node) or "")
        if node and names.kind(api_version, kind):
            yield Mention(api_version, kind, *span(node), "a schema must be generated again from the new version")
