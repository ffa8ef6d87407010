"""Recording what a release serves by asking its real kube-apiserver, started in three configurations."""

import asyncio
import re
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...core.progress import Progress
from ...core.versions import require_version
from ...kube.client import Client, connect
from ...kube.discovery import discover
from ...kube.kubeconfig import find_access
from ...kube.local import control_plane
from ...kube.paths import resource_path
from ...kube.resources import Resource
from . import messages
from .model import ApiKind, ApiResource, CatalogEntry, Serving
from .predict import predict_release

_ALL_APIS = "--runtime-config=api/all=true"
# From the fewest flags to the most.
_SERVER_FLAGS: dict[Serving, tuple[str, ...]] = {
    "default": (),
    "runtime-config": (_ALL_APIS,),
    "gate": (_ALL_APIS, "--feature-gates=AllAlpha=true,AllBeta=true"),
}
# Discovery says nothing of deprecations. A server gives the releases and the replacement only in this warning's text.
_DEPRECATION_WARNING = re.compile(
    r"is deprecated in v1\.(?P<deprecated>\d+)\+"
    r"(?:, unavailable in v1\.(?P<removed>\d+)\+)?"
    r"(?:; use (?P<api_version>\S+) (?P<kind>\w+))?"
)


class _ServerVersion(Struct, rename="camel"):
    """The response to `GET /version`."""

    git_version: str


def record_release(programs: Path, checkout: Path | None, progress: Progress) -> CatalogEntry:
    """Record the catalog entry of the kube-apiserver in the folder `programs`.

    The server says what is served. The k8s.io/api `checkout`, if given, adds announcements for later releases, the
    compatible versions, and the kinds that are not served.
    """
    served: dict[ApiKind, ApiResource] = {}
    version = ""
    for serving, flags in _SERVER_FLAGS.items():
        progress(f"Starting kube-apiserver {' '.join(flags) or 'with its defaults'}")
        with control_plane(programs, flags) as plane:
            version, resources = asyncio.run(_ask_server(plane.kubeconfig, serving))
        for resource in resources:
            # The first configuration that serves a resource is the least that it needs.
            served.setdefault(resource.key, resource)
    minor = require_version(version).minor
    predicted = predict_release(minor, checkout, origin="") if checkout else CatalogEntry(minor, "predicted", "", ())
    merged = {resource.key: replace(resource, serving=None) for resource in predicted.kinds}
    for key, resource in served.items():
        merged[key] = _fill_in(resource, merged.get(key, resource))
    kinds = tuple(merged[key] for key in sorted(merged))
    non_resources = tuple(key for key in predicted.non_resources if key not in merged)
    return CatalogEntry(minor, "recorded", f"kube-apiserver {version}", kinds, non_resources)


def _fill_in(recorded: ApiResource, predicted: ApiResource) -> ApiResource:
    """Add to a recorded resource what only the source tells."""
    return replace(
        recorded,
        deprecated=recorded.deprecated or predicted.deprecated,
        removed=recorded.removed or predicted.removed,
        replacement=recorded.replacement or predicted.replacement,
        fits=predicted.fits,
    )


async def _ask_server(kubeconfig: Path, serving: Serving) -> tuple[str, list[ApiResource]]:
    """Return a running server's version and its resources, each marked with `serving`."""
    async with connect(find_access(kubeconfig)) as client:
        discovery = await discover(client)
        if discovery.failures:
            raise messages.DISCOVERY_FAILED(api_versions=list(discovery.failures))
        version = await client.get("/version", _ServerVersion)
        return version.git_version, [await _describe(client, resource, serving) for resource in discovery.resources]


async def _describe(client: Client, resource: Resource, serving: Serving) -> ApiResource:
    """Describe a resource with its deprecation, by sending it a request that changes nothing.

    A server adds its warning to the response to every request for a deprecated resource, even to one that fails.
    """
    path = resource_path(resource.api_version, resource.plural, "default" if resource.namespaced else None)
    if "list" in resource.verbs:
        response = await client.send("GET", path, query={"limit": "1"})
    else:
        response = await client.send("POST", path, query={"dryRun": "All"}, body={})
    described = ApiResource(resource.api_version, resource.kind, resource.plural, serving)
    warning = _DEPRECATION_WARNING.search(" ".join(response.warnings))
    if warning is None:
        return described
    return replace(
        described,
        deprecated=int(warning["deprecated"]),
        removed=int(warning["removed"]) if warning["removed"] else None,
        replacement=ApiKind(warning["api_version"], warning["kind"]) if warning["kind"] else None,
    )
