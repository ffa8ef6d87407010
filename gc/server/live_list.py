"""Listing every kind live, for when the watches are not proof enough."""

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import NamedTuple

from ...core.errors import KforkError
from ...core.notes import Note
from ...kube.concurrency import for_each
from ...kube.resources import Resource
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode
from . import messages
from .api import ClusterApi, status_of


class ListedObject(NamedTuple):
    """An object, with the version of its resource in which it could be read."""

    resource: Resource
    node: ObjectNode


class ListGap(NamedTuple):
    """Why a resource, or a whole group version, could not be listed."""

    why: Note
    # The HTTP status, if the server refused the request.
    status: int | None = None


class LiveList(NamedTuple):
    """The objects that a list of every kind found, and what it could not see."""

    objects: list[ListedObject]
    # By the name of the resource, or by group version.
    gaps: dict[str, ListGap]


async def list_every_kind(
    api: ClusterApi,
    kinds: ServedKinds,
    namespace: str,
    is_wanted: Callable[[ObjectNode], bool],
    previous: ServedKinds | None = None,
) -> LiveList:
    """List the wanted objects of every collected kind, in one namespace or, if that is empty, in the whole cluster.

    Discovery can be partial without saying so. The kinds that only the `previous` discovery has are therefore listed
    too, but it is no gap if they turn out to be gone.
    """
    result = LiveList(objects=[], gaps=_discovery_gaps(kinds, namespace))

    async def list_one_kind(versions: list[Resource]) -> None:
        errors: list[KforkError] = []
        # Each version is tried, because a broken conversion webhook leaves the stored one readable.
        for resource in versions:
            try:
                found = [
                    ListedObject(resource, node) async for node in api.list(resource, namespace) if is_wanted(node)
                ]
            except KforkError as error:
                errors.append(error)
            else:
                result.objects.extend(found)
                return
        name = versions[0].name
        status = status_of(errors[0])
        is_gone = status == HTTPStatus.NOT_FOUND and name not in kinds.collected
        if not is_gone:
            result.gaps[name] = ListGap(messages.LIST_FAILED(cause=errors[0].cause), status)

    collected = (previous.collected if previous else {}) | kinds.collected
    await for_each((versions for versions in collected.values() if _in_scope(versions[0], namespace)), list_one_kind)
    return result


def describe_gaps(gaps: Mapping[str, ListGap]) -> str:
    """Return what could not be listed and why, for a message."""
    return "; ".join(f"{name}: {gaps[name].why}" for name in sorted(gaps))


def _discovery_gaps(kinds: ServedKinds, namespace: str) -> dict[str, ListGap]:
    """Return what cannot even be asked for: group versions whose resources are unknown, and CRDs that serve none."""
    known_versions = {resource.api_version for resource in kinds.resources}
    gaps = {
        version: ListGap(messages.GROUP_NOT_DISCOVERED(cause=cause), kinds.failure_statuses.get(version))
        for version, cause in kinds.failures.items()
        if version not in known_versions
    }
    for resource in kinds.unserved:
        if _in_scope(resource, namespace):
            gaps[resource.name] = ListGap(messages.CRD_SERVES_NO_VERSION())
    return gaps


def _in_scope(resource: Resource, namespace: str) -> bool:
    """Return whether the resource can have objects in the namespace. An empty one means the whole cluster."""
    return resource.namespaced or not namespace
