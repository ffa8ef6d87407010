"""Reading the new release's CRDs from manifests."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ...core.formats import yaml_nodes
from ...core.formats.manifests import manifest_files, objects_in
from ...core.sources import read_source
from . import messages
from .definitions import CRD_API_VERSION, Crd, NewCrd


def read_crds(folder: Path, paths: Sequence[str], stdin: bytes | None = None) -> list[NewCrd]:
    """Read the CRDs in files and folders, which are relative to `folder`. The path `-` stands for `stdin`.

    Objects of other kinds are ignored, so a release's whole manifest can be given.
    """
    files = manifest_files(folder, [path for path in paths if path != "-"])
    sources = [(read_source(file.path, any_kind=file.asked), file.inside) for file in files]
    if "-" in paths:
        sources.append((stdin or b"", "-"))
    by_name: dict[str, NewCrd] = {}
    for data, file_name in sources:
        for new in _parse_crds(data, file_name):
            name = new.crd.metadata.name
            first = by_name.setdefault(name, new)
            if first.body != new.body:
                raise messages.CRD_DEFINED_TWICE(name=name, first=first.place, second=new.place)
    if not by_name:
        raise messages.NO_CRDS(paths=list(paths))
    return list(by_name.values())


def _parse_crds(data: bytes, file_name: str) -> Iterator[NewCrd]:
    for place, node in objects_in(data, file_name, ("CustomResourceDefinition",)):
        manifest: dict[str, Any] = yaml_nodes.as_json(node)
        if manifest.get("apiVersion") != CRD_API_VERSION:
            raise messages.CRD_WRONG_API_VERSION(place=place, api_version=manifest.get("apiVersion"))
        body = {key: manifest[key] for key in ("apiVersion", "kind", "metadata", "spec") if key in manifest}
        try:
            crd = msgspec.convert(body, Crd)
        except msgspec.ValidationError as error:
            raise messages.CRD_INVALID(place=place, problem=error) from error
        if len([version for version in crd.spec.versions if version.storage]) != 1:
            raise messages.CRD_NEEDS_ONE_STORAGE_VERSION(place=place, name=crd.metadata.name)
        # A file that was saved from a server also has a uid and a resourceVersion, which an apply would take as
        # preconditions.
        metadata = {key: value for key, value in body["metadata"].items() if key in ("name", "labels", "annotations")}
        yield NewCrd(crd, body | {"metadata": metadata}, place)
