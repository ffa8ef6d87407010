"""Finding what the settings ask to serve: the named clusters, or the shards of a kcp."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import NamedTuple

from ...core.errors import KforkError
from ...kube.client import Client
from ...kube.errors import ApiError
from ...kube.paths import require_single_cluster, shard_url
from ..model.resource_names import NAMESPACE_RESOURCE
from ..model.scope import Scope
from ..server import messages as server_messages
from ..server.api import ClusterApi, status_of
from ..server.connections import Connections
from ..server.discovery import discover_kinds
from ..server.locating import locate, shard_name_of
from ..settings import Settings
from . import messages


class CollectorTarget(NamedTuple):
    """A cluster or a whole shard to serve. Each has a source of watches and, with leader election, a Lease."""

    name: str
    client: Client
    is_shard: bool = False
    # Whether it is only served because its workspace is below a named one.
    is_below: bool = False


class ShardTargets(NamedTuple):
    """The shards to serve, and why some may be missing."""

    targets: list[CollectorTarget]
    error: KforkError | None


def named_clusters(client: Client, settings: Settings) -> list[CollectorTarget]:
    """Return the clusters that the settings name or, if they name none, the one that the client points at."""
    clients = [client.cluster(name) for name in dict.fromkeys(settings.clusters)] or [client]
    targets = [CollectorTarget(require_single_cluster(cluster.server), cluster) for cluster in clients]
    if settings.recursive and not targets[0].name:
        raise messages.RECURSIVE_WITHOUT_WORKSPACE()
    return targets


async def find_shards(
    connections: Connections, settings: Settings, known: Sequence[CollectorTarget] = ()
) -> ShardTargets:
    """Return the shards that the settings ask for, as far as they can be found.

    While root can't list them, those are the `known` ones, those with an address of their own, and the kubeconfig's
    server.
    """
    clients, error = await connections.list_shards()
    if error:
        clients |= {target.name: target.client for target in known}
    if error and not (settings.shards and clients.keys() >= set(settings.shards)):
        main = replace(connections.main, server=shard_url(connections.main.server))
        if all(client.server != main.server for client in clients.values()):
            name = ""
            with suppress(KforkError):
                name = await shard_name_of(main)
            if name or (not clients and is_beyond_this_server(error)):
                clients.setdefault(name, main)
    wanted = {name: client for name, client in clients.items() if not settings.shards or name in settings.shards}
    has_all = bool(settings.shards) and wanted.keys() == set(settings.shards)
    targets = [CollectorTarget(name, client, is_shard=True) for name, client in wanted.items()]
    return ShardTargets(targets, None if has_all else error)


def is_beyond_this_server(error: KforkError) -> bool:
    """Return whether the shards could not be listed because the kubeconfig's server does not show them to this user."""
    is_refused = status_of(error) in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
    return is_refused or server_messages.NO_SHARDS.matches(error)


def check_shard_names(shards: ShardTargets, settings: Settings) -> None:
    """Raise an error if there is no shard to serve, or if the settings name one that kcp does not list."""
    found = {target.name for target in shards.targets}
    if shards.error and not found:
        raise messages.SHARDS_NOT_FOUND(cause=shards.error.cause) if settings.shards else shards.error
    named = set(settings.shards) or {access.shard for access in settings.shard_access}
    if not shards.error and named - found:
        raise messages.SHARD_NOT_FOUND(names=sorted(named - found))


async def check_reachable(connections: Connections, targets: Sequence[CollectorTarget]) -> None:
    """Return as soon as one target answers, and raise the first error if none does.

    The others are retried later. But if nothing answers at the start, the settings are probably wrong.
    """
    probes = [asyncio.create_task(_probe(connections, target)) for target in targets]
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


async def _probe(connections: Connections, target: CollectorTarget) -> KforkError | None:
    """Make the first request that serving a target takes, and return its error if it fails."""
    try:
        if target.is_shard:
            await ClusterApi(target.client.cluster("*")).first_object(NAMESPACE_RESOURCE, "")
        elif target.name:
            await locate(connections, target.name)
        else:
            await discover_kinds(target.client, Scope(), crd_names=())
    except KforkError as error:
        if target.is_shard and isinstance(error, ApiError):
            return messages.WILDCARD_REFUSED(shard=target.name or "NAME", cause=error.cause)
        if target.name and not target.is_shard:
            # A server that has the cluster's discovery does answer. What else is wrong is reported later.
            with suppress(KforkError):
                await target.client.get("/api", dict[str, object])
                return None
        return error
    return None
