"""Watching one logical cluster, or plain Kubernetes, with watches of its own."""

from http import HTTPStatus

from ...kube.client import Client
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode, may_be_custom
from ..model.resource_names import API_BINDINGS
from ..reconcile.cluster_state import ClusterState, SharedServices
from ..reconcile.jobs import Resync
from ..server.decoding import ServerObject
from . import messages
from .source import WatchSource
from .watch import ResourceWatch

_NOT_SERVED = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)


class SingleClusterSource(WatchSource):
    """A source with one cluster, whose discovery alone says what to watch."""

    def __init__(
        self,
        name: str,
        client: Client,
        services: SharedServices,
        running_sources: set[WatchSource],
        *,
        is_target: bool = True,
    ) -> None:
        super().__init__(name, client, services, running_sources, is_target=is_target)
        self._cluster = ClusterState(name, client, services, self)
        self.clusters[name] = self._cluster

    async def _first_sync(self) -> None:
        cluster = self._cluster
        cluster.enqueue(Resync())
        while cluster.kinds is None or cluster.lock.has_writer:
            await self.services.activity.wait()
        # To an administrator, kcp shows any name as an empty cluster.
        if cluster.graph.is_empty() and not self.watches.has_failing_watch:
            cluster.report_problem(self.client.server, "cluster-empty", "error", messages.CLUSTER_EMPTY())

    def _queue_resyncs(self) -> None:
        if not self._cluster.graph.is_empty():
            self._cluster.withdraw_problem(self.client.server)
        self._cluster.enqueue(Resync())

    def cluster_name_of(self, obj: ServerObject) -> str:
        """Return the name of the one cluster."""
        return self.name

    def _get_or_add_cluster(self, name: str) -> ClusterState:
        return self._cluster

    def _must_change_version(self, watch: ResourceWatch) -> bool:
        return True

    def _adopt_kinds(self, cluster: ClusterState, kinds: ServedKinds) -> None:
        cluster.set_kinds(kinds)
        # Discovery can be partial without saying so. A watch ends only once the server refuses it too.
        for name in sorted(self.watches.by_name.keys() - kinds.collected.keys()):
            watch = self.watches.by_name[name]
            if watch.status in _NOT_SERVED:
                self._drop_resource(name)
            else:
                watch.relist_soon()

    def _remove_object(self, cluster: ClusterState, node: ObjectNode) -> None:
        super()._remove_object(cluster, node)
        # Another binding can bring the same resource from other storage, which an open watch would never show.
        if node.collection.name == API_BINDINGS:
            for watch in self.watches.by_name.values():
                if may_be_custom(watch.resource.group):
                    watch.relist_soon()
