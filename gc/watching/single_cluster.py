"""Watching one logical cluster, or plain Kubernetes, with watches of its own."""

from collections.abc import Callable
from http import HTTPStatus

from ...kube.client import Client
from ..model.kinds import ServedKinds
from ..model.location import Location
from ..model.objects import ObjectNode, ResourceCollection, may_be_custom
from ..model.resource_names import API_BINDINGS, LOGICAL_CLUSTERS, WORKSPACES
from ..reconcile.cluster_state import ClusterState, SharedServices
from ..reconcile.jobs import Resync
from ..server.api import ClusterApi
from ..server.decoding import ServerObject
from .scope_checks import ScopeChecks
from .source import SourceRole, WatchSource
from .watch import ResourceWatch

_NOT_SERVED = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED)


class SingleClusterSource(WatchSource):
    """A source with one cluster, whose discovery alone says what to watch."""

    def __init__(
        self,
        location: Location,
        client: Client,
        services: SharedServices,
        running_sources: set[WatchSource],
        role: SourceRole,
        on_workspace_change: Callable[[], None] = lambda: None,
    ) -> None:
        """`on_workspace_change` is called when its name may lead elsewhere, or a workspace below it changes."""
        super().__init__(location, client, services, running_sources, role)
        self.cluster = ClusterState(location, client, services, self)
        self.clusters[location.name] = self.cluster
        # Whether the cluster's name has been seen to lead to another logical cluster than the one that is watched.
        self.is_replaced = False
        self._on_workspace_change = on_workspace_change
        self._checks = ScopeChecks(self.cluster, self.watches, is_named=role is SourceRole.NAMED)

    async def _first_sync(self) -> None:
        cluster = self.cluster
        cluster.enqueue(Resync())
        while cluster.apis.kinds is None or cluster.lock.has_writer:
            await self.services.activity.wait()
        await self._checks.run(cluster.api.client)

    def _queue_resyncs(self) -> None:
        self.cluster.enqueue(Resync())

    def _on_availability_change(self) -> None:
        super()._on_availability_change()
        self._on_workspace_change()

    async def _check_server(self, client: Client) -> None:
        """List one object. In kcp it names its logical cluster, even to a user who may not read the LogicalCluster."""
        cluster = self.cluster
        working = [watch for watch in self.watches.by_name.values() if watch.has_listed and not watch.error]
        # A custom kind can hang by itself, and an empty one names no cluster.
        working.sort(
            key=lambda watch: (may_be_custom(watch.resource.group), not cluster.graph.has_any(watch.resource.name))
        )
        for watch in working if self.location.name else working[:1]:
            if found := await ClusterApi(client).first_object(watch.resource, self.services.settings.scope.namespace):
                if found.cluster != cluster.location.id:
                    self.is_replaced = True
                    self._on_workspace_change()
                break
        await self._checks.run(client)

    def cluster_name_of(self, obj: ServerObject) -> str:
        """Return the name of the one cluster."""
        return self.cluster.name

    def on_object(self, collection: ResourceCollection, obj: ServerObject) -> None:
        """Put an object in the graph, and learn from it which logical cluster this is."""
        cluster = self.cluster
        if not cluster.location.id and obj.cluster:
            cluster.location = cluster.location._replace(id=obj.cluster)
        super().on_object(collection, obj)
        if self.has_started and collection.name in (LOGICAL_CLUSTERS, WORKSPACES):
            self._on_workspace_change()

    def _get_or_add_cluster(self, name: str) -> ClusterState:
        return self.cluster

    def _must_change_version(self, watch: ResourceWatch) -> bool:
        return True

    def _adopt_kinds(self, cluster: ClusterState, kinds: ServedKinds) -> None:
        cluster.apis.keep(kinds)
        # Discovery can be partial without saying so. A watch ends only once the server refuses it too.
        for name in sorted(self.watches.by_name.keys() - kinds.collected.keys()):
            watch = self.watches.by_name[name]
            if watch.status in _NOT_SERVED:
                self._drop_resource(name)
            else:
                watch.relist_soon()

    def _remove_object(self, cluster: ClusterState, node: ObjectNode) -> None:
        super()._remove_object(cluster, node)
        if node.collection.name in (LOGICAL_CLUSTERS, WORKSPACES):
            self._on_workspace_change()
        # Another binding can bring the same resource from other storage, which an open watch would never show.
        if node.collection.name == API_BINDINGS:
            for watch in self.watches.by_name.values():
                if may_be_custom(watch.resource.group):
                    watch.relist_soon()
