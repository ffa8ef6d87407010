"""One logical cluster, or plain Kubernetes, with watches of its own."""

import asyncio

from ..kube.client import Client
from .cluster import Cluster, Services
from .jobs import Resync
from .kinds import API_BINDINGS, Kinds
from .model import Item, Node, is_custom
from .source import POLL_SECONDS, Source
from .watch import Watch


class SingleSource(Source):
    def __init__(self, name: str, client: Client, services: Services, *, is_target: bool = True) -> None:
        super().__init__(name, client, services, is_target=is_target)
        self._cluster = self.clusters[name] = Cluster(name, client, services, self)

    async def _first_sync(self) -> None:
        cluster = self._cluster
        cluster.add(Resync())
        while cluster.kinds is None or cluster.lock.held:
            await asyncio.sleep(POLL_SECONDS)
        # kcp shows an administrator any name as an empty cluster.
        if not len(cluster.graph) and not self.watches.problems:
            cluster.report(self.client.server, "cluster-empty", "error", "It holds no object at all. Check its name.")

    def _resync_all(self) -> None:
        if len(self._cluster.graph):
            self._cluster.troubles.pop(self.client.server, None)
        self._cluster.add(Resync())

    def name_of(self, item: Item) -> str:
        return self.name

    def _cluster_named(self, name: str) -> Cluster:
        return self._cluster

    def _must_move(self, watch: Watch) -> bool:
        return True

    def _adopt(self, cluster: Cluster, kinds: Kinds) -> None:
        cluster.kinds = kinds
        # Discovery can be partial without saying so. A watch ends only once the server refuses it too.
        for name in sorted(self.watches.by_name.keys() - kinds.collected.keys()):
            if self.watches.by_name[name].status in (403, 404, 405):
                self._drop(name)
            else:
                self.watches.by_name[name].recheck()

    def _deleted(self, cluster: Cluster, node: Node) -> None:
        super()._deleted(cluster, node)
        # Another binding can bring the same resource from other storage, which an open watch would never show.
        if node.collection.name == API_BINDINGS:
            for watch in self.watches.by_name.values():
                if is_custom(watch.resource.group):
                    watch.recheck()
