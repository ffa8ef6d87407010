"""Reading the types of a checkout of k8s.io/api: their markers, generated lifecycle methods and fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from ..core.errors import KforkError
from ..core.go import syntax as go
from ..kube.paths import group_of
from .model import ApiKind
from .release import join, maturity, version_of

_LIFECYCLE = "k8s:prerelease-lifecycle-gen:"
# Unless a marker says otherwise, each stage of a prerelease API lasts this many releases.
_STAGE = 3


class Field(NamedTuple):
    name: str
    type: str
    required: bool
    # The local name of the package that the type is from.
    qualifier: str


@dataclass
class GoType:
    markers: dict[str, str]
    # Empty for a type that is no struct.
    fields: list[Field]
    underlying: str
    # What its APILifecycle methods return, by the rest of their names.
    generated: dict[str, Node] = field(default_factory=dict[str, Node])

    @property
    def is_object(self) -> bool:
        return any(entry.type == "TypeMeta" for entry in self.fields)


class Lifecycle(NamedTuple):
    introduced: int | None
    deprecated: int | None
    removed: int | None
    replacement: ApiKind | None


@dataclass
class Package:
    api_version: str
    types: dict[str, GoType]
    # The version that each import of the same group stands for, and the packages of that group.
    imports: dict[str, str]
    siblings: dict[str, "Package"] = field(default_factory=dict[str, "Package"], repr=False)

    def lifecycle(self, name: str) -> Lifecycle:
        """Generated methods are what a server obeys. Markers stand in where the generator is not yet switched on."""
        entry = self.types[name]

        def minor(stage: str) -> int | None:
            if method := entry.generated.get(stage.capitalize()):
                return int(go.text(go.parts(method)[-1]))
            marker = re.fullmatch(r"v?1\.(\d+)", entry.markers.get(_LIFECYCLE + stage, ""))
            return int(marker[1]) if marker else None

        introduced, deprecated, removed = minor("introduced"), minor("deprecated"), minor("removed")
        if introduced is not None and not entry.generated and not self.api_version.rpartition("v")[2].isdigit():
            deprecated = deprecated or introduced + _STAGE
            removed = removed or deprecated + _STAGE
        names = entry.markers.get(_LIFECYCLE + "replacement", "").split(",")
        if method := entry.generated.get("Replacement"):
            keyed = go.parts(go.field(go.parts(method)[0], "body"))
            names = [go.text(go.parts(pair)[1]).strip('"') for pair in keyed]
        replacement = ApiKind(join(names[0], names[1]), names[2]) if len(names) == 3 else None
        return Lifecycle(introduced, deprecated, removed, replacement)

    def shape(self, name: str) -> dict[str, Field]:
        """Every field of a type by its JSON path. Types of other groups are known by name alone."""
        return dict(self._flatten(name, "", frozenset()))

    def _flatten(self, name: str, path: str, above: frozenset[str]) -> Iterator[tuple[str, Field]]:
        for entry in self.types[name].fields:
            wrapper, _, inner = entry.type.rpartition("]")
            home = self.siblings.get(self.imports.get(entry.qualifier, "")) if entry.qualifier else self
            local = home.types.get(inner) if home else None
            nested = local is not None and bool(local.fields) and inner not in above
            leaf = "struct" if nested else local.underlying if local else inner
            here = f"{path}.{entry.name}" if entry.name else path
            if entry.name:
                yield here, entry._replace(type=f"{wrapper}]{leaf}")
            if nested and home:
                yield from home._flatten(inner, here, above | {name})


def read_packages(checkout: Path) -> list[Package]:
    """`checkout` is one of k8s.io/api, or of Kubernetes itself."""
    staged = checkout / "staging/src/k8s.io/api"
    folders = sorted((staged if staged.is_dir() else checkout).glob("*/v*/register.go"))
    packages = [_read_package(path.parent) for path in folders if maturity(path.parent.name)]
    for package in packages:
        group = group_of(package.api_version)
        package.siblings = {version_of(p.api_version): p for p in packages if group_of(p.api_version) == group}
    if not packages:
        raise KforkError(
            f"--source: {checkout} has no API packages, such as apps/v1/register.go",
            "Name a checkout of k8s.io/api or of Kubernetes.",
        )
    return packages


def _read_package(folder: Path) -> Package:
    group: str | None = None
    types: dict[str, GoType] = {}
    files = [_parse(path) for path in sorted(folder.glob("*.go")) if _declares_api(path.name)]
    for root in files:
        for spec in go.specs(root, "const_declaration", "const_spec"):
            if go.text(go.field(spec, "name")) == "GroupName":
                group = go.text(go.field(spec, "value")).strip('"')
        types |= _types(root)
    for method in (node for root in files for node in root.named_children if node.type == "method_declaration"):
        name = go.text(go.field(method, "name"))
        receiver = go.text(go.field(go.parts(go.field(method, "receiver"))[0], "type")).lstrip("*")
        if name.startswith("APILifecycle") and receiver in types and (result := _returned(method)):
            types[receiver].generated[name.removeprefix("APILifecycle")] = result
    if group is None:
        raise KforkError(f"--source: {folder} declares no GroupName", "Add the constant to its register.go.")
    own = f"k8s.io/api/{folder.parent.name}/"
    imports = {
        alias: path.removeprefix(own) for root in files for alias, path, _ in go.imports(root) if path.startswith(own)
    }
    return Package(join(group, folder.name), types, imports)


def _declares_api(name: str) -> bool:
    if name.startswith("zz_generated"):
        return "lifecycle" in name
    return not name.endswith(("_test.go", "_generated.go", ".pb.go"))


def _parse(path: Path) -> Node:
    root = go.parse(path.read_bytes())
    if error := go.first_error(root):
        raise KforkError(f"--source: {path}:{error.start_point.row + 1}: not valid Go", "Correct the file.")
    return root


def _returned(node: Node) -> Node | None:
    """The expressions of the first return statement."""
    if node.type == "return_statement":
        return next(iter(go.parts(node)), None)
    return next((found for child in node.named_children if (found := _returned(child))), None)


def _types(root: Node) -> dict[str, GoType]:
    types: dict[str, GoType] = {}
    for spec in go.specs(root, "type_declaration", "type_spec"):
        body = go.field(spec, "type")
        rows = go.parts(go.parts(body)[0]) if body and body.type == "struct_type" else []
        markers = _markers(spec) | (_markers(spec.parent) if spec.parent else {})
        types[go.text(go.field(spec, "name"))] = GoType(markers, list(map(_field, rows)), "" if rows else go.text(body))
    return types


def _markers(node: Node) -> dict[str, str]:
    """The `+key=value` lines of the comments above a node, where a blank line may part them from its doc comment."""
    markers: dict[str, str] = {}
    comment = node.prev_named_sibling
    while comment and comment.type == "comment":
        line = go.text(comment).removeprefix("//").strip()
        if line.startswith("+"):
            key, _, value = line[1:].partition("=")
            markers[key] = value
        comment = comment.prev_named_sibling
    return markers


def _field(row: Node) -> Field:
    tag = re.search(r'json:"([^",]*)([^"]*)"', go.text(go.field(row, "tag")))
    name, options = tag.groups() if tag else (go.text(go.field(row, "name")), "")
    # Package aliases and pointers differ between versions without changing the JSON.
    written = go.text(go.field(row, "type"))
    qualifier = re.search(r"(\w+)\.", written)
    markers = _markers(row)
    required = "required" in markers or ("omitempty" not in options and "optional" not in markers)
    return Field(name, re.sub(r"\w+\.|\*", "", written), required, qualifier[1] if qualifier else "")
