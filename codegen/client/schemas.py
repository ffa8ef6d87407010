"""Reading CRDs and APIResourceSchemas. Scalars are taken as written, so a field named `on` or `1` keeps its name."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from yaml import Node

from ...core.errors import KforkError
from ...core.formats.manifests import manifest_files, objects_in
from ...core.formats.yaml_nodes import entries, items, scalar
from ...core.sources import read_source

_KINDS = ("CustomResourceDefinition", "APIResourceSchema")
_HINT = "Give apiextensions.k8s.io/v1 CustomResourceDefinitions, or kcp's APIResourceSchemas."


class Served(NamedTuple):
    """One version of one resource."""

    group: str
    version: str
    plural: str
    kind: str
    namespaced: bool
    schema: Node | None
    file: str

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}".removeprefix("/")


def is_true(node: Node | None) -> bool:
    return (scalar(node) or "").lower() in ("true", "yes", "on")


def read_schemas(here: Path, paths: Sequence[str]) -> list[Served]:
    """Sorted, so that the order of files does not matter."""
    found: dict[tuple[str, str, str], Served] = {}
    for file in manifest_files(here, paths):
        definitions = objects_in(read_source(file.path), file.inside, _KINDS)
        rows = [row for place, node in definitions for row in _served(entries(node), place)]
        if file.asked and not rows:
            raise KforkError(f"{file.inside} serves no version of a CRD or APIResourceSchema", _HINT)
        for row in rows:
            if (other := found.setdefault(row[:3], row)) is not row:
                cause = f"{row.api_version} {row.plural} is defined in both {other.file} and {row.file}"
                raise KforkError(cause, "Name only one of them.")
    if not found:
        raise KforkError(f"there is no CRD or APIResourceSchema in {', '.join(paths)}", _HINT)
    return [found[key] for key in sorted(found)]


def _served(document: dict[str, Node], place: str) -> Iterator[Served]:
    def name(table: dict[str, Node], key: str, pattern: str) -> str:
        if not re.fullmatch(pattern, value := scalar(table.get(key)) or ""):
            raise KforkError(f"{place}: `{key}` is {f'`{value}`, which is not valid' if value else 'missing'}", _HINT)
        return value

    if scalar(document.get("apiVersion")) == "apiextensions.k8s.io/v1beta1":
        raise KforkError(f"{place}: this CRD is v1beta1", _HINT)
    spec = entries(document.get("spec"))
    names, label = entries(spec.get("names")), "[a-z][-a-z0-9]*"
    group, plural = name(spec, "group", "[-.a-z0-9]*"), name(names, "plural", label)
    kind, scope = name(names, "kind", "[A-Za-z][-A-Za-z0-9]*"), name(spec, "scope", "Namespaced|Cluster")
    if not items(spec.get("versions")):
        raise KforkError(f"{place}: `versions` is missing", _HINT)
    for version in map(entries, items(spec.get("versions"))):
        if is_true(version.get("served")):
            # An APIResourceSchema has the schema itself where a CRD has one more level.
            schema = entries(version.get("schema")).get("openAPIV3Schema") or version.get("schema")
            yield Served(group, name(version, "name", label), plural, kind, scope == "Namespaced", schema, place)
