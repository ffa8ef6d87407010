"""What there is to serve: the named clusters, or the shards of a kcp."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from ..core.errors import KforkError
from ..kube.client import METADATA_LIST, Client, Page
from ..kube.errors import ApiError
from ..kube.paths import one_cluster_of, resource_path
from ..kube.shards import shard_clients
from .cluster import Services
from .kinds import read_kinds
from .model import Item
from .settings import Settings
from .shard import HOME, NAMESPACES, ShardSource
from .single import SingleSource
from .source import Source


class Target(NamedTuple):
    name: str
    client: Client
    is_shard: bool = False

    @property
    def home(self) -> Client:
        """Where its Lease is."""
        return self.client.cluster(HOME) if self.is_shard else self.client

    def source(self, services: Services) -> Source:
        return (ShardSource if self.is_shard else SingleSource)(self.name, self.client, services)


def one_cluster(client: Client, name: str | None) -> Target:
    client = client if name is None else client.cluster(name)
    return Target(one_cluster_of(client.server), client)


def named_clusters(client: Client, settings: Settings) -> list[Target]:
    return [one_cluster(client, name) for name in dict.fromkeys(settings.clusters) or [None]]


async def find_shards(client: Client, settings: Settings) -> list[Target]:
    chosen = (row for row in (await shard_clients(client)).items() if row[0] in settings.shards or not settings.shards)
    return [Target(name, shard, is_shard=True) for name, shard in chosen]


async def first_shards(client: Client, services: Services) -> tuple[list[Target], bool]:
    """The shards, and whether they can be listed. If not, the kubeconfig's server is taken for the only one."""
    settings = services.settings
    try:
        shards = await find_shards(client, settings)
    except ApiError as error:
        if error.status not in (403, 404) or settings.shards:
            raise
        only = Target("", client, is_shard=True)
        await check_reachable([only])
        services.journal.note("one-shard", "", client.server, f"No other shard can be discovered: {error.cause}")
        return [only], False
    missing = sorted(set(settings.shards) - {shard.name for shard in shards})
    if missing or not shards:
        raise KforkError(f"kcp has no shard {', '.join(missing)}".strip(), "See `kubectl get shards` in root.")
    return shards, True


async def check_reachable(targets: Sequence[Target]) -> None:
    """Returns once one target answers. The others are retried later, but if none does, the settings must be wrong."""
    tasks = [asyncio.create_task(_probe(target)) for target in targets]
    try:
        errors: list[KforkError] = []
        for probe in asyncio.as_completed(tasks):
            if (error := await probe) is None:
                return
            errors.append(error)
        raise errors[0]
    finally:
        for task in tasks:
            task.cancel()


async def _probe(target: Target) -> KforkError | None:
    try:
        if target.is_shard:
            path, wildcard = resource_path(NAMESPACES.api_version, NAMESPACES.plural), target.client.cluster("*")
            (await wildcard.send("GET", path, query={"limit": "1"}, accept=METADATA_LIST)).decode(Page[Item])
        else:
            await read_kinds(target.client, crds=())
    except KforkError as error:
        if target.is_shard and isinstance(error, ApiError):
            hint = "--all-clusters needs a kcp shard's own URL and a user in system:masters, such as `shard-base` has."
            return KforkError(error.cause, hint)
        return error
    return None
