"""Finding the logical cluster that a name or a path means now, and the server that has it.

A path leads to another logical cluster when its workspace is made again, and a cluster can move to another shard. A
shard does not say that it lacks a cluster: it shows an administrator any id as an empty one.
"""

import asyncio
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import NamedTuple, TypeVar

from msgspec import Struct

from ...core.errors import KforkError
from ...kube.client import JSON, METADATA, METADATA_LIST, Client, Page
from ...kube.errors import ApiError
from ...kube.paths import cluster_of, resource_path
from ..model.location import Location
from . import messages
from .api import status_of
from .connections import Connections
from .decoding import ServerObject
from .workspaces import Workspace, workspace_path

T = TypeVar("T", bound=Struct)

LOGICAL_CLUSTER_PATH = resource_path("core.kcp.io/v1alpha1", "logicalclusters", name="cluster")
_TIMEOUT_SECONDS = 10
# The answers of a server that does not have a cluster. A shard answers 429 for a path that leads to another shard.
_NOT_HERE = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.TOO_MANY_REQUESTS)


class ClusterAddress(NamedTuple):
    """A client for a cluster, and which cluster that is."""

    client: Client
    location: Location
    # The UID of its LogicalCluster. Empty if there is none, or the user may not read it.
    uid: str = ""

    def is_same_as(self, other: "ClusterAddress") -> bool:
        """Return whether both are the same logical cluster, on the same shard and at the same URL."""
        return (self.client.server, self.location, self.uid) == (other.client.server, other.location, other.uid)


async def locate(connections: Connections, name: str, last: ClusterAddress | None = None) -> ClusterAddress:
    """Return where a logical cluster is, given its id or its path. An empty name is plain Kubernetes.

    It is looked for where it was `last`, at the kubeconfig's server, and then on each shard. Raise the error of the
    kubeconfig's server if that does not answer, and CLUSTER_NOT_FOUND if it does but no server has the cluster.
    """
    if not name:
        return ClusterAddress(connections.main, Location())
    client = connections.main.cluster(name)
    if last and last.client.server != client.server:
        with suppress(KforkError):
            return await _identify(last.client, name)
    try:
        return await _identify(client, name)
    except KforkError as error:
        refusal = error
    found, unasked = await _search_shards(connections, name)
    if found:
        return found
    # A server that is only busy answers 429 too.
    is_busy = status_of(refusal) == HTTPStatus.TOO_MANY_REQUESTS and not unasked
    if status_of(refusal) not in _NOT_HERE or is_busy:
        raise refusal
    if unasked:
        raise messages.CLUSTER_MAY_BE_ELSEWHERE(name=name, shards="; ".join(unasked))
    raise messages.CLUSTER_NOT_FOUND(name=name, cause=refusal.cause)


def is_not_found(error: KforkError) -> bool:
    """Return whether an error of `locate` says that the servers which answered do not have the cluster."""
    return messages.CLUSTER_NOT_FOUND.matches(error) or messages.CLUSTER_MAY_BE_ELSEWHERE.matches(error)


async def _identify(client: Client, name: str) -> ClusterAddress:
    """Return the cluster that a client points at. Raise an error if its server does not have it."""
    try:
        found = await _get_once(client, LOGICAL_CLUSTER_PATH, ServerObject, METADATA)
    except ApiError as error:
        if error.proves_absent("cluster"):
            # kcp's system clusters have no LogicalCluster, but they are not empty.
            namespaces = resource_path("v1", "namespaces")
            if not (await _get_once(client, namespaces, Page[ServerObject], METADATA_LIST)).items:
                raise
        elif error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            # Every user of a cluster may read its discovery.
            await _get_once(client, "/api", Struct, JSON)
        else:
            raise
        is_path = ":" in name
        return ClusterAddress(client, Location(name, path=name if is_path else ""))
    return ClusterAddress(client, found.location(name), found.metadata.uid)


async def _search_shards(connections: Connections, name: str) -> tuple[ClusterAddress | None, list[str]]:
    """Ask every shard for a cluster. Return it, or else why each shard that could not be asked may have it."""
    shards = (await connections.list_shards()).clients
    if not shards:
        return None, []
    # A shard can follow a path only as far as the workspaces on it go, so it is asked by id.
    cluster_id = await _id_in_parent(connections, name) or name

    async def ask(shard: Client) -> ClusterAddress | KforkError:
        try:
            return await _identify(shard.cluster(cluster_id), name)
        except KforkError as error:
            return error

    unasked: list[str] = []
    for shard, answer in zip(shards, await asyncio.gather(*map(ask, shards.values())), strict=True):
        if isinstance(answer, ClusterAddress):
            return answer._replace(location=answer.location._replace(shard=shard)), []
        if status_of(answer) not in _NOT_HERE:
            unasked.append(f"{shard}: {answer.cause}")
    return None, unasked


async def _id_in_parent(connections: Connections, path: str) -> str:
    """Return the id that the Workspace at a path gives for its cluster, or an empty string if it can't be read."""
    parent, _, child = path.rpartition(":")
    if parent and child:
        with suppress(KforkError):
            address = await locate(connections, parent)
            return (await _get_once(address.client, workspace_path(child), Workspace, JSON)).spec.cluster
    return ""


async def _get_once(client: Client, path: str, shape: type[T], accept: str) -> T:
    """Send a GET without the usual retries, which a shard's 429 for another shard's cluster would only use up."""
    impatient = replace(client, read_timeout=_TIMEOUT_SECONDS)
    async with impatient.stream("GET", path, {"limit": "1"}, [("Accept", accept), ("Content-Type", JSON)]) as stream:
        return (await impatient.read(stream)).decode(shape)


async def shard_name_of(shard: Client) -> str:
    """Return the name that a shard gives itself on its logical clusters, or an empty string if it has none."""
    path = resource_path("core.kcp.io/v1alpha1", "logicalclusters")
    page = await _get_once(shard.cluster("*"), path, Page[ServerObject], METADATA_LIST)
    return page.items[0].location("").shard if page.items else ""


async def read_fingerprint(client: Client) -> str:
    """Return a UID that tells a cluster from all others, by any URL. It is empty if the user may not read it."""
    path = LOGICAL_CLUSTER_PATH if cluster_of(client.server) else resource_path("v1", "namespaces", name="kube-system")
    try:
        return (await client.get(path, ServerObject, accept=METADATA)).metadata.uid
    except ApiError as error:
        if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            return ""
        raise
