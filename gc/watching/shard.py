"""Watching all the logical clusters of a kcp shard, through one wildcard watch for each resource.

A wildcard request for metadata serves every tenant's objects of a group and plural, whatever their version. A
cluster's own kinds are discovered when there is work in it, and forgotten when it is idle. A cluster that the wildcard
leaves out is served apart, with watches of its own.
"""

import asyncio
from collections.abc import Iterable
from http import HTTPStatus

from ...kube.client import Client
from ...kube.resources import Resource
from ..model.kinds import ServedKinds
from ..model.location import Location
from ..model.objects import ObjectNode, ResourceCollection, may_be_custom
from ..model.resource_names import API_BINDINGS, API_SERVICES, CRDS, LOGICAL_CLUSTERS, NAMESPACE_RESOURCE, NAMESPACES
from ..reconcile.cluster_state import ClusterState, SharedServices
from ..reconcile.jobs import Resync
from ..server.api import ClusterApi
from ..server.decoding import ServerObject
from . import messages
from .single_cluster import SingleClusterSource
from .source import SourceRole, WatchSource
from .watch import ResourceWatch
from .watch_set import STALL_TIMEOUT_SECONDS
from .wildcard_gaps import BOUND_CRDS_CLUSTER, WHOLE_OBJECT_TYPES, WildcardCoverage, read_wildcard_kind

# The logical cluster that every shard has, and that no tenant can change.
ADMIN_CLUSTER = "system:admin"
# Each cluster that is served apart keeps some forty connections open.
_MAX_SERVED_APART = 100


class ShardSource(WatchSource):
    """A source whose wildcard watches feed every logical cluster of one shard."""

    def __init__(self, name: str, shard: Client, services: SharedServices, running_sources: set[WatchSource]) -> None:
        super().__init__(Location.of_shard(name), shard.cluster("*"), services, running_sources)
        # The cluster whose discovery stands for the built-in kinds of all.
        self._sample: ClusterState | None = None
        self._coverage = WildcardCoverage()
        # By cluster, the task of the source that serves it apart.
        self._served_apart: dict[str, asyncio.Task[None]] = {}

    # Start-up and resyncs

    async def _first_sync(self) -> None:
        # These are watched before anything is discovered, to learn which clusters there are.
        self.watches.start(NAMESPACE_RESOURCE)
        await self.watches.wait_until_settled([NAMESPACES])
        # Each round can list CRDs that call for the discovery of more clusters.
        tried: set[ClusterState] = set()
        while True:
            untried = [cluster for cluster in self._choose_clusters_to_discover() if cluster not in tried]
            if untried:
                tried.update(untried)
                await self._resync_and_wait(untried)
            elif self._awaits_first_resync():
                await self.services.activity.wait()
            else:
                break
        self._serve_apart_where_needed(self.clusters.values())

    async def _resync_and_wait(self, clusters: list[ClusterState]) -> None:
        """Resync some clusters, and wait for that. A discovery that hangs is not waited for, but a list is."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + STALL_TIMEOUT_SECONDS
        for cluster in clusters:
            cluster.enqueue(Resync())
        while loop.time() < deadline and any(cluster.is_due(Resync()) for cluster in clusters):
            await self.services.activity.wait(deadline)
        while any(cluster.lock.has_writer for cluster in clusters):
            await self.services.activity.wait()

    def _awaits_first_resync(self) -> bool:
        """Return whether nothing but namespaces is watched yet, or the sample's kinds are still being listed."""
        return len(self.watches.by_name) == 1 or (self._sample is not None and self._sample.lock.has_writer)

    def _choose_clusters_to_discover(self) -> list[ClusterState]:
        """Choose the sample anew, and return it with one cluster for each CRD that is not watched.

        Their discoveries together show all that should be watched.
        """
        healthy = [cluster for cluster in self.clusters.values() if not (cluster.discovery_failed or cluster.is_closed)]
        admin = self.clusters.get(ADMIN_CLUSTER)
        self._sample = admin if admin in healthy else next(iter(healthy), None)
        by_crd: dict[str, ClusterState] = {}
        for cluster in healthy:
            for crd in cluster.graph.of_resource(CRDS):
                if not self._is_watched(crd):
                    by_crd.setdefault(crd.name, cluster)
        chosen = [self._sample, *by_crd.values()] if self._sample else []
        return list(dict.fromkeys(chosen))

    def _is_watched(self, definer: ObjectNode) -> bool:
        """Return whether each resource of a CRD or an APIBinding has a watch that the server knows."""
        if definer.collection.name == API_BINDINGS:
            names = definer.bound_resources
        else:
            names = (definer.defines.resource if definer.defines else definer.name,)
        watches = (self.watches.by_name.get(name) for name in names)
        return all(watch and watch.status != HTTPStatus.NOT_FOUND for watch in watches)

    def _queue_resyncs(self) -> None:
        for cluster in self._choose_clusters_to_discover():
            cluster.enqueue(Resync())
        for cluster in list(self.clusters.values()):
            was_used = cluster.apis.expire_if_unused()
            if was_used:
                cluster.enqueue(Resync())
            if cluster.graph.is_empty():
                self._remove_cluster(cluster)

    async def _check_server(self, client: Client) -> None:
        await ClusterApi(client).first_object(NAMESPACE_RESOURCE, "")

    def _must_change_version(self, watch: ResourceWatch) -> bool:
        # Tenants prefer different versions, and any version that is served shows the objects of all.
        return watch.status == HTTPStatus.NOT_FOUND

    def _adopt_kinds(self, cluster: ClusterState, kinds: ServedKinds) -> None:
        # An idle cluster is discovered only to start watches, and its kinds would take up memory.
        if cluster.apis.kinds is not None or cluster.has_deferred_jobs:
            cluster.apis.keep(kinds)
        if cluster is self._sample:
            for name, watch in list(self.watches.by_name.items()):
                if watch.status == HTTPStatus.NOT_FOUND and name not in kinds.collected:
                    self._drop_resource(name)

    def _drop_resource(self, name: str) -> None:
        super()._drop_resource(name)
        self._coverage.forget(name)

    # Clusters

    def cluster_name_of(self, obj: ServerObject) -> str:
        """Return the logical cluster that kcp's annotation names."""
        return obj.cluster

    def _get_or_add_cluster(self, name: str) -> ClusterState | None:
        # Nothing can safely be done with an object whose cluster is not known.
        if name in ("", "*"):
            return None
        cluster = self.clusters.get(name)
        if cluster is None:
            location = Location(name, id=name, shard=self.location.shard)
            cluster = ClusterState(location, self.client.cluster(name), self.services, self)
            self.clusters[name] = cluster
            if self.has_started:
                cluster.activate()
            self.services.activity.notify()
        return cluster

    def _remove_cluster(self, cluster: ClusterState) -> None:
        """Close a cluster that was deleted or is empty, and drop it from memory."""
        cluster.close()
        self.clusters.pop(cluster.name, None)
        if task := self._served_apart.pop(cluster.name, None):
            task.cancel()
        if cluster is self._sample:
            self._sample = None

    def _serve_apart_where_needed(self, clusters: Iterable[ClusterState]) -> None:
        """Give watches of its own to each of these clusters that has a resource which the wildcard may not show."""
        crd_cluster = self.clusters.get(BOUND_CRDS_CLUSTER)
        bound_crds = {crd.name: crd for crd in crd_cluster.graph.of_resource(CRDS)} if crd_cluster else {}
        for cluster in clusters:
            resource = None if cluster.is_closed else self._coverage.find_gap(cluster.graph, bound_crds)
            if resource is None:
                continue
            if len(self._served_apart) >= _MAX_SERVED_APART:
                cluster.report_problem(resource, "kind-unwatched", "error", messages.TOO_MANY_SERVED_APART())
                continue
            self._serve_apart(cluster)
            self.services.journal.log_note("served-apart", cluster.location, resource, messages.SERVED_APART())

    def _serve_apart(self, cluster: ClusterState) -> None:
        """Hand a cluster over to a source of its own. Its closed state stays here, where its deletion will be seen."""
        cluster.close()
        running = self._running_sources
        source = SingleClusterSource(cluster.location, cluster.api.client, self.services, running, SourceRole.APART)
        task = self.watches.tasks.create_task(source.run())
        self._served_apart[cluster.name] = task
        # It counts as running before its task starts. Otherwise a sweep could end in between, and miss the cluster.
        running.add(source)
        task.add_done_callback(lambda _: running.discard(source))

    # Watch events

    async def prepare(self, resource: Resource) -> type[ServerObject]:
        """Return the type to decode a resource's objects as, and learn which kind the wildcard serves it as."""
        if resource.name in WHOLE_OBJECT_TYPES:
            return WHOLE_OBJECT_TYPES[resource.name]
        kind = await read_wildcard_kind(self.client, resource) if may_be_custom(resource.group) else None
        if self._coverage.learn_kind(resource.name, kind):
            self._serve_apart_where_needed(self.clusters.values())
        return ServerObject

    def on_list_end(self, collection: ResourceCollection, listed: set[tuple[str, str]]) -> None:
        """Remove the objects that a whole list lacks, and learn which scope the wildcard serves the resource in."""
        super().on_list_end(collection, listed)
        crd_watch = self.watches.by_name.get(CRDS)
        if self._coverage.learn_listed(collection.name, knows_all_crds=crd_watch is not None and crd_watch.has_listed):
            self._serve_apart_where_needed(self.clusters.values())

    def _remove_object(self, cluster: ClusterState, node: ObjectNode) -> None:
        super()._remove_object(cluster, node)
        was_deleted = node.collection.name == LOGICAL_CLUSTERS and not cluster.graph.of_resource(LOGICAL_CLUSTERS)
        if was_deleted or cluster.graph.is_empty():
            self._remove_cluster(cluster)

    def _on_api_change(self, cluster: ClusterState, changed: ObjectNode) -> None:
        """Look for new gaps in the wildcard, and queue a resync if the cluster needs one.

        A cluster without kinds discovers them before it acts anyway, so it needs a resync only to start a watch.
        """
        resource = changed.collection.name
        if resource in (CRDS, API_BINDINGS):
            affects_all = self._coverage.learn_crd(changed) or (self.has_started and cluster.name == BOUND_CRDS_CLUSTER)
            self._serve_apart_where_needed(self.clusters.values() if affects_all else [cluster])
        may_add_watch = not self._is_watched(changed) if resource in (CRDS, API_BINDINGS) else resource == API_SERVICES
        if cluster.apis.kinds is not None or cluster.is_due(Resync()) or (self.has_started and may_add_watch):
            super()._on_api_change(cluster, changed)
        else:
            cluster.retry_failed_jobs()
