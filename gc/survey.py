"""A live list of every kind, for when the watches are not proof enough."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..core.errors import KforkError
from ..kube.concurrency import for_each
from ..kube.discovery import Resource
from ..kube.errors import ApiError
from .api import Api
from .kinds import Kinds
from .model import Node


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
    result.gaps |= {r.name: "its CRD serves no version" for r in kinds.unserved if r.namespaced or not namespace}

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
        gone = isinstance(errors[0], ApiError) and errors[0].status == 404 and versions[0].name not in kinds.collected
        if not gone:
            result.gaps[versions[0].name] = errors[0].cause

    collected = (earlier.collected if earlier else {}) | kinds.collected
    await for_each((versions for versions in collected.values() if versions[0].namespaced or not namespace), read)
    return result
