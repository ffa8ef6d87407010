"""All logical clusters of a kcp shard, behind one wildcard watch for each resource.

A wildcard request for metadata serves every tenant's objects of a group and plural, whatever their version.
What those are in one cluster is discovered when there is work in it, and forgotten when it is idle. A cluster that
the wildcard leaves out is served apart, with watches of its own.
"""

import asyncio
from collections.abc import Iterable

from ..kube.client import Client
from ..kube.discovery import Resource
from .cluster import Cluster, Services
from .definitions import CRDS
from .jobs import Resync
from .kinds import API_BINDINGS, LOGICAL_CLUSTERS, Kinds
from .model import Collection, Item, Node, is_custom
from .single import SingleSource
from .source import POLL_SECONDS, Source
from .watch import Watch
from .watchset import STALLED_SECONDS
from .wildcard import BOUND_CRDS, WHOLE_OBJECTS, Coverage, served_kind

# The cluster that every shard has, and that no tenant can change.
HOME = "system:admin"
# Watched before anything is discovered, to learn which clusters there are.
NAMESPACES = Resource("v1", "Namespace", "namespaces", False, frozenset())
# Each keeps some forty connections open.
_MAX_APART = 100


class ShardSource(Source):
    def __init__(self, name: str, shard: Client, services: Services) -> None:
        super().__init__(name, shard.cluster("*"), services)
        self._sample: Cluster | None = None
        self._coverage = Coverage()
        self._apart: dict[str, asyncio.Task[None]] = {}

    async def prepare(self, resource: Resource) -> type[Item]:
        if resource.name in WHOLE_OBJECTS:
            return WHOLE_OBJECTS[resource.name]
        kind = await served_kind(self.client, resource) if is_custom(resource.group) else None
        if self._coverage.learn_kind(resource.name, kind):
            self._serve_apart_if_left_out(self.clusters.values())
        return Item

    def keep_only(self, collection: Collection, listed: set[tuple[str, str]]) -> None:
        super().keep_only(collection, listed)
        crds = self.watches.by_name.get(CRDS)
        if self._coverage.learn_listed(collection.name, knows_all_crds=bool(crds and crds.lists)):
            self._serve_apart_if_left_out(self.clusters.values())

    def _serve_apart_if_left_out(self, clusters: Iterable[Cluster]) -> None:
        bound = (
            {crd.name: crd for crd in self.clusters[BOUND_CRDS].graph.of(CRDS)} if BOUND_CRDS in self.clusters else {}
        )
        for cluster in clusters:
            if cluster.closed or not (name := next(self._coverage.left_out(cluster.graph, bound), None)):
                continue
            why = "Another tenant gave it another kind or scope, so kcp's wildcard watch may miss this one's events."
            if len(self._apart) >= _MAX_APART:
                cluster.report(name, "kind-unwatched", "error", f"{why} Serve this cluster with --cluster.")
                continue
            # It stays in `clusters`, where its deletion will be seen.
            cluster.close()
            apart = SingleSource(cluster.name, cluster.api.client, self.services, is_target=False)
            self._apart[cluster.name] = self.watches.tasks.create_task(apart.run())
            self.services.journal.note(
                "served-apart", cluster.name, name, f"{why} The cluster gets watches of its own."
            )

    def _drop(self, name: str) -> None:
        super()._drop(name)
        self._coverage.forget(name)

    async def _first_sync(self) -> None:
        self.watches.start(NAMESPACES)
        await self.watches.settle([NAMESPACES.name])
        tried: set[Cluster] = set()
        while (untried := [c for c in self._to_discover() if c not in tried]) or self._is_blank():
            tried.update(untried)
            for cluster in untried:
                cluster.add(Resync())
            deadline = self._loop.time() + STALLED_SECONDS
            await asyncio.sleep(POLL_SECONDS)
            while any(c.lock.held or (self._loop.time() < deadline and self._is_resyncing(c)) for c in untried):
                await asyncio.sleep(POLL_SECONDS)

        self._serve_apart_if_left_out(self.clusters.values())

    def _is_blank(self) -> bool:
        """Whether no discovery has come to an end yet."""
        return len(self.watches.by_name) == 1 or bool(self._sample and self._sample.lock.held)

    def _is_resyncing(self, cluster: Cluster) -> bool:
        return self.services.queue.is_due(cluster, Resync())

    def _to_discover(self) -> list[Cluster]:
        """A few clusters whose discoveries together show all that should be watched."""
        sound = [cluster for cluster in self.clusters.values() if not cluster.is_undiscoverable and not cluster.closed]
        home = self.clusters.get(HOME)
        self._sample = home if home in sound else next(iter(sound), None)
        by_crd: dict[str, Cluster] = {}
        for cluster in sound:
            for crd in cluster.graph.of(CRDS):
                if not self._is_watched(crd):
                    by_crd.setdefault(crd.name, cluster)
        return list(dict.fromkeys(filter(None, (self._sample, *by_crd.values()))))

    def _is_watched(self, crd: Node) -> bool:
        watch = self.watches.by_name.get(crd.defines[0] if crd.defines else crd.name)
        return watch is not None and watch.status != 404

    def _resync_all(self) -> None:
        for cluster in self._to_discover():
            cluster.add(Resync())
        for cluster in list(self.clusters.values()):
            if cluster.used:
                cluster.add(Resync())
            else:
                cluster.kinds = None
            cluster.used = False
            self._close_if_empty(cluster)

    def name_of(self, item: Item) -> str:
        return item.cluster

    def _cluster_named(self, name: str) -> Cluster | None:
        # With no cluster to its name, nothing can safely be done with an object.
        if name in ("", "*"):
            return None
        if (cluster := self.clusters.get(name)) is None:
            cluster = self.clusters[name] = Cluster(name, self.client.cluster(name), self.services, self)
            cluster.active = self.started
        return cluster

    def _must_move(self, watch: Watch) -> bool:
        return watch.status == 404

    def _adopt(self, cluster: Cluster, kinds: Kinds) -> None:
        if cluster.kinds is not None or cluster.parked:
            cluster.kinds = kinds
        if cluster is self._sample:
            for name, watch in list(self.watches.by_name.items()):
                if watch.status == 404 and name not in kinds.collected:
                    self._drop(name)

    def _deleted(self, cluster: Cluster, node: Node) -> None:
        super()._deleted(cluster, node)
        if node.collection.name == LOGICAL_CLUSTERS and not cluster.graph.of(LOGICAL_CLUSTERS):
            self._close(cluster)
        else:
            self._close_if_empty(cluster)

    def _close_if_empty(self, cluster: Cluster) -> None:
        if next(iter(cluster.graph), None) is None:
            self._close(cluster)

    def _close(self, cluster: Cluster) -> None:
        cluster.close()
        self.clusters.pop(cluster.name, None)
        if apart := self._apart.pop(cluster.name, None):
            apart.cancel()
        if cluster is self._sample:
            self._sample = None

    def _apis_changed(self, cluster: Cluster, by: Node) -> None:
        """A cluster without kinds discovers them before it acts, so it needs a resync only to start a watch."""
        name = by.collection.name
        if name in (CRDS, API_BINDINGS):
            affects_all = self._coverage.learn_crd(by) or (self.started and cluster.name == BOUND_CRDS)
            self._serve_apart_if_left_out(self.clusters.values() if affects_all else [cluster])
        may_add_watch = not self._is_watched(by) if name == CRDS else name != LOGICAL_CLUSTERS
        if cluster.kinds is not None or self._is_resyncing(cluster) or (self.started and may_add_watch):
            super()._apis_changed(cluster, by)
        else:
            self.services.queue.hurry(cluster)
