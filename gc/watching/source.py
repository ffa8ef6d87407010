"""A set of watches and the clusters that they feed, kept in line with what is served by resyncs."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from enum import Enum, auto
from http import HTTPStatus

from ...core.errors import KforkError
from ...core.findings import Finding
from ...kube.client import Client
from ...kube.resources import Resource
from ...kube.workqueue import JobResult, JobStatus
from ..model.kinds import ServedKinds
from ..model.location import Location
from ..model.objects import ObjectNode, ResourceCollection, kind_spellings
from ..model.resource_names import API_BINDINGS, API_SERVICES, CRDS, LOGICAL_CLUSTERS
from ..reconcile.cluster_state import ClusterState, SharedServices
from ..reconcile.jobs import Resync
from ..server.api import status_of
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
# The most time between two heartbeats, and how long each may take.
_HEARTBEAT_SECONDS = 10
# The answers to a heartbeat that show a working server.
_KIND_FAILURES = (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class SourceRole(Enum):
    """Why a source runs."""

    # The settings ask for its cluster or shard.
    NAMED = auto()
    # Its workspace is below a named one.
    BELOW = auto()
    # A shard started it, to serve one of its clusters apart.
    APART = auto()


class WatchSource(ABC):
    """Runs the watches that go through one client, and gives their events to the right cluster.

    It is the `WatchHandler` of its watches, and the `Resyncer` of its clusters.
    """

    def __init__(
        self,
        location: Location,
        client: Client,
        services: SharedServices,
        running_sources: "set[WatchSource]",
        role: SourceRole = SourceRole.NAMED,
    ) -> None:
        """The source is in `running_sources` while it runs."""
        self.location = location
        self.client = client
        self.services = services
        self.role = role
        self.clusters: dict[str, ClusterState] = {}
        self.watches = WatchSet(location, client, self, services, self._on_availability_change)
        # Whether the first lists are in, so that its clusters are active.
        self.has_started = False
        self._running_sources = running_sources
        self._has_checked_names = role is not SourceRole.NAMED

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

    @abstractmethod
    async def _check_server(self, client: Client) -> None:
        """Make a request that the server's storage must answer, and raise its error if it fails."""

    # Running

    async def run(self) -> None:
        """Watch and resync until cancelled, and then close the clusters."""
        async with self.watches.tasks:
            try:
                self._running_sources.add(self)
                await self._first_sync()
                if self.role is not SourceRole.APART:
                    self.watches.tasks.create_task(self._beat())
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

    async def _beat(self) -> None:
        """Keep checking that the server answers, because quiet watches look the same whether it does or not."""
        # Without the throttle, so that a backlog of deletions does not look like an outage.
        client = replace(self.client, throttle=None, read_timeout=_HEARTBEAT_SECONDS)
        period = min(_HEARTBEAT_SECONDS, self.services.settings.resync_period)
        failures = 0
        while True:
            await asyncio.sleep(self.services.backoff.delay(failures, period) if failures else period)
            try:
                await self._check_server(client)
            except KforkError as error:
                if status_of(error) not in _KIND_FAILURES:
                    failures += 1
                    # One failure may be a single lost connection.
                    if failures > 1:
                        self.watches.record_heartbeat(error)
                    continue
                if status_of(error) == HTTPStatus.FORBIDDEN:
                    # Rights were taken away. An open watch keeps its own, so each must ask again.
                    for watch in self.watches.by_name.values():
                        watch.relist_soon()
            failures = 0
            self.watches.record_heartbeat(None)

    def _start_collecting(self) -> None:
        self.has_started = True
        self._for_each_cluster(ClusterState.activate)
        note = messages.STARTED(kinds=len(self.watches.by_name), objects=self.object_count())
        self.services.journal.log_note("started", self.location, self.client.server, note)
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
            self.services.settings.scope,
            previous=cluster.apis.kinds,
            crd_names=None if list_crds else [crd.name for crd in cluster.graph.of_resource(CRDS)],
            known_groups=[watch.resource.group for watch in self.watches.by_name.values() if watch.has_listed],
        )

    async def resync(self, cluster: ClusterState) -> JobResult:
        """Run a `Resync` job: discover a cluster's APIs, start and stop watches to match, and resume its jobs.

        The cluster is locked while any of its kinds has not listed yet. Return RETRY if discovery failed, in part or
        whole, and DONE otherwise.
        """
        metrics, shard = self.services.journal.metrics, self.location.shard
        # A change that comes during the discovery may not be in it.
        api_changes = cluster.apis.changes
        try:
            kinds = await self.discover(cluster)
        except KforkError as error:
            metrics.resyncs.labels(shard, "failed").inc()
            cluster.record_discovery_failure(error)
            return JobStatus.RETRY
        metrics.resyncs.labels(shard, "partial" if kinds.failures else "complete").inc()
        cluster.record_discovery(kinds.failures)
        self._check_names(kinds)
        kinds_changed = kinds.differs_from(cluster.apis.kinds)
        if self.watches.unsettled(kinds.collected) or self._watches_to_start(cluster, kinds):
            with metrics.lock_holds.labels(shard).time():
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

    def _check_names(self, kinds: ServedKinds) -> None:
        """Check the names of --ignore and --only against the first discovery, so that a typo costs no object.

        An unknown name stops the collector. One with a dot is only reported, since its CRD may come later.
        """
        if self._has_checked_names:
            return
        self._has_checked_names = True
        for name in kinds.scope.only:
            if not kinds.may_serve(name) and "." not in name:
                raise messages.ONLY_UNKNOWN(name=name)
        for name in kinds.scope.ignore:
            if kinds.may_serve(name):
                continue
            if "." not in name:
                raise messages.IGNORE_UNKNOWN(name=name)
            self.services.journal.log_note("ignore-unmatched", self.location, name, messages.IGNORE_UNMATCHED())

    def _update_watches(self, cluster: ClusterState, kinds: ServedKinds, api_changes: int) -> None:
        """Start, move and stop watches to match a discovery that began after this many API changes."""
        if cluster.is_closed:
            return
        for resource in self._watches_to_start(cluster, kinds):
            self.watches.start(resource)
            if self.has_started:
                note = messages.WATCHING(api_version=resource.api_version)
                self.services.journal.log_note("watching", self.location, resource.name, note)
        for name, versions in kinds.collected.items():
            self.watches.by_name[name].collection.kinds.update(*map(kind_spellings, versions))
        cluster.apis.record_resync(api_changes)
        self._adopt_kinds(cluster, kinds)

    def _watches_to_start(self, cluster: ClusterState, kinds: ServedKinds) -> list[Resource]:
        """Return the preferred version of each collected resource that needs a new watch."""

        def needs_new_watch(resource: Resource) -> bool:
            watch = self.watches.by_name.get(resource.name)
            if watch is None:
                return True
            # A kind that discovery shows but that was never found gets a new watch only after an API change.
            if watch.status == HTTPStatus.NOT_FOUND and (watch.has_listed or cluster.apis.needs_resync):
                return True
            return watch.resource.api_version != resource.api_version and self._must_change_version(watch)

        return [versions[0] for versions in kinds.collected.values() if needs_new_watch(versions[0])]

    def _drop_resource(self, name: str) -> None:
        """Stop watching a resource that is no longer served, and forget its objects."""
        self.watches.stop(name)
        self.services.journal.log_note("unwatched", self.location, name, messages.UNWATCHED())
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
            if collection.name == LOGICAL_CLUSTERS:
                cluster.location = cluster.location._replace(path=obj.location("").path or cluster.location.path)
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
        self.services.journal.metrics.lists.labels(self.location.shard).inc()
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
        cluster.apis.record_change()
        cluster.enqueue(Resync(), _RESYNC_DELAY_SECONDS)
        if changed.collection.name == CRDS and changed.name in self.watches.by_name:
            self.watches.by_name[changed.name].retry_now()


def _queue_follow_up(cluster: ClusterState) -> None:
    """Queue the next of the resyncs that follow an API change, if any is still to come."""
    elapsed = cluster.apis.seconds_since_change
    for seconds in _FOLLOW_UP_SECONDS:
        if seconds > elapsed:
            cluster.enqueue(Resync(), seconds - elapsed)
            return
