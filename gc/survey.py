"""A live list of every kind, for when the watches are not proof enough."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec import Struct

from ..core.errors import KforkError
from ..kube.discovery import Resource
from ..kube.errors import ApiError
from ..kube.paths import resource_path
from .api import Api
from .kinds import CRD_RESOURCE, CRDS, Kinds
from .model import Node

T = TypeVar("T")

_AT_ONCE = 16


async def for_each(items: Iterable[T], action: Callable[[T], Awaitable[None]]) -> None:
    """A bounded number at a time."""
    remaining = iter(items)

    async def work() -> None:
        for item in remaining:
            await action(item)

    async with asyncio.TaskGroup() as group:
        for _ in range(_AT_ONCE):
            group.create_task(work())


@dataclass
class Survey:
    # Each with the version that it could be read in.
    found: list[tuple[Resource, Node]] = field(default_factory=list[tuple[Resource, Node]])
    # The resources and group versions that could not be read, each with the cause.
    gaps: dict[str, str] = field(default_factory=dict[str, str])


async def survey(
    api: Api, kinds: Kinds, namespace: str, wanted: Callable[[Node], bool], earlier: Kinds | None = None
) -> Survey:
    """The `wanted` objects of one namespace, or of the whole cluster.

    Discovery can be partial without saying so. So what only `earlier` has is listed too, and may be gone.
    """
    known = {resource.api_version for resource in kinds.resources}
    result = Survey(gaps={version: cause for version, cause in kinds.failures.items() if version not in known})

    async def read(versions: list[Resource]) -> None:
        errors: list[KforkError] = []
        # A broken conversion webhook leaves the stored version readable.
        for resource in versions:
            try:
                found = [(resource, node) async for node in api.list(resource, namespace) if wanted(node)]
            except KforkError as error:
                errors.append(error)
            else:
                result.found += found
                return
        if versions[0].name in kinds.collected or not _has_status(errors[0], 404):
            result.gaps[versions[0].name] = errors[0].cause

    collected = (earlier.collected if earlier else {}) | kinds.collected
    await for_each((versions for versions in collected.values() if versions[0].namespaced or not namespace), read)
    result.gaps |= await _undiscovered(api, kinds, namespace)
    return result


def _has_status(error: KforkError, status: int) -> bool:
    return isinstance(error, ApiError) and error.status == status


class _Version(Struct):
    served: bool = False


class _Condition(Struct):
    type: str = ""
    status: str = ""


class _Spec(Struct):
    group: str = ""
    scope: str = ""
    versions: tuple[_Version, ...] = ()


class _Status(Struct, frozen=True):
    conditions: tuple[_Condition, ...] | None = None


class _Definition(Struct):
    spec: _Spec
    status: _Status = _Status()


async def _undiscovered(api: Api, kinds: Kinds, namespace: str) -> dict[str, str]:
    """Discovery follows a new CRD a moment after its objects can be made."""
    crds, known = CRD_RESOURCE, {resource.name for resource in kinds.resources} | kinds.ignored
    if CRDS in kinds.ignored:
        return {}
    gaps: dict[str, str] = {}
    try:
        for name in [node.name async for node in api.list(crds, "") if "." in node.name and node.name not in known]:
            crd = await api.client.get(resource_path(crds.api_version, crds.plural, name=name), _Definition)
            established = _Condition("Established", "True") in (crd.status.conditions or ())
            served = established and any(version.served for version in crd.spec.versions)
            if served and crd.spec.group not in kinds.ignored and (crd.spec.scope == "Namespaced" or not namespace):
                gaps[name] = "its CRD is established, but discovery does not show it yet"
    except KforkError as error:
        # Whoever may not read CRDs has only discovery to go by.
        if not _has_status(error, 403) and (CRDS in known or not _has_status(error, 404)):
            gaps[CRDS] = error.cause
    return gaps
