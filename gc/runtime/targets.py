"""Finding what the settings ask to serve: the named clusters, or the shards of a kcp."""

import asyncio
from collections.abc import Sequence
from http import HTTPStatus
from typing import NamedTuple

from ...core.errors import KforkError
from ...kube.client import METADATA_LIST, Client, Page
from ...kube.errors import ApiError
from ...kube.paths import require_single_cluster, resource_path
from ...kube.shards import shard_clients
from ..journal import Journal
from ..reconcile.cluster_state import SharedServices
from ..server.decoding import ServerObject
from ..server.discovery import discover_kinds
from ..settings import Settings
from ..watching.shard import ADMIN_CLUSTER, NAMESPACE_RESOURCE, ShardSource
from ..watching.single_cluster import SingleClusterSource
from ..watching.source import WatchSource
from . import messages


class CollectorTarget(NamedTuple):
    """A cluster or a whole shard to serve. Each has a source of watches and, with leader election, a Lease."""

    name: str
    client: Client
    is_shard: bool = False

    @property
    def lease_client(self) -> Client:
        """The client for the cluster that holds its Lease."""
        return self.client.cluster(ADMIN_CLUSTER) if self.is_shard else self.client

    def new_source(self, services: SharedServices, running_sources: set[WatchSource]) -> WatchSource:
        """Return a source that will watch it from scratch."""
        source_type = ShardSource if self.is_shard else SingleClusterSource
        return source_type(self.name, self.client, services, running_sources)


class InitialTargets(NamedTuple):
    """What to serve at the start."""

    targets: list[CollectorTarget]
    # Whether they come from kcp's list of shards, which must then be followed.
    from_shard_list: bool = False


async def find_initial_targets(client: Client, settings: Settings, journal: Journal) -> InitialTargets:
    """Return the targets that the settings name. Raise an error if none answers, or if a named shard is missing.

    If kcp's shards may not be listed, the kubeconfig's server is taken for the only one.
    """
    if not settings.all_clusters:
        clusters = named_clusters(client, settings)
        await _check_reachable(clusters)
        return InitialTargets(clusters)
    try:
        shards = await list_shards(client, settings)
    except ApiError as error:
        if error.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND) or settings.shards:
            raise
        only_shard = CollectorTarget("", client, is_shard=True)
        await _check_reachable([only_shard])
        journal.log_note("one-shard", "", client.server, messages.ONE_SHARD(cause=error.cause))
        return InitialTargets([only_shard])
    missing = set(settings.shards) - {shard.name for shard in shards}
    if missing:
        raise messages.SHARD_NOT_FOUND(names=sorted(missing))
    if not shards:
        raise messages.NO_SHARDS()
    await _check_reachable(shards)
    return InitialTargets(shards, from_shard_list=True)


def named_clusters(client: Client, settings: Settings) -> list[CollectorTarget]:
    """Return the clusters that the settings name or, if they name none, the one that the client points at."""
    clients = [client.cluster(name) for name in dict.fromkeys(settings.clusters)] or [client]
    return [CollectorTarget(require_single_cluster(cluster.server), cluster) for cluster in clients]


async def list_shards(client: Client, settings: Settings) -> list[CollectorTarget]:
    """List kcp's shards, and return those that the settings ask for."""
    shards = await shard_clients(client)
    return [
        CollectorTarget(name, shard, is_shard=True)
        for name, shard in shards.items()
        if not settings.shards or name in settings.shards
    ]


async def _check_reachable(targets: Sequence[CollectorTarget]) -> None:
    """Return as soon as one target answers, and raise the first error if none does.

    The others are retried later. But if nothing answers at the start, the settings are probably wrong.
    """
    probes = [asyncio.create_task(_probe(target)) for target in targets]
    try:
        errors: list[KforkError] = []
        for probe in asyncio.as_completed(probes):
            error = await probe
            if error is None:
                return
            errors.append(error)
        raise errors[0]
    finally:
        for probe in probes:
            probe.cancel()


async def _probe(target: CollectorTarget) -> KforkError | None:
    """Make the first request that serving a target takes, and return its error if it fails."""
    try:
        if target.is_shard:
            path = resource_path(NAMESPACE_RESOURCE.api_version, NAMESPACE_RESOURCE.plural)
            response = await target.client.cluster("*").send("GET", path, query={"limit": "1"}, accept=METADATA_LIST)
            response.decode(Page[ServerObject])
        else:
            await discover_kinds(target.client, crd_names=())
    except KforkError as error:
        if target.is_shard and isinstance(error, ApiError):
            return messages.WILDCARD_REFUSED(cause=error.cause)
        return error
    return None
