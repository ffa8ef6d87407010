"""Comparing a live server with a target release: who still writes through, or points at, an API that goes away."""

import asyncio
from collections.abc import Iterator

from ..core.errors import KforkError
from ..core.findings import Finding
from ..kube.client import METADATA_LIST, Client
from ..kube.discovery import Resource, discover
from ..kube.errors import ApiError, UnreachableError
from ..kube.metadata import ObjectMeta, PartialObject
from ..kube.paths import resource_path
from .model import ApiKind
from .target import Target

_LISTS_AT_ONCE = 8
_TRIES = 3


async def check_cluster(client: Client, target: Target) -> list[Finding]:
    found = await discover(client)
    findings = [_unread(api_version, api_version, None, cause) for api_version, cause in found.failures.items()]
    turn = asyncio.Semaphore(_LISTS_AT_ONCE)

    async def check(resource: Resource) -> list[Finding]:
        async with turn:
            return await _check_resource(client, resource, target)

    checks = [asyncio.ensure_future(check(resource)) for resource in found.preferred() if "list" in resource.verbs]
    try:
        findings += (finding for some in await asyncio.gather(*checks) for finding in some)
    finally:
        for task in checks:
            task.cancel()
    return sorted(findings, key=lambda finding: (finding.path, finding.message))


async def _check_resource(client: Client, resource: Resource, target: Target, tries: int = _TRIES) -> list[Finding]:
    findings: list[Finding] = []
    try:
        async for page in client.pages(
            resource_path(resource.api_version, resource.plural), PartialObject, accept=METADATA_LIST
        ):
            findings += (
                finding for item in page.items or () for finding in check_object(resource, item.metadata, target)
            )
    except UnreachableError:
        raise
    except KforkError as error:
        if isinstance(error, ApiError) and error.status == 410 and tries > 1:
            return await _check_resource(client, resource, target, tries - 1)
        findings.append(_unread(resource.name, resource.api_version, resource.kind, error.cause))
    return findings


def check_object(resource: Resource, metadata: ObjectMeta, target: Target) -> Iterator[Finding]:
    path = "/".join(filter(None, (resource.name, metadata.namespace, metadata.name)))
    managers: dict[ApiKind, dict[str, None]] = {}
    for entry in metadata.managed_fields or ():
        managers.setdefault(ApiKind(entry.api_version, resource.kind), {})[entry.manager or "a client"] = None
    uses = [
        (key, "written-through-unserved-api", f"Written by {', '.join(names)} through {key.api_version}.")
        for key, names in managers.items()
    ]
    own = ApiKind(resource.api_version, resource.kind)
    if own not in managers and target.replacement(own) is None:
        uses.append((own, "object-of-unserved-api", "The object can't be read after the upgrade."))
    for owner in metadata.owner_references or ():
        uses.append(
            (
                ApiKind(owner.api_version, owner.kind),
                "owner-of-unserved-api",
                f"It names its owner {owner.name} through {owner.api_version}.",
            )
        )
    for key, rule, said in uses:
        if (verdict := target.judge(key)) and verdict.severity == "error":
            yield Finding(
                rule,
                "error",
                path,
                None,
                f"{said} {verdict.message}",
                {"apiVersion": key.api_version, "kind": key.kind},
            )


def _unread(path: str, api_version: str, kind: str | None, cause: str) -> Finding:
    return Finding(
        "unreadable", "error", path, None, f"Could not be read: {cause}", {"apiVersion": api_version, "kind": kind}
    )
