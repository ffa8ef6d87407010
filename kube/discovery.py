"""Discovering the resources that a server serves.

A group version that can't be discovered is reported as a failure, and never taken for an empty one.
"""

import asyncio

from msgspec import Struct

from ..core.errors import KforkError
from . import messages
from .client import JSON, Client
from .errors import ApiError
from .paths import api_path
from .resources import Discovery, Resource

# Asks for aggregated discovery, which takes one request. An older server responds in the legacy form.
_ACCEPT_AGGREGATED = (
    f"{JSON};g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    f"{JSON};g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,"
    f"{JSON}"
)


class _GroupMeta(Struct):
    """The metadata of a group in aggregated discovery."""

    name: str = ""


class _ResponseKind(Struct):
    """The kind of a resource's objects in aggregated discovery."""

    kind: str = ""


class _AggregatedResource(Struct, rename="camel"):
    """A resource in aggregated discovery."""

    resource: str
    response_kind: _ResponseKind | None = None
    scope: str = ""
    short_names: tuple[str, ...] | None = None
    verbs: list[str] | None = None


class _GroupVersion(Struct):
    """A version of a group. Only aggregated discovery lists its resources."""

    version: str
    resources: list[_AggregatedResource] | None = None
    freshness: str = ""


class _Group(Struct, rename="camel"):
    """An API group. Aggregated discovery names it in `metadata`, and legacy discovery in `name`."""

    metadata: _GroupMeta | None = None
    name: str = ""
    versions: list[_GroupVersion] | None = None
    preferred_version: _GroupVersion | None = None


class _RootDocument(Struct):
    """The body of /api or /apis. The aggregated form has `items`, and the legacy forms `versions` or `groups`."""

    items: list[_Group] | None = None
    versions: list[str] | None = None
    groups: list[_Group] | None = None


class _LegacyResource(Struct, rename="camel"):
    """A resource or a subresource in legacy discovery."""

    name: str
    kind: str
    short_names: tuple[str, ...] | None = None
    namespaced: bool = False
    verbs: list[str] | None = None


class _LegacyResourceList(Struct):
    """The body of /apis/GROUP/VERSION."""

    resources: list[_LegacyResource] | None = None


async def discover(client: Client, *, aggregated: bool = True) -> Discovery:
    """Discover all the resources of a server. With `aggregated` false, ask each group version separately."""
    found = Discovery()
    for path in ("/api", "/apis"):
        root = await client.get(path, _RootDocument, accept=_ACCEPT_AGGREGATED if aggregated else JSON)
        for group in root.items or ():
            _add_aggregated_group(found, group)
        requests = [discover_version(client, api_version) for api_version in _legacy_api_versions(root)]
        for part in await asyncio.gather(*requests):
            found.resources += part.resources
            found.failures |= part.failures
            found.failure_statuses |= part.failure_statuses
    if not found.resources and not found.failures:
        raise messages.DISCOVERY_EMPTY(server=client.server)
    return found


async def discover_version(client: Client, api_version: str) -> Discovery:
    """Discover the resources of one group version. An error is returned in `failures`, not raised."""
    try:
        listed = await client.get(api_path(api_version), _LegacyResourceList)
    except ApiError as error:
        return Discovery(failures={api_version: error.cause}, failure_statuses={api_version: error.status})
    except KforkError as error:
        return Discovery(failures={api_version: error.cause})
    resources = [
        Resource(api_version, row.kind, row.name, row.namespaced, frozenset(row.verbs or ()), row.short_names or ())
        for row in listed.resources or ()
        # A subresource has a name such as pods/log.
        if "/" not in row.name
    ]
    return Discovery(resources)


def _add_aggregated_group(found: Discovery, group: _Group) -> None:
    group_name = group.metadata.name if group.metadata else ""
    for version in group.versions or ():
        api_version = f"{group_name}/{version.version}" if group_name else version.version
        if version.freshness == "Stale":
            found.failures[api_version] = str(messages.DISCOVERY_STALE())
            continue
        for row in version.resources or ():
            # A row without a kind only carries subresources.
            if row.response_kind and row.response_kind.kind:
                resource = Resource(
                    api_version,
                    row.response_kind.kind,
                    plural=row.resource,
                    namespaced=row.scope == "Namespaced",
                    verbs=frozenset(row.verbs or ()),
                    short_names=row.short_names or (),
                )
                found.resources.append(resource)


def _legacy_api_versions(root: _RootDocument) -> list[str]:
    """Return the group versions that a legacy document lists, with each group's preferred version first."""
    api_versions = list(root.versions or ())
    for group in root.groups or ():
        for version in (group.preferred_version, *(group.versions or ())):
            if version is not None:
                api_versions.append(f"{group.name}/{version.version}")
    return list(dict.fromkeys(api_versions))
