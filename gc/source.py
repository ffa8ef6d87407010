"""A set of watches and the clusters that they feed, kept in line with what is served by resyncs."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

from ..core.errors import KforkError
from ..core.findings import Finding
from ..kube.client import Client
from ..kube.discovery import Resource
from .cluster import Cluster, Services
from .definitions import CRDS
from .jobs import Resync
from .kinds import API_BINDINGS, LOGICAL_CLUSTERS, Kinds, read_kinds
from .model import Collection, Item, Node, spellings
from .watch import Watch
from .watchset import WatchSet

POLL_SECONDS = 0.05
_DEFINE_APIS = (CRDS, API_BINDINGS, LOGICAL_CLUSTERS, "apiservices.apiregistration.k8s.io")
_COALESCE_SECONDS = 0.1
# Discovery trails the event that announces a change, so it is read again this long after it.
_SECOND_LOOKS_SECONDS = (0.5, 2)


class Source(ABC):
    def __init__(self, name: str, client: Client, services: Services, *, is_target: bool = True) -> None:
        """`client` is what the watches go through. One that is no target was started by a shard, for one tenant."""
        self.is_target = is_target
        self.name, self.client, self.services = name, client, services
        self.clusters: dict[str, Cluster] = {}
        self.watches = WatchSet(name, client, self, services.journal, self._watches_changed)
        self.started = False
        self._unchecked = services.settings.ignore if is_target else ()
        self._loop = asyncio.get_running_loop()

    @abstractmethod
    async def _first_sync(self) -> None:
        """Returns once what is served is watched."""

    @abstractmethod
    def _resync_all(self) -> None:
        """Queues the periodic resync."""

    @abstractmethod
    def name_of(self, item: Item) -> str:
        """The cluster that an object is in."""

    @abstractmethod
    def _cluster_named(self, name: str) -> Cluster | None:
        """Made if it is new."""

    @abstractmethod
    def _must_move(self, watch: Watch) -> bool:
        """Whether to follow a cluster that prefers another version."""

    @abstractmethod
    def _adopt(self, cluster: Cluster, kinds: Kinds) -> None:
        """Takes note of a cluster's fresh discovery, and stops the watches that it shows to be over."""

    async def prepare(self, resource: Resource) -> type[Item]:
        return Item

    async def run(self) -> None:
        async with self.watches.tasks:
            try:
                self.services.sources.add(self)
                await self._first_sync()
                self.started = True
                self._for_each_cluster(Cluster.activate)
                said = f"Watching {len(self.watches.by_name)} kinds, with {self.object_count()} objects."
                self.services.journal.note("started", self.name, self.client.server, said)
                while True:
                    await asyncio.sleep(self.services.settings.resync_period)
                    self._for_each_cluster(Cluster.forget_old_deletions)
                    self._resync_and_retry()
            finally:
                self.services.sources.remove(self)
                self._for_each_cluster(Cluster.close)
                for watch in self.watches.by_name.values():
                    watch.stop()

    def _for_each_cluster(self, action: Callable[[Cluster], None]) -> None:
        """A loop in `run` would keep its last cluster in memory for good."""
        for cluster in self.clusters.values():
            action(cluster)

    def object_count(self) -> int:
        return sum(len(cluster.graph) for cluster in self.clusters.values())

    def problems(self) -> Iterator[Finding]:
        yield from self.watches.problems.values()
        for cluster in self.clusters.values():
            yield from cluster.troubles.values()

    def _resync_and_retry(self) -> None:
        for watch in self.watches.by_name.values():
            watch.retry()
        self._resync_all()

    def _watches_changed(self) -> None:
        self._for_each_cluster(self.services.queue.hurry)
        self._resync_all()

    async def discover(self, cluster: Cluster, *, trust_watches: bool = True) -> Kinds:
        crds = [crd.name for crd in cluster.graph.of(CRDS)] if trust_watches else None
        groups = [watch.resource.group for watch in self.watches.by_name.values() if watch.lists]
        return await read_kinds(cluster.api.client, self.services.settings.ignore, cluster.kinds, crds, groups)

    async def resync(self, cluster: Cluster) -> bool:
        """Returns whether all of discovery could be read."""
        changes, metrics = cluster.changes, self.services.journal.metrics
        try:
            kinds = await self.discover(cluster)
        except KforkError as error:
            metrics.resyncs.labels("failed").inc()
            cluster.discovery_failed(error.cause)
            return False
        metrics.resyncs.labels("partial" if kinds.failures else "complete").inc()
        cluster.discovery_read(kinds.failures)
        self._check_ignored(kinds)
        differs = kinds.differs_from(cluster.kinds)
        if self.watches.unsettled(kinds.collected) or self._to_start(cluster, kinds):
            with metrics.lock_holds.time():
                async with cluster.lock.write():
                    self._follow(cluster, kinds, changes)
                    await self.watches.settle(kinds.collected)
        else:
            self._follow(cluster, kinds, changes)
        cluster.unpark()
        if differs:
            cluster.reconsider()
        age = self._loop.time() - cluster.changed_at
        if looks := [seconds - age for seconds in _SECOND_LOOKS_SECONDS if seconds > age]:
            cluster.add(Resync(), looks[0])
        return not kinds.failures

    def _check_ignored(self, kinds: Kinds) -> None:
        """A typo must not cost the objects that it was to spare. A name with a group may be one that comes later."""
        unchecked, self._unchecked = self._unchecked, ()
        for name in (name for name in unchecked if not kinds.knows(name)):
            if "." not in name:
                raise KforkError(
                    f"--ignore: no resource or group is called `{name}`", "Give a custom one as PLURAL.GROUP."
                )
            self.services.journal.note(
                "ignore-unmatched", self.name, name, "--ignore names nothing that is served now."
            )

    def _follow(self, cluster: Cluster, kinds: Kinds, changes: int) -> None:
        if cluster.closed:
            return
        for resource in self._to_start(cluster, kinds):
            self.watches.start(resource)
            if self.started:
                self.services.journal.note("watching", self.name, resource.name, f"Through {resource.api_version}.")
        for name, versions in kinds.collected.items():
            self.watches.by_name[name].collection.kinds.update(*map(spellings, versions))
        cluster.synced = changes
        self._adopt(cluster, kinds)

    def _to_start(self, cluster: Cluster, kinds: Kinds) -> list[Resource]:
        def must_start(resource: Resource) -> bool:
            watch = self.watches.by_name.get(resource.name)
            # A kind that discovery shows but that was never found gets a new watch only after an event.
            if watch is None or (watch.status == 404 and (watch.lists > 0 or cluster.synced < cluster.changes)):
                return True
            return watch.resource.api_version != resource.api_version and self._must_move(watch)

        return [versions[0] for versions in kinds.collected.values() if must_start(versions[0])]

    def _drop(self, name: str) -> None:
        self.watches.stop(name)
        self.services.journal.note("unwatched", self.name, name, "It is no longer served.")
        for cluster in self.clusters.values():
            for node in cluster.graph.of(name):
                cluster.forget(node.key)

    def put(self, collection: Collection, item: Item) -> None:
        if cluster := self._cluster_named(self.name_of(item)):
            node = item.node(collection)
            if cluster.observe(node) and collection.name in _DEFINE_APIS:
                self._apis_changed(cluster, node)

    def remove(self, collection: Collection, item: Item) -> None:
        if cluster := self.clusters.get(self.name_of(item)):
            self._deleted(cluster, item.node(collection))

    def keep_only(self, collection: Collection, listed: set[tuple[str, str]]) -> None:
        self.services.journal.metrics.lists.inc()
        for cluster in list(self.clusters.values()):
            for node in cluster.graph.of(collection.name):
                if (cluster.name, node.uid) not in listed:
                    self._deleted(cluster, node)

    def _deleted(self, cluster: Cluster, node: Node) -> None:
        cluster.observe_deletion(node)
        if node.collection.name in _DEFINE_APIS:
            self._apis_changed(cluster, node)

    def _apis_changed(self, cluster: Cluster, by: Node) -> None:
        cluster.changes += 1
        cluster.changed_at = self._loop.time()
        cluster.add(Resync(), _COALESCE_SECONDS)
        if by.collection.name == CRDS and (watch := self.watches.by_name.get(by.name)):
            watch.retry()
