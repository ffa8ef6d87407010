"""Telling the CRDs that controller-gen writes from the project's own types from those that were copied in."""

from collections import defaultdict
from posixpath import dirname

import msgspec

from ...core.formats import yaml_nodes
from ...core.go import syntax
from .inventory import Inventory

_VERSION_ANNOTATION = "controller-gen.kubebuilder.io/version"
_GROUP_MARKER = "+groupName="


class _Metadata(msgspec.Struct):
    """A CustomResourceDefinition's `metadata`."""

    annotations: dict[str, object]


class _Names(msgspec.Struct):
    """A CustomResourceDefinition's `spec.names`."""

    kind: str


class _Spec(msgspec.Struct):
    """A CustomResourceDefinition's `spec`."""

    group: str
    names: _Names


class _Crd(msgspec.Struct):
    """The fields of a CustomResourceDefinition that show where it comes from."""

    metadata: _Metadata
    spec: _Spec


def own_crds(inventory: Inventory) -> list[str]:
    """Return the files with controller-gen's annotation whose group and kind are declared in the project's Go code.

    One run stamps all its files with one version. So only the commonest counts, and the others are old fixtures.
    """
    folders = _api_folders(inventory)
    by_version: dict[str, list[str]] = defaultdict(list)
    for path in inventory.containing(_VERSION_ANNOTATION):
        crd = _only_crd(inventory.read(path)) if path.endswith((".yaml", ".yml")) else None
        if crd and any(inventory.go.declarations(folder, crd.spec.names.kind) for folder in folders[crd.spec.group]):
            by_version[str(crd.metadata.annotations.get(_VERSION_ANNOTATION))].append(path)
    return max(by_version.values(), key=len) if by_version else []


def _api_folders(inventory: Inventory) -> dict[str, set[str]]:
    """Return the folders of the Go packages that declare each API group."""
    folders: dict[str, set[str]] = defaultdict(set)
    for path in inventory.containing(_GROUP_MARKER):
        nodes = syntax.parse(inventory.read(path)).children if path.endswith(".go") else []
        for comment in (syntax.text(node) for node in nodes if node.type == "comment"):
            for word in comment.removeprefix("//").split():
                if word.startswith(_GROUP_MARKER):
                    folders[word.removeprefix(_GROUP_MARKER).strip('"')].add(dirname(path))
    return folders


def _only_crd(content: bytes) -> _Crd | None:
    """Return the CRD that is all of a file, as controller-gen writes it. A bundle or a template gives None."""
    try:
        documents = [node for node in yaml_nodes.documents(content.decode(errors="replace")) if node.value]
        return msgspec.convert(yaml_nodes.as_json(documents[0]), _Crd) if len(documents) == 1 else None
    except (msgspec.ValidationError, yaml_nodes.BadYamlError):
        return None
