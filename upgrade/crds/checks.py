"""The checks that must pass before a CRD's objects are written. None of them changes anything."""

import base64
import hashlib
from collections.abc import Awaitable
from typing import NamedTuple

from msgspec import Struct

from ...kube.client import APPLY_PATCH, METADATA_LIST, Page
from ...kube.errors import ApiError
from ...kube.paths import api_path
from . import messages
from .definitions import Crd, ManagedFieldsEntry, NewCrd, StoredObject, crd_path
from .live_crd import read_crd
from .retries import RetryingClient
from .rewriter import Rewriter


class _DiscoveredResource(Struct, rename="camel"):
    """A resource in discovery, with the hash of the version in which the server stores it."""

    name: str
    storage_version_hash: str = ""


class _DiscoveredResourceList(Struct):
    """The body of /apis/GROUP/VERSION."""

    resources: list[_DiscoveredResource] | None = None


class RefusedApply(NamedTuple):
    """A server-side apply that the server refuses, of a CRD that it takes as a replacement."""

    manager: str
    # Whether that manager has installed the live CRD, and so will most likely be the one to apply the new.
    is_installer: bool
    reasons: str


async def require_server_accepts(
    server: RetryingClient, new: NewCrd, *, ignore_stored_versions: bool
) -> RefusedApply | None:
    """Write the new CRD in dry runs, and raise a Refusal if the server takes it in no way.

    Before the migration, a complaint about `status.storedVersions` is expected, so it can be ignored.
    """
    path = crd_path(new.crd.metadata.name)
    live = await read_crd(server, new.crd.metadata.name, StoredObject)
    installers = _installers(live.metadata.managed_fields if live else [])
    # An apply removes the fields that only its own manager has set, so the verdict depends on who applies.
    for manager in dict.fromkeys((*installers, "kubectl")):
        query = {"dryRun": "All", "fieldManager": manager, "force": "true"}
        apply = server.request("PATCH", path, StoredObject, query=query, body=new.body, content_type=APPLY_PATCH)
        if reasons := await _rejection_reasons(apply, ignore_stored_versions):
            refused = RefusedApply(manager, manager in installers, "; ".join(reasons))
            break
    else:
        return None
    if live:
        body = new.body | {"metadata": new.body["metadata"] | {"resourceVersion": live.metadata.resource_version}}
        replacement = server.request("PUT", path, StoredObject, query={"dryRun": "All"}, body=body)
        reasons = await _rejection_reasons(replacement, ignore_stored_versions)
    if reasons:
        raise messages.CRD_REJECTED(place=new.place, reasons="; ".join(reasons))
    return refused


def _installers(entries: list[ManagedFieldsEntry]) -> list[str]:
    """Return the managers that have applied a whole CRD, rather than a part such as its CA bundle."""
    applied = (entry for entry in entries if entry.get("operation") == "Apply")
    return [entry["manager"] for entry in applied if "f:names" in entry.get("fieldsV1", {}).get("f:spec", ())]


async def _rejection_reasons(request: Awaitable[object], ignore_stored_versions: bool) -> list[str]:
    """Await a write of a CRD, and return the server's reasons for finding it invalid, if there are any."""
    try:
        await request
    except ApiError as error:
        if error.status not in (400, 422):
            raise
        causes = error.details.causes or []
        other_causes = [cause for cause in causes if not cause.field.startswith("status.storedVersions")]
        if other_causes:
            return [f"{cause.field}: {cause.message}" for cause in other_causes]
        if not (causes and ignore_stored_versions):
            return [error.cause]
    return []


async def wait_for_storage_version(server: RetryingClient, live: Crd, version: str, cluster: str) -> None:
    """Wait until discovery shows that the server serves `version`, and stores no object in an old version.

    A server that has not yet seen the storage version change would store each object in the old version again.
    """
    old_hashes = {
        _storage_version_hash(f"{prefix}{live.api_version(old)}/{live.spec.names.kind}")
        for old in live.stored_versions
        if old != live.storage_version
        # kcp puts the logical cluster in front.
        for prefix in ("", f"{cluster}/")
    }

    async def attempt() -> None:
        response = await server.client.send("GET", api_path(live.api_version(version)))
        resources = None if response.status == 404 else response.decode(_DiscoveredResourceList).resources
        hashes = [row.storage_version_hash for row in resources or () if row.name == live.spec.names.plural]
        # Discovery can show a version a moment before its objects are served.
        listed = await server.client.send("GET", live.path(version), query={"limit": "1"}, accept=METADATA_LIST)
        if not hashes or hashes[0] in old_hashes or listed.status == 404:
            raise messages.STORAGE_VERSION_NOT_SEEN(served=version, stored=live.storage_version)

    await server.settle(attempt)


def _storage_version_hash(group_version_kind: str) -> str:
    """Hash `GROUP/VERSION/KIND` as the API server does for discovery."""
    return base64.b64encode(hashlib.sha256(group_version_kind.encode()).digest()[:8]).decode()


async def probe_conversion_webhook(server: RetryingClient, rewriter: Rewriter) -> None:
    """Check that the conversion webhook works, by reading an object in each version and writing it in a dry run."""
    for version in rewriter.crd.served_versions:
        path = rewriter.crd.path(version)
        page = await server.request("GET", path, Page[StoredObject], query={"limit": "1"}, accept=METADATA_LIST)
        if version == rewriter.version:
            for item in page.items or ():
                await rewriter.probe(item.metadata)
