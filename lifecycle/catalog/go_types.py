"""Reading the Go types of a k8s.io/api checkout: their markers, their generated lifecycle methods and their fields.

A marker is a comment line such as `// +genclient`, which Kubernetes' code generators read.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from ...core.go import syntax as go
from ...kube.paths import group_of
from ..api_versions import Stability, join_api_version, maturity, version_of
from . import messages
from .model import ApiKind

_LIFECYCLE_MARKER = "k8s:prerelease-lifecycle-gen:"
_LIFECYCLE_METHOD = "APILifecycle"
# Unless a marker says otherwise, an alpha or beta API is deprecated, and then removed, after this many releases.
_RELEASES_PER_STAGE = 3


class StructField(NamedTuple):
    """A field of a Go struct, as far as it matters to the JSON."""

    # The JSON name, which is empty for an inlined struct.
    name: str
    # Without pointers and package names, which differ between API versions without changing the JSON.
    type: str
    required: bool
    # The name under which the type's package is imported. Empty for the same package.
    qualifier: str


class TypeLifecycle(NamedTuple):
    """The minor releases that introduce, deprecate and remove a type, and what replaces it. None if not announced."""

    introduced: int | None
    deprecated: int | None
    removed: int | None
    replacement: ApiKind | None


@dataclass
class GoType:
    """A type that an API package declares."""

    markers: dict[str, str]
    # A struct has fields, and any other type has the text of its underlying type.
    fields: list[StructField]
    underlying: str
    # What each generated method returns, by the end of its name: "Removed" for APILifecycleRemoved.
    generated: dict[str, Node] = field(default_factory=dict[str, Node])

    @property
    def is_object(self) -> bool:
        """Whether it embeds TypeMeta, and so has an `apiVersion` and a `kind`."""
        return any(member.type == "TypeMeta" for member in self.fields)

    def release_of(self, stage: str) -> int | None:
        """Return the minor release in which the type is "introduced", "deprecated" or "removed", if it says so."""
        if returned := self.generated.get(stage.capitalize()):
            # As in `return 1, 32`.
            return int(go.text(go.parts(returned)[-1]))
        marker = re.fullmatch(r"v?1\.(\d+)", self.markers.get(_LIFECYCLE_MARKER + stage, ""))
        return int(marker[1]) if marker else None

    def replacement(self) -> ApiKind | None:
        """Return the announced replacement, if there is one."""
        if returned := self.generated.get("Replacement"):
            # As in `return schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}`.
            pairs = go.parts(go.field(go.parts(returned)[0], "body"))
            names = [go.text(go.parts(pair)[1]).strip('"') for pair in pairs]
        else:
            names = self.markers.get(_LIFECYCLE_MARKER + "replacement", "").split(",")
        if len(names) != 3:
            return None
        group, version, kind = names
        return ApiKind(join_api_version(group, version), kind)


@dataclass
class ApiPackage:
    """The Go package of one API version, such as k8s.io/api/apps/v1."""

    api_version: str
    stability: Stability
    types: dict[str, GoType]
    # For each import of a package of the same group, the version by the imported name.
    imports: dict[str, str]
    # The packages of the same group, by version.
    siblings: dict[str, "ApiPackage"] = field(default_factory=dict[str, "ApiPackage"], repr=False)

    def lifecycle(self, name: str) -> TypeLifecycle:
        """Return the announced lifecycle of a type.

        A server obeys the generated methods. Where the generator is not yet enabled, the markers stand in for them,
        with the defaults that the generator would add.
        """
        go_type = self.types[name]
        introduced = go_type.release_of("introduced")
        deprecated = go_type.release_of("deprecated")
        removed = go_type.release_of("removed")
        if introduced is not None and not go_type.generated and self.stability != Stability.GA:
            deprecated = deprecated or introduced + _RELEASES_PER_STAGE
            removed = removed or deprecated + _RELEASES_PER_STAGE
        return TypeLifecycle(introduced, deprecated, removed, go_type.replacement())

    def fields_by_path(self, name: str) -> dict[str, StructField]:
        """Return every field of a type, at any depth, by its JSON path. Types of other groups are not entered."""
        return dict(self._flatten(name, "", frozenset()))

    def _flatten(self, name: str, parent_path: str, enclosing: frozenset[str]) -> Iterator[tuple[str, StructField]]:
        """Yield the fields of a type with their paths. `enclosing` names the types around it, to end a recursion."""
        for member in self.types[name].fields:
            # For `map[string]Volume`, these are `map[string` and `Volume`.
            container, _, element = member.type.rpartition("]")
            package = self.siblings.get(self.imports.get(member.qualifier, "")) if member.qualifier else self
            declared = package.types.get(element) if package else None
            is_entered = declared is not None and bool(declared.fields) and element not in enclosing
            path = f"{parent_path}.{member.name}" if member.name else parent_path
            if member.name:
                # A type's name is not in the JSON, so it is replaced with what it stands for.
                resolved = declared.underlying if declared else element
                yield path, member._replace(type=f"{container}]{'struct' if is_entered else resolved}")
            if is_entered and package:
                yield from package._flatten(element, path, enclosing | {name})


def read_packages(checkout: Path) -> list[ApiPackage]:
    """Read every API package in a checkout of k8s.io/api or of Kubernetes."""
    staged = checkout / "staging/src/k8s.io/api"
    root = staged if staged.is_dir() else checkout
    packages: list[ApiPackage] = []
    for path in sorted(root.glob("*/v*/register.go")):
        if version := maturity(path.parent.name):
            packages.append(_read_package(path.parent, version.stability))
    if not packages:
        raise messages.NO_API_PACKAGES(checkout=checkout)
    for package in packages:
        same_group = (other for other in packages if group_of(other.api_version) == group_of(package.api_version))
        package.siblings = {version_of(other.api_version): other for other in same_group}
    return packages


def _read_package(folder: Path, stability: Stability) -> ApiPackage:
    files = [_parse(path) for path in sorted(folder.glob("*.go")) if _may_declare_api(path.name)]
    types = {name: go_type for root in files for name, go_type in _read_types(root)}
    group: str | None = None
    imports: dict[str, str] = {}
    same_group = f"k8s.io/api/{folder.parent.name}/"
    for root in files:
        _add_lifecycle_methods(root, types)
        for spec in go.specs(root, "const_declaration", "const_spec"):
            if go.text(go.field(spec, "name")) == "GroupName":
                group = go.text(go.field(spec, "value")).strip('"')
        for name, path, _ in go.imports(root):
            if path.startswith(same_group):
                imports[name] = path.removeprefix(same_group)
    if group is None:
        raise messages.NO_GROUP_NAME(folder=folder)
    return ApiPackage(join_api_version(group, folder.name), stability, types, imports)


def _may_declare_api(file_name: str) -> bool:
    """Return whether a file can hold API types or their lifecycle methods, unlike tests and other generated code."""
    if file_name.startswith("zz_generated"):
        return "lifecycle" in file_name
    return not file_name.endswith(("_test.go", "_generated.go", ".pb.go"))


def _parse(path: Path) -> Node:
    root = go.parse(path.read_bytes())
    if error := go.first_error(root):
        raise messages.INVALID_GO(path=path, line=error.start_point.row + 1)
    return root


def _add_lifecycle_methods(root: Node, types: dict[str, GoType]) -> None:
    """Store what each APILifecycle method of a file returns with the method's type."""
    for method in root.named_children:
        if method.type != "method_declaration":
            continue
        name = go.text(go.field(method, "name"))
        receiver = go.parts(go.field(method, "receiver"))[0]
        type_name = go.text(go.field(receiver, "type")).lstrip("*")
        if name.startswith(_LIFECYCLE_METHOD) and type_name in types and (returned := _returned(method)):
            types[type_name].generated[name.removeprefix(_LIFECYCLE_METHOD)] = returned


def _returned(node: Node) -> Node | None:
    """Return the expression list of the first return statement below a node."""
    if node.type == "return_statement":
        return next(iter(go.parts(node)), None)
    for child in node.named_children:
        if returned := _returned(child):
            return returned
    return None


def _read_types(root: Node) -> Iterator[tuple[str, GoType]]:
    for spec in go.specs(root, "type_declaration", "type_spec"):
        body = go.field(spec, "type")
        declarations = go.parts(go.parts(body)[0]) if body and body.type == "struct_type" else []
        fields = [_read_field(declaration) for declaration in declarations]
        # The comments are above the name in a `type (...)` group, and otherwise above the keyword.
        markers = _markers_above(spec) | (_markers_above(spec.parent) if spec.parent else {})
        yield go.text(go.field(spec, "name")), GoType(markers, fields, "" if fields else go.text(body))


def _markers_above(node: Node) -> dict[str, str]:
    """Return the `+key=value` markers above a node, also those that a blank line separates from its doc comment."""
    markers: dict[str, str] = {}
    comment = node.prev_named_sibling
    while comment and comment.type == "comment":
        line = go.text(comment).removeprefix("//").strip()
        if line.startswith("+"):
            key, _, value = line[1:].partition("=")
            markers[key] = value
        comment = comment.prev_named_sibling
    return markers


def _read_field(declaration: Node) -> StructField:
    tag = re.search(r'json:"([^",]*)([^"]*)"', go.text(go.field(declaration, "tag")))
    name = tag[1] if tag else go.text(go.field(declaration, "name"))
    omits_empty = tag is not None and "omitempty" in tag[2]
    markers = _markers_above(declaration)
    required = "required" in markers or not (omits_empty or "optional" in markers)
    written_type = go.text(go.field(declaration, "type"))
    qualifier = re.search(r"(\w+)\.", written_type)
    return StructField(name, re.sub(r"\w+\.|\*", "", written_type), required, qualifier[1] if qualifier else "")
