"""A set of watches and the clusters that they feed, kept in line with what is served by resyncs."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from http import HTTPStatus

from ...core.errors import KforkError
from ...core.findings import Finding
from ...kube.client import Client
from ...kube.resources import Resource
from ...kube.workqueue import JobResult, JobStatus
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode, ResourceCollection, kind_spellings
from ..model.resource_names import API_BINDINGS, API_SERVICES, CRDS, LOGICAL_CLUSTERS
from ..reconcile.cluster_state import ClusterState, SharedServices
from ..reconcile.jobs import Resync
from ..server.decoding import ServerObject
from ..server.discovery import discover_kinds
from . import messages
from .watch import ResourceWatch
from .watch_set import WatchSet

# An event of one of these resources may change what its cluster serves.
_API_DEFINING_RESOURCES = (CRDS, API_BINDINGS, LOGICAL_CLUSTERS, API_SERVICES)
# A resync waits this long after such an event, so that a burst of them costs one.
_RESYNC_DELAY_SECONDS = 0.1
# Discovery trails the event that announces a change, so it is read again this long after the event.
_FOLLOW_UP_SECONDS = (0.5, 2)


class WatchSource(ABC):
    """Runs the watches that go through one client, and gives their events to the right cluster.

    It is the `WatchHandler` of its watches, and the `Resyncer` of its clusters.
    """

    def __init__(
        self,
        name: str,
        client: Client,
        services: SharedServices,
        running_sources: "set[WatchSource]",
        *,
        is_target: bool = True,
    ) -> None:
        """The source is in `running_sources` while it runs."""
        self.name = name
        self.client = client
        self.services = services
        # Whether the settings ask for it. If not, a shard started it to serve one of its clusters apart.
        self.is_target = is_target
        self.clusters: dict[str, ClusterState] = {}
        self.watches = WatchSet(name, client, self, services, self._on_availability_change)
        # Whether the first lists are in, so that its clusters are active.
        self.has_started = False
        self._running_sources = running_sources
        self._unchecked_ignores = services.settings.ignore if is_target else ()

    # What a subclass decides

    @abstractmethod
    async def _first_sync(self) -> None:
        """Start the first watches, and return once all that is served has been listed or set aside."""

    @abstractmethod
    def _queue_resyncs(self) -> None:
        """Queue a resync for each cluster that is due one, at the end of a period or after a watch came or went."""

    @abstractmethod
    def cluster_name_of(self, obj: ServerObject) -> str:
        """Return the name of the cluster that an object is in."""

    @abstractmethod
    def _get_or_add_cluster(self, name: str) -> ClusterState | None:
        """Return the state of the named cluster, making it if it is new. None means to ignore its objects."""

    @abstractmethod
    def _must_change_version(self, watch: ResourceWatch) -> bool:
        """Return whether a watch must move, given that a cluster prefers another version of its resource."""

    @abstractmethod
    def _adopt_kinds(self, cluster: ClusterState, kinds: ServedKinds) -> None:
        """Give a cluster its fresh discovery, and stop the watches of the resources that this shows to be gone."""

    # Running

    async def run(self) -> None:
        """Watch and resync until cancelled, and then close the clusters."""
        async with self.watches.tasks:
            try:
                self._running_sources.add(self)
                await self._first_sync()
                self._start_collecting()
                while True:
                    await asyncio.sleep(self.services.settings.resync_period)
                    self._end_resync_period()
            finally:
                self._running_sources.remove(self)
                self._for_each_cluster(ClusterState.close)
                for watch in self.watches.by_name.values():
                    watch.stop()
                self.services.activity.notify()

    def object_count(self) -> int:
        """Return the number of objects in all its clusters' graphs."""
        return sum(len(cluster.graph) for cluster in self.clusters.values())

    def problems(self) -> Iterator[Finding]:
        """Yield the current problems of its watches and its clusters."""
        yield from self.watches.problems()
        for cluster in self.clusters.values():
            yield from cluster.problems()

    def _start_collecting(self) -> None:
        self.has_started = True
        self._for_each_cluster(ClusterState.activate)
        note = messages.STARTED(kinds=len(self.watches.by_name), objects=self.object_count())
        self.services.journal.log_note("started", self.name, self.client.server, note)
        self.services.activity.notify()

    def _end_resync_period(self) -> None:
        self._for_each_cluster(ClusterState.forget_old_deletions)
        for watch in self.watches.by_name.values():
            watch.retry_now()
        self._queue_resyncs()

    def _on_availability_change(self) -> None:
        self._for_each_cluster(ClusterState.retry_failed_jobs)
        self._queue_resyncs()

    def _for_each_cluster(self, action: Callable[[ClusterState], None]) -> None:
        """Call `action` on each cluster.

        This is a method because a loop variable in `run`, which never returns, would keep a deleted cluster alive.
        """
        for cluster in self.clusters.values():
            action(cluster)

    # Resyncs

    async def discover(self, cluster: ClusterState, *, list_crds: bool = False) -> ServedKinds:
        """Read a cluster's discovery. With `list_crds`, list its CRDs live instead of trusting their watch."""
        return await discover_kinds(
            cluster.api.client,
            ignore=self.services.settings.ignore,
            previous=cluster.kinds,
            crd_names=None if list_crds else [crd.name for crd in cluster.graph.of_resource(CRDS)],
            known_groups=[watch.resource.group for watch in self.watches.by_name.values() if watch.has_listed],
        )

    async def resync(self, cluster: ClusterState) -> JobResult:
        """Run a `Resync` job: discover a cluster's APIs, start and stop watches to match, and resume its jobs.

        The cluster is locked while any of its kinds has not listed yet. Return RETRY if discovery failed, in part or
        whole, and DONE otherwise.
        """
        metrics = self.services.journal.metrics
        # A change that comes during the discovery may not be in it.
        api_changes = cluster.api_changes
        try:
            kinds = await self.discover(cluster)
        except KforkError as error:
            metrics.resyncs.labels("failed").inc()
            cluster.record_discovery_failure(error)
            return JobStatus.RETRY
        metrics.resyncs.labels("partial" if kinds.failures else "complete").inc()
        cluster.record_discovery(kinds.failures)
        self._check_ignores(kinds)
        kinds_changed = kinds.differs_from(cluster.kinds)
        if self.watches.unsettled(kinds.collected) or self._watches_to_start(cluster, kinds):
            with metrics.lock_holds.time():
                async with cluster.lock.write():
                    self._update_watches(cluster, kinds, api_changes)
                    await self.watches.wait_until_settled(kinds.collected)
        else:
            self._update_watches(cluster, kinds, api_changes)
        cluster.resume_deferred_jobs()
        if kinds_changed:
            cluster.redo_with_new_kinds()
        _queue_follow_up(cluster)
        return JobStatus.RETRY if kinds.failures else JobStatus.DONE

    def _check_ignores(self, kinds: ServedKinds) -> None:
        """Check the ignored names against the first discovery, so that a typo does not cost the objects to be spared.

        An unknown name stops the collector. One with a dot only gets a notice, since its CRD may come later.
        """
        names = self._unchecked_ignores
        self._unchecked_ignores = ()
        for name in names:
            if kinds.may_serve(name):
                continue
            if "." not in name:
                raise messages.IGNORE_UNKNOWN(name=name)
            self.services.journal.log_note("ignore-unmatched", self.name, name, messages.IGNORE_UNMATCHED())

    def _update_watches(self, cluster: ClusterState, kinds: ServedKinds, api_changes: int) -> None:
        """Start, move and stop watches to match a discovery that began after this many API changes."""
        if cluster.is_closed:
            return
        for resource in self._watches_to_start(cluster, kinds):
            self.watches.start(resource)
            if self.has_started:
                note = messages.WATCHING(api_version=resource.api_version)
                self.services.journal.log_note("watching", self.name, resource.name, note)
        for name, versions in kinds.collected.items():
            self.watches.by_name[name].collection.kinds.update(*map(kind_spellings, versions))
        cluster.record_resync(api_changes)
        self._adopt_kinds(cluster, kinds)

    def _watches_to_start(self, cluster: ClusterState, kinds: ServedKinds) -> list[Resource]:
        """Return the preferred version of each collected resource that needs a new watch."""

        def needs_new_watch(resource: Resource) -> bool:
            watch = self.watches.by_name.get(resource.name)
            if watch is None:
                return True
            # A kind that discovery shows but that was never found gets a new watch only after an API change.
            if watch.status == HTTPStatus.NOT_FOUND and (watch.has_listed or cluster.needs_resync):
                return True
            return watch.resource.api_version != resource.api_version and self._must_change_version(watch)

        return [versions[0] for versions in kinds.collected.values() if needs_new_watch(versions[0])]

    def _drop_resource(self, name: str) -> None:
        """Stop watching a resource that is no longer served, and forget its objects."""
        self.watches.stop(name)
        self.services.journal.log_note("unwatched", self.name, name, messages.UNWATCHED())
        for cluster in self.clusters.values():
            for node in cluster.graph.of_resource(name):
                cluster.forget(node.key)

    # Watch events

    async def prepare(self, resource: Resource) -> type[ServerObject]:
        """Return the type to decode a resource's objects as. Metadata alone will do, unless a subclass needs more."""
        return ServerObject

    def on_object(self, collection: ResourceCollection, obj: ServerObject) -> None:
        """Put an object that was listed, added or modified in its cluster's graph."""
        cluster = self._get_or_add_cluster(self.cluster_name_of(obj))
        if cluster is not None:
            node = obj.to_node(collection)
            is_news = cluster.observe(node)
            if is_news and collection.name in _API_DEFINING_RESOURCES:
                self._on_api_change(cluster, node)

    def on_deletion(self, collection: ResourceCollection, obj: ServerObject) -> None:
        """Take a deleted object out of its cluster's graph."""
        cluster = self.clusters.get(self.cluster_name_of(obj))
        if cluster is not None:
            self._remove_object(cluster, obj.to_node(collection))

    def on_list_end(self, collection: ResourceCollection, listed: set[tuple[str, str]]) -> None:
        """Remove the objects that a whole list lacks, since they were deleted while no stream was open."""
        self.services.journal.metrics.lists.inc()
        for cluster in list(self.clusters.values()):
            for node in cluster.graph.of_resource(collection.name):
                if (cluster.name, node.uid) not in listed:
                    self._remove_object(cluster, node)

    def _remove_object(self, cluster: ClusterState, node: ObjectNode) -> None:
        cluster.observe_deletion(node)
        if node.collection.name in _API_DEFINING_RESOURCES:
            self._on_api_change(cluster, node)

    def _on_api_change(self, cluster: ClusterState, changed: ObjectNode) -> None:
        """Queue a resync after an event of an object that defines APIs, such as a CRD."""
        cluster.record_api_change()
        cluster.enqueue(Resync(), _RESYNC_DELAY_SECONDS)
        if changed.collection.name == CRDS and changed.name in self.watches.by_name:
            self.watches.by_name[changed.name].retry_now()


def _queue_follow_up(cluster: ClusterState) -> None:
    """Queue the next of the resyncs that follow an API change, if any is still to come."""
    elapsed = cluster.seconds_since_api_change
    for seconds in _FOLLOW_UP_SECONDS:
        if seconds > elapsed:
            cluster.enqueue(Resync(), seconds - elapsed)
            return
