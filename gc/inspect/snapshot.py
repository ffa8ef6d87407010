"""A live picture of who owns whom in one cluster."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple

import networkx

from ...core.errors import KforkError
from ...core.findings import Finding
from ...kube.concurrency import for_each
from ...kube.metadata import OwnerReference
from ...kube.resources import Resource
from ..journal import make_finding
from ..model.containers import Contents
from ..model.graph import OwnerGraph
from ..model.kinds import ServedKinds, split_object_name
from ..model.objects import ObjectKey, ObjectNode, OwnerAddress, OwnerLookup, ResourceCollection, owner_found
from ..model.resource_names import LOGICAL_CLUSTERS
from ..model.scope import Scope
from ..server.api import ClusterApi, status_of
from ..server.connections import Connections
from ..server.contents import list_contents, read_contents
from ..server.discovery import discover_kinds
from ..server.live_list import ListGap, LiveList, list_every_kind
from ..server.locating import ClusterAddress, locate
from ..server.owner_read import read_owner
from . import messages
from .results import InspectedObject, InspectedOwner


class OwnerLink(NamedTuple):
    """An owner reference, the state of that owner, and the owner itself if it exists."""

    reference: OwnerReference
    lookup: OwnerLookup
    owner: ObjectNode | None


async def reachable(
    start: ObjectNode, next_to: Callable[[ObjectNode], Awaitable[Iterable[ObjectNode]]]
) -> list[ObjectNode]:
    """Return an object, those that are next to it, and theirs, the nearest first."""
    found = {start.key: start}
    pending = deque([start])
    while pending:
        for node in sorted(await next_to(pending.popleft()), key=str):
            if node.key not in found:
                found[node.key] = node
                pending.append(node)
    return list(found.values())


class OwnershipSnapshot:
    """Some of a cluster's objects, with their owners.

    Add objects with `read_object`, `list_objects` and `list_contents`. Then call `resolve_owners`, before
    asking it anything.
    """

    def __init__(self, connections: Connections, address: ClusterAddress, kinds: ServedKinds) -> None:
        self.location = address.location
        self.kinds = kinds
        self.graph = OwnerGraph()
        # For each object, one link for each of its owner references.
        self.links: dict[ObjectKey, list[OwnerLink]] = {}
        # What could not be listed.
        self.gaps: dict[str, ListGap] = {}
        # For each container that `list_contents` was given, what it holds.
        self.contents: dict[ObjectKey, Contents] = {}
        self._connections = connections
        self._api = ClusterApi(address.client)
        self._listed_namespaces: set[str] = set()
        # The version in which each object was read.
        self._resources: dict[ObjectKey, Resource] = {}
        self._owner_reads: dict[OwnerAddress, tuple[OwnerLookup, ObjectNode | None]] = {}

    @staticmethod
    async def of(connections: Connections, cluster: str, scope: Scope) -> "OwnershipSnapshot":
        """Find a cluster by its id or path, discover its kinds, and return an empty snapshot of it."""
        address = await locate(connections, cluster)
        return OwnershipSnapshot(connections, address, await discover_kinds(address.client, scope))

    async def enter(self, workspace: ObjectNode) -> "tuple[OwnershipSnapshot, ObjectNode] | None":
        """Return a snapshot of the cluster that a Workspace holds, with its LogicalCluster. Failure is a gap."""
        try:
            inside = await self.of(self._connections, self.contents[workspace.key].cluster, self.kinds.scope)
            return inside, await inside.read_object(f"{LOGICAL_CLUSTERS}/cluster", "")
        except KforkError as error:
            self.gaps[str(workspace)] = ListGap(messages.WORKSPACE_UNREAD(cause=error.cause), status_of(error))
            return None

    async def read_object(self, kind_and_name: str, namespace: str) -> ObjectNode:
        """Add the object KIND/NAME and return it. KIND is as for kubectl. Raise an error if there is no such object."""
        kind, name = split_object_name(kind_and_name)
        resource = self.kinds.resource_called(kind)
        node = await self._api.read(resource, namespace, name, ResourceCollection.of(resource))
        if node is None and resource.namespaced:
            raise messages.OBJECT_NOT_IN_NAMESPACE(kind=resource.kind, name=name, namespace=namespace)
        if node is None:
            raise messages.OBJECT_NOT_FOUND(kind=resource.kind, name=name)
        self._add(resource, node)
        return node

    async def list_objects(self, namespace: str) -> None:
        """Add every object of one namespace or, if that is empty, of the whole cluster, unless they are here."""
        if namespace in self._listed_namespaces or self._has_everything:
            return
        self._listed_namespaces.add(namespace)
        live = await list_every_kind(self._api, self.kinds, namespace, is_wanted=lambda _: True)
        if namespace and not live.objects and not live.gaps and self.graph.is_empty():
            # A mistyped namespace lists as empty, so make sure that it exists.
            await self.read_object(f"namespace/{namespace}", "")
        self._add_list(live)

    async def list_contents(self, container: ObjectNode) -> list[ObjectNode]:
        """Add what a container holds in this cluster, and return it."""
        contents = await read_contents(self._api, self._resources[container.key], container)
        self.contents[container.key] = contents
        if contents.resources:
            self._add_list(await list_contents(self._api, self.kinds, contents))
        elif contents.namespace or contents.is_whole_cluster:
            await self.list_objects(contents.namespace)
        return sorted(contents.select(self.graph), key=str)

    @property
    def _has_everything(self) -> bool:
        # A user who may not list across namespaces may still list in one.
        return "" in self._listed_namespaces and not self.gaps

    async def resolve_owners(self) -> None:
        """Fill in `links`. Owners that are missing are read and added, and so are theirs, up to the top."""
        while unlinked := [node for node in self.graph if node.key not in self.links]:
            located = (
                self.kinds.locate_owner(reference, node.namespace)
                for node in unlinked
                for reference in node.owners
                if not self.graph.find_owner(reference, node.namespace)
            )
            addresses = {address for address in located if isinstance(address, OwnerAddress)}
            await for_each(addresses - self._owner_reads.keys(), self._read_owner)
            for node in unlinked:
                self.links[node.key] = [self._link(node, reference) for reference in node.owners]

    def digraph(self) -> "networkx.DiGraph[ObjectKey]":
        """Return a graph with an edge from each owner to each dependent. An owner that was not found is not in it."""
        graph: networkx.DiGraph[ObjectKey] = networkx.DiGraph()
        graph.add_nodes_from(self.links)
        graph.add_edges_from((link.owner.key, key) for key, links in self.links.items() for link in links if link.owner)
        return graph

    def sorted_nodes(self, keys: Iterable[ObjectKey]) -> list[ObjectNode]:
        """Return the objects with these keys, sorted by resource, namespace and name."""
        return sorted(filter(None, map(self.graph.get, keys)), key=str)

    def inspected(self, node: ObjectNode) -> InspectedObject:
        """Return an object and its owners in the form that results hold."""
        resource = self._resources[node.key]
        return InspectedObject(
            key=node.key,
            api_version=resource.api_version,
            kind=resource.kind,
            namespace=node.namespace,
            name=node.name,
            uid=node.uid,
            terminating=node.terminating,
            finalizers=node.finalizers,
            owners=tuple(map(_inspected_owner, self.links[node.key])),
            location=self.location,
        )

    def findings(self) -> list[Finding]:
        """Return an error for each kind that could not be listed."""
        findings: list[Finding] = []
        for name in sorted(self.gaps):
            gap = self.gaps[name]
            note = messages.DEPENDENTS_MAY_BE_MISSING(why=gap.why)
            findings.append(make_finding("unreadable", "error", self.location, name, note, status=gap.status))
        return findings

    def scope_warnings(self) -> list[Finding]:
        """Return a warning for each flag that keeps kinds out of the lists."""
        scope = self.kinds.scope
        flags = [flag for flag, names in (("--ignore", scope.ignore), ("--only", scope.only)) if names]
        return [make_finding("scope-limited", "warning", self.location, flag, messages.NOT_LISTED()) for flag in flags]

    def _add_list(self, live: LiveList) -> None:
        self.gaps |= live.gaps
        for resource, node in live.objects:
            # The first version stays, so that all that is said of an object fits together.
            if not self.graph.get(node.key):
                self._add(resource, node)

    def _add(self, resource: Resource, node: ObjectNode) -> None:
        self.graph.put(node)
        self._resources[node.key] = resource

    async def _read_owner(self, address: OwnerAddress) -> None:
        lookup, owner = await read_owner(self._api, address)
        self._owner_reads[address] = (lookup, owner)
        if owner:
            self._add(address.resource, owner)

    def _link(self, node: ObjectNode, reference: OwnerReference) -> OwnerLink:
        """Return the link for one reference, whose owner is in the graph, has been read, or cannot be."""
        if owner := self.graph.find_owner(reference, node.namespace):
            return OwnerLink(reference, owner_found(owner), owner)
        located = self.kinds.locate_owner(reference, node.namespace)
        if isinstance(located, OwnerAddress):
            return OwnerLink(reference, *self._owner_reads[located])
        return OwnerLink(reference, located, None)


def _inspected_owner(link: OwnerLink) -> InspectedOwner:
    reference = link.reference
    return InspectedOwner(
        api_version=reference.api_version,
        kind=reference.kind,
        name=reference.name,
        uid=reference.uid,
        blocking=bool(reference.block_owner_deletion),
        state=link.lookup.state,
        why=link.lookup.why,
        key=link.owner.key if link.owner else None,
    )
