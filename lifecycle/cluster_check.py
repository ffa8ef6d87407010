"""Finding the objects of a live cluster that are written or owned through an API that the target does not serve."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import replace
from http import HTTPStatus

from ..core.errors import KforkError
from ..core.findings import Finding
from ..core.notes import Note
from ..kube.client import METADATA_LIST, Client
from ..kube.concurrency import for_each
from ..kube.discovery import discover
from ..kube.errors import ApiError, UnreachableError
from ..kube.metadata import ObjectMeta, PartialObject
from ..kube.paths import resource_path
from ..kube.resources import Resource
from ..kube.shards import find_shards, logical_clusters
from . import messages
from .assessment import TargetRelease
from .catalog.model import ApiKind
from .helm_releases.check import check_releases, holds_releases

_MAX_CONCURRENT_LISTS = 8
_MAX_CONCURRENT_CLUSTERS = 4
_MAX_LIST_ATTEMPTS = 3


async def check_cluster(client: Client, target: TargetRelease) -> list[Finding]:
    """List the metadata of every object, read Helm's release records, and return the findings sorted by path.

    A resource that can't be discovered or listed is a finding. An unreachable server raises `UnreachableError`.
    """
    discovery = await discover(client)
    findings = [
        _unreadable(api_version, api_version, None, cause, discovery.failure_statuses.get(api_version))
        for api_version, cause in discovery.failures.items()
    ]
    limit = asyncio.Semaphore(_MAX_CONCURRENT_LISTS)

    async def check(resource: Resource) -> list[Finding]:
        async with limit:
            found = await _check_list(client, resource, target, _check_objects)
            if holds_releases(resource):
                # If both lists fail in the same way, that is said once.
                found += [
                    each for each in await _check_list(client, resource, target, check_releases) if each not in found
                ]
            return found

    tasks = [asyncio.create_task(check(resource)) for resource in discovery.preferred() if "list" in resource.verbs]
    try:
        for found in await asyncio.gather(*tasks):
            findings += found
    finally:
        # If one task fails, gather leaves the others running.
        for task in tasks:
            task.cancel()
    return sorted(findings, key=lambda finding: (finding.path, finding.message))


async def check_all_clusters(client: Client, target: TargetRelease) -> list[Finding]:
    """Check every logical cluster of every shard of kcp, and return the findings sorted by cluster and path.

    Each has `cluster` in its details, and in front of its path, as in `root|secrets/default/a`. A shard or a cluster
    that can't be read is a finding. Raises `KforkError` if the shards can't be listed.
    """
    clusters: list[tuple[str, Client]] = []
    findings: list[Finding] = []
    for name, shard in (await find_shards(client)).items() or [("", client)]:
        try:
            clusters += [(cluster, shard.cluster(cluster)) for cluster in await logical_clusters(shard)]
        except KforkError as error:
            failure = _failure(shard.server, None, None, error)
            findings.append(replace(failure, details={**failure.details, "cluster": None, "shard": name}))

    async def check(cluster: tuple[str, Client]) -> None:
        name, cluster_client = cluster
        try:
            found = [replace(each, path=f"{name}|{each.path}") for each in await check_cluster(cluster_client, target)]
        except KforkError as error:
            found = [_failure(name, None, None, error)]
        findings.extend(replace(each, details={**each.details, "cluster": name}) for each in found)

    await for_each(clusters, check, _MAX_CONCURRENT_CLUSTERS)
    return sorted(findings, key=lambda finding: (finding.path, finding.message))


async def _check_list(
    client: Client,
    resource: Resource,
    target: TargetRelease,
    check: Callable[[Client, Resource, TargetRelease], AsyncIterator[Finding]],
    attempts: int = _MAX_LIST_ATTEMPTS,
) -> list[Finding]:
    """Run a check that lists one resource, and start again if the list expires between two pages."""
    findings: list[Finding] = []
    try:
        async for finding in check(client, resource, target):
            findings.append(finding)
    except UnreachableError:
        raise
    except KforkError as error:
        if isinstance(error, ApiError) and error.status == HTTPStatus.GONE and attempts > 1:
            return await _check_list(client, resource, target, check, attempts - 1)
        findings.append(_failure(resource.name, resource.api_version, resource.kind, error))
    return findings


async def _check_objects(client: Client, resource: Resource, target: TargetRelease) -> AsyncIterator[Finding]:
    path = resource_path(resource.api_version, resource.plural)
    async for page in client.pages(path, PartialObject, accept=METADATA_LIST):
        for item in page.items or ():
            for finding in _check_object(resource, item.metadata, target):
                yield finding


def _check_object(resource: Resource, metadata: ObjectMeta, target: TargetRelease) -> Iterator[Finding]:
    """Yield a finding for each way in which an object depends on a kind that the target does not serve."""

    def is_unserved(key: ApiKind) -> bool:
        assessment = target.assess(key)
        return assessment is not None and assessment.severity == "error"

    def finding(rule: str, key: ApiKind, dependency: Note) -> Finding:
        assessment = target.assess(key)
        assert assessment is not None
        path = "/".join(part for part in (resource.name, metadata.namespace, metadata.name) if part)
        details = {"apiVersion": key.api_version, "kind": key.kind}
        return Finding(rule, "error", path, None, f"{dependency} {assessment.message}", details)

    managers = _managers_by_api(resource, metadata)
    for key, names in managers.items():
        if is_unserved(key):
            note = messages.WRITTEN_THROUGH(managers=names, api_version=key.api_version)
            yield finding("written-through-unserved-api", key, note)
    own = ApiKind(resource.api_version, resource.kind)
    if own not in managers and is_unserved(own) and target.replacement(own) is None:
        yield finding("object-of-unserved-api", own, messages.LOST_AFTER_UPGRADE())
    for owner in metadata.owner_references or ():
        key = ApiKind(owner.api_version, owner.kind)
        if is_unserved(key):
            note = messages.OWNED_THROUGH(owner=owner.name, api_version=owner.api_version)
            yield finding("owner-of-unserved-api", key, note)


def _managers_by_api(resource: Resource, metadata: ObjectMeta) -> dict[ApiKind, list[str]]:
    """Return the names of an object's field managers, by the API through which each last wrote."""
    managers: dict[ApiKind, list[str]] = {}
    for entry in metadata.managed_fields or ():
        names = managers.setdefault(ApiKind(entry.api_version, resource.kind), [])
        name = entry.manager or str(messages.UNNAMED_MANAGER())
        if name not in names:
            names.append(name)
    return managers


def _failure(path: str, api_version: str | None, kind: str | None, error: KforkError) -> Finding:
    return _unreadable(path, api_version, kind, error.cause, error.status if isinstance(error, ApiError) else None)


def _unreadable(path: str, api_version: str | None, kind: str | None, cause: str, status: int | None) -> Finding:
    """Make the finding for a failed request. `status` is the HTTP status, if the server answered with one."""
    details: dict[str, object] = {"apiVersion": api_version, "kind": kind}
    if status == HTTPStatus.FORBIDDEN:
        # A user with few permissions gets dozens of these, and this lets a report group them.
        details["status"] = status
    return Finding("unreadable", "error", path, None, str(messages.RESOURCE_UNREADABLE(cause=cause)), details)
