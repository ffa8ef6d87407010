"""Uses in YAML and JSON."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from yaml import Node

from ...core.formats.yaml_nodes import BadYamlError, documents, entries, items, scalar, span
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
        found += _of_inline_patch(fields.get("patch"), names)
        if scalar(fields.get("kind")) in _MIRRORS and "spec" in fields:
            found += _of_mirror(fields, names)
        else:
            pending += items(node)
            pending += (value for key, value in fields.items() if key not in _NOT_REFERENCES)
    return sorted(found, key=lambda mention: mention.start)


def mentions_of_types(text: str, names: Names) -> list[Mention]:
    """For YAML that blanks have broken: each object's own type can still be read."""
    indent = re.search(r"^([ \t]*)apiVersion:", text, re.MULTILINE)
    others = re.compile(rf"^(?!{indent[1] if indent else ''}(?:apiVersion:|kind:)|---).+", re.MULTILINE)
    return mentions(others.sub(lambda line: "#" * len(line[0]), text).replace("\t", " "), names)


def _of_mapping(fields: dict[str, Node], text: str, names: Names) -> Iterator[Mention]:
    """An object, a reference to one, or a kustomize target."""
    kind = scalar(fields.get("kind"))
    if not kind:
        return
    # Ansible's modules spell it the second way.
    node = fields.get("apiVersion") or fields.get("api_version")
    if node and (api_version := scalar(node)):
        start, end = span(node)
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


def _of_inline_patch(node: Node | None, names: Names) -> Iterator[Mention]:
    """Kustomize keeps patches as YAML in a string."""
    if node and "apiVersion" in (patch := scalar(node) or ""):
        with suppress(BadYamlError):
            for mention in mentions(patch, names):
                yield Mention(mention.api_version, mention.kind, *span(node), "it is inside a string")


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
