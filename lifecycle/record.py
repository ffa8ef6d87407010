"""Recording what a release serves by asking its real kube-apiserver, started in three configurations."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..core.errors import KforkError
from ..kube.client import Client, connect
from ..kube.discovery import Resource, discover
from ..kube.kubeconfig import find_access
from ..kube.local import control_plane
from ..kube.paths import resource_path
from .model import ApiKind, Kind, Release, Serving
from .predict import predict
from .release import minor_of

_ALL_APIS = "--runtime-config=api/all=true"
_CONFIGURATIONS: dict[Serving, tuple[str, ...]] = {
    "default": (),
    "runtime-config": (_ALL_APIS,),
    "gate": (_ALL_APIS, "--feature-gates=AllAlpha=true,AllBeta=true"),
}
_DEPRECATION = re.compile(r"is deprecated in v1\.(\d+)\+(?:, unavailable in v1\.(\d+)\+)?(?:; use (\S+) (\w+))?")


class _ServerVersion(Struct, rename="camel"):
    git_version: str


class _Answer(NamedTuple):
    version: str
    kinds: list[Kind]


def record(programs: Path, checkout: Path | None, progress: Callable[[str], None]) -> Release:
    """The server says what is served. The source, if given, adds what is announced and what is no longer served."""
    served: dict[ApiKind, Kind] = {}
    version = ""
    for serving, flags in _CONFIGURATIONS.items():
        progress(f"Starting kube-apiserver {' '.join(flags) or 'with its defaults'}")
        with control_plane(programs, flags) as plane:
            version, kinds = asyncio.run(_ask(plane.kubeconfig, serving))
        served = {kind.key: kind for kind in kinds} | served
    minor = minor_of(version)
    source = predict(minor, checkout, "") if checkout else Release(minor, "predicted", "", ())
    merged = {kind.key: replace(kind, serving=None) for kind in source.kinds}
    for key, kind in served.items():
        known = merged.get(key, kind)
        merged[key] = replace(
            kind,
            deprecated=kind.deprecated or known.deprecated,
            removed=kind.removed or known.removed,
            replacement=kind.replacement or known.replacement,
            fits=known.fits,
        )
    non_resources = tuple(key for key in source.non_resources if key not in merged)
    return Release(
        minor, "recorded", f"kube-apiserver {version}", tuple(merged[key] for key in sorted(merged)), non_resources
    )


async def _ask(kubeconfig: Path, serving: Serving) -> _Answer:
    async with connect(find_access(kubeconfig)) as client:
        found = await discover(client)
        if found.failures:
            raise KforkError(f"discovery failed for {', '.join(found.failures)}", "Run the recording again.")
        version = (await client.get("/version", _ServerVersion)).git_version
        return _Answer(version, [await _describe(client, resource, serving) for resource in found.resources])


async def _describe(client: Client, resource: Resource, serving: Serving) -> Kind:
    """A server announces a deprecation in a warning on every request for that resource, even one that fails."""
    path = resource_path(resource.api_version, resource.plural, "default" if resource.namespaced else None)
    if "list" in resource.verbs:
        response = await client.send("GET", path, query={"limit": "1"})
    else:
        response = await client.send("POST", path, query={"dryRun": "All"}, body={})
    kind = Kind(resource.api_version, resource.kind, resource.plural, serving)
    if said := _DEPRECATION.search(" ".join(response.warnings)):
        replacement = ApiKind(said[3], said[4]) if said[3] else None
        return replace(
            kind, deprecated=int(said[1]), removed=int(said[2]) if said[2] else None, replacement=replacement
        )
    return kind
