"""CRDs, live or from files, as far as a migration reads them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct, field

from ...core.errors import KforkError
from ...core.formats import yaml_nodes as yamltext
from ...core.formats.manifests import manifest_files, objects_in
from ...core.sources import read_source
from ...kube.paths import resource_path

_API = "apiextensions.k8s.io/v1"
_KIND = "CustomResourceDefinition"
_HINT = f"Give the new release's {_API} {_KIND}s."

Schema = dict[str, Any]


class _Validation(Struct, frozen=True):
    root: Schema | None = field(default=None, name="openAPIV3Schema")


class Version(Struct, frozen=True):
    name: str
    served: bool = False
    storage: bool = False
    schema: _Validation | None = None
    subresources: dict[str, Any] | None = None


class _Names(Struct, frozen=True):
    kind: str
    plural: str


class _Conversion(Struct, frozen=True):
    strategy: str = "None"


class _Spec(Struct, frozen=True):
    group: str
    names: _Names
    versions: tuple[Version, ...]
    conversion: _Conversion | None = None


class _Meta(Struct, frozen=True, rename="camel"):
    name: str
    uid: str = ""
    generation: int = 0
    resource_version: str = ""


class _Status(Struct, frozen=True, rename="camel"):
    stored_versions: tuple[str, ...] | None = None


class Crd(Struct, frozen=True):
    metadata: _Meta
    spec: _Spec
    status: _Status | None = None

    @property
    def versions(self) -> dict[str, Version]:
        return {version.name: version for version in self.spec.versions}

    @property
    def served(self) -> list[str]:
        return [version.name for version in self.spec.versions if version.served]

    @property
    def storage(self) -> str:
        return next(version.name for version in self.spec.versions if version.storage)

    @property
    def stored(self) -> tuple[str, ...]:
        return (self.status.stored_versions if self.status else None) or ()

    @property
    def has_webhook(self) -> bool:
        return self.spec.conversion is not None and self.spec.conversion.strategy == "Webhook"

    def schema(self, version: str) -> Schema:
        validation = self.versions[version].schema
        return (validation.root if validation else None) or {}

    def path(self, version: str, namespace: str | None = None, name: str | None = None) -> str:
        return resource_path(f"{self.spec.group}/{version}", self.spec.names.plural, namespace, name)


class NewCrd(NamedTuple):
    crd: Crd
    # As it would be applied.
    body: dict[str, Any]
    place: str


def crd_path(name: str | None = None) -> str:
    return resource_path(_API, "customresourcedefinitions", name=name)


def read_crds(here: Path, paths: Sequence[str], stdin: bytes | None = None) -> list[NewCrd]:
    """Other kinds are passed over, so a release's whole manifest will do. `-` is `stdin`."""
    files = manifest_files(here, [path for path in paths if path != "-"])
    sources = [(read_source(file.path, any_kind=file.asked), file.inside) for file in files]
    found: dict[str, NewCrd] = {}
    for data, name in (*sources, *([(stdin or b"", "-")] if "-" in paths else ())):
        for new in _read(data, name):
            if (other := found.setdefault(new.crd.metadata.name, new)).body != new.body:
                cause = f"{new.crd.metadata.name} is defined in both {other.place} and {new.place}"
                raise KforkError(cause, "Name only one of them.")
    if not found:
        raise KforkError(f"there is no CRD in {', '.join(paths)}", _HINT)
    return list(found.values())


def _read(data: bytes, name: str) -> Iterator[NewCrd]:
    for place, node in objects_in(data, name, (_KIND,)):
        body: dict[str, Any] = yamltext.as_json(node)
        if body.get("apiVersion") != _API:
            raise KforkError(f"{place}: this CRD is {body.get('apiVersion')}", _HINT)
        body = {key: body[key] for key in ("apiVersion", "kind", "metadata", "spec") if key in body}
        try:
            crd = msgspec.convert(body, Crd)
        except msgspec.ValidationError as error:
            raise KforkError(f"{place}: {error}", _HINT) from error
        if sum(version.storage for version in crd.spec.versions) != 1:
            raise KforkError(f"{place}: {crd.metadata.name} needs exactly one storage version", "Correct the file.")
        # A file that was saved from a server has more, which an apply would take for conditions.
        meta = {key: value for key, value in body["metadata"].items() if key in ("name", "labels", "annotations")}
        yield NewCrd(crd, body | {"metadata": meta}, place)
