"""A live picture of who owns whom in one cluster, for `gc graph` and `gc explain`. It changes nothing."""

from collections.abc import Iterable
from typing import NamedTuple

import networkx

from ..core.errors import KforkError
from ..core.findings import Finding
from ..kube.concurrency import for_each
from ..kube.discovery import Resource
from ..kube.metadata import OwnerReference
from .api import Api
from .graph import Graph
from .journal import finding
from .kinds import Kinds
from .model import Answer, Collection, Key, Node, Owner
from .owners import answer_of, read_owner
from .survey import survey


class Link(NamedTuple):
    """One owner reference, and what it leads to."""

    reference: OwnerReference
    answer: Answer
    owner: Node | None


class Ownership:
    def __init__(self, cluster: str, api: Api, kinds: Kinds) -> None:
        self.cluster, self.kinds, self._api = cluster, kinds, api
        self.graph = Graph()
        self.links: dict[Key, list[Link]] = {}
        self.resources: dict[Key, Resource] = {}
        self.gaps: dict[str, str] = {}
        self._read: dict[Owner, tuple[Answer, Node | None]] = {}

    async def find(self, name: str, namespace: str) -> Node:
        """Reads KIND/NAME, where KIND is as for kubectl."""
        kind, _, name = name.partition("/")
        if not kind or not name:
            raise KforkError(f"`{kind}` does not name an object", "Give KIND/NAME, such as deployment/web.")
        resource = self._resource_called(kind)
        node = await self._api.read(resource, namespace, name, Collection.of(resource))
        if node is None:
            place = f" in the namespace {namespace}" if resource.namespaced else ""
            raise KforkError(f"there is no {resource.kind} {name}{place}", "Check the name, --namespace and --cluster.")
        self._add(resource, node)
        return node

    def _resource_called(self, text: str) -> Resource:
        matches: dict[str, Resource] = {}
        for resource in self.kinds.resources:
            if resource.is_called(text):
                matches.setdefault(resource.name, resource)
        if not matches:
            failed = f"; the discovery of {', '.join(self.kinds.failures)} fails" if self.kinds.failures else ""
            raise KforkError(f"this cluster serves no `{text}`{failed}", "See `kubectl api-resources`.")
        first, *others = matches.values()
        if others and first.group:
            raise KforkError(f"`{text}` can mean {' or '.join(matches)}", "Give one of those in full.")
        return first

    def _add(self, resource: Resource, node: Node) -> None:
        self.graph.put(node)
        self.resources[node.key] = resource

    async def list_all(self, namespace: str) -> None:
        live = await survey(self._api, self.kinds, namespace, lambda _: True)
        if namespace and not live.found and not live.gaps:
            await self.find(f"namespace/{namespace}", "")
        self.gaps = live.gaps
        for resource, node in live.found:
            self._add(resource, node)

    async def follow_owners(self) -> None:
        """Resolves every reference, and reads the owners that are not known yet, up to the top."""
        while unlinked := [node for node in self.graph if node.key not in self.links]:
            places = (
                self.kinds.locate(reference, node)
                for node in unlinked
                for reference in node.owners
                if not self.graph.owner(reference, node.namespace)
            )
            await for_each(
                {place for place in places if isinstance(place, Owner)} - self._read.keys(), self._read_owner
            )
            for node in unlinked:
                self.links[node.key] = [self._link(node, reference) for reference in node.owners]

    async def _read_owner(self, owner: Owner) -> None:
        self._read[owner] = _, node = await read_owner(self._api, owner)
        if node:
            self._add(owner.resource, node)

    def _link(self, node: Node, reference: OwnerReference) -> Link:
        if owner := self.graph.owner(reference, node.namespace):
            return Link(reference, answer_of(owner), owner)
        place = self.kinds.locate(reference, node)
        return Link(reference, *self._read[place]) if isinstance(place, Owner) else Link(reference, place, None)

    def digraph(self) -> "networkx.DiGraph[Key]":
        """Edges go from owners to their dependents. An owner that was not found is not in it."""
        graph: networkx.DiGraph[Key] = networkx.DiGraph()
        graph.add_nodes_from(self.links)
        graph.add_edges_from((link.owner.key, key) for key, links in self.links.items() for link in links if link.owner)
        return graph

    def nodes(self, keys: Iterable[Key]) -> list[Node]:
        return sorted(filter(None, map(self.graph.get, keys)), key=str)

    def related(self, node: Node | None) -> list[Node]:
        """An object with all above and below it. With none, every object that owns or is owned."""
        graph = self.digraph()
        if node is None:
            return self.nodes(key for key, links in self.links.items() if links or graph.out_degree(key))
        return self.nodes({*networkx.bfs_tree(graph, node.key), *networkx.bfs_tree(graph, node.key, reverse=True)})

    def findings(self) -> list[Finding]:
        return [
            finding("unreadable", "error", self.cluster, name, f"Dependents may be missing: {cause}")
            for name, cause in sorted(self.gaps.items())
        ]
