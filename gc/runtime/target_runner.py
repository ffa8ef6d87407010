"""Serving one shard or cluster: finding it, holding its Lease, watching it, and following it when it moves."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from ...core.errors import KforkError
from ...core.findings import Finding
from ...kube.client import Client
from ..model.location import Location
from ..problems import Problems
from ..reconcile.cluster_state import SharedServices
from ..server.connections import Connections
from ..server.locating import ClusterAddress, is_not_found, locate
from ..server.workspaces import list_workspaces
from ..settings import LeaderElection
from ..watching.shard import ADMIN_CLUSTER, ShardSource
from ..watching.single_cluster import SingleClusterSource
from ..watching.source import SourceRole, WatchSource
from . import messages
from .leader_election import LeaseCandidate
from .targets import CollectorTarget

# A cluster is looked for again this long after a sign that it has moved, so that a burst of signs costs one look.
_LOOK_DELAY_SECONDS = 0.2
# The most time between two looks for a cluster that is missing.
_MAX_SEARCH_SECONDS = 5
_CLUSTER = "logical cluster"
_WORKSPACES = "workspaces"


class TargetRunner:
    """The task for one target, and what that task is doing now."""

    def __init__(
        self,
        target: CollectorTarget,
        connections: Connections,
        services: SharedServices,
        sources: set[WatchSource],
        election: tuple[LeaderElection, str] | None,
        on_children: Callable[[str, list[str]], None],
    ) -> None:
        """`election` comes with this process's identity. `on_children` gets a name and the workspaces below that."""
        self.target = target
        self.location = Location.of_shard(target.name) if target.is_shard else Location(target.name)
        # None while it is being looked for, and for a standby.
        self.source: WatchSource | None = None
        self.candidate: LeaseCandidate | None = None
        # Whether it has been looked for, and the workspaces below it too.
        self.has_looked = target.is_shard or not target.name
        self._connections = connections
        self._services = services
        self._sources = sources
        self._election = election
        self._on_children = on_children
        self._problems = Problems(services.journal)
        self._may_have_changed = asyncio.Event()

    def problems(self) -> Iterator[Finding]:
        """Yield the problems with finding the target, and with its Lease."""
        yield from self._problems
        if self.candidate and self.candidate.problem:
            yield self.candidate.problem

    async def run(self) -> None:
        """Serve the target until cancelled. A logical cluster is served anew whenever its name leads elsewhere."""
        if self.has_looked:
            await self._serve(self.target.client)
            return
        # A cluster that can't be found is tried as it is named, and its watches report what is wrong.
        address = await self._look(None) or ClusterAddress(self.target.client, self.location)
        while True:
            self.location = address.location
            async with asyncio.TaskGroup() as group:
                serving = group.create_task(self._serve(address.client))
                address = await self._follow(address)
                serving.cancel()
            note = messages.RELOCATED(was=self.location)
            self._services.journal.log_note("relocated", address.location, address.client.server, note)

    async def _follow(self, address: ClusterAddress) -> ClusterAddress:
        """Look for the cluster each resync period and after each sign of a change. Return once it is elsewhere."""
        services = self._services
        period = services.settings.resync_period
        failures = 0
        while True:
            if services.settings.recursive and not self._problems.get("cluster-missing", _CLUSTER):
                await self._list_children(address)
            self.has_looked = True
            services.activity.notify()
            failures = failures + 1 if any(self._problems) else 0
            delay = services.backoff.delay(failures, min(period, _MAX_SEARCH_SECONDS)) if failures else period
            with suppress(TimeoutError):
                async with asyncio.timeout(delay):
                    await self._may_have_changed.wait()
            await asyncio.sleep(_LOOK_DELAY_SECONDS)
            self._may_have_changed.clear()
            was_missing = bool(self._problems.get("cluster-missing", _CLUSTER))
            found = await self._look(address)
            # These two signs are all that a user has who may not read the LogicalCluster.
            seems_new = was_missing or (isinstance(self.source, SingleClusterSource) and self.source.is_replaced)
            if found and (not found.is_same_as(address) or (seems_new and not found.uid)):
                return found

    async def _look(self, last: ClusterAddress | None) -> ClusterAddress | None:
        """Return where the cluster is now, or None if that is not known. Report it if it is missing."""
        shard = self.location.shard
        try:
            found = await locate(self._connections.map(partial(self._counted, shard=shard)), self.target.name, last)
        except KforkError as error:
            if is_not_found(error):
                note = messages.CLUSTER_MISSING(cause=error.cause, hint=error.hint)
                self._problems.report("cluster-missing", self.location, _CLUSTER, note)
                self._on_children(self.target.name, [])
            return None
        self._problems.withdraw(_CLUSTER)
        return found

    async def _list_children(self, address: ClusterAddress) -> None:
        """Announce the workspaces right below the cluster. If they can't be listed, the known ones stay."""
        try:
            workspaces = await list_workspaces(address.client)
        except KforkError as error:
            note = messages.WORKSPACES_UNLISTED(cause=error.cause)
            self._problems.report("workspaces-unlisted", self.location, _WORKSPACES, note)
            return
        self._problems.withdraw(_WORKSPACES)
        path = address.location.path or self.target.name
        self._on_children(self.target.name, [f"{path}:{ws.metadata.name}" for ws in workspaces if ws.can_be_entered])

    async def _serve(self, client: Client) -> None:
        """Watch the target through a client until cancelled. With leader election, only while holding its Lease."""
        client = self._counted(client, self.location.shard)
        if self._election is None:
            await self._watch(client)
            return
        lease_client = client.cluster(ADMIN_CLUSTER) if self.target.is_shard else client
        self.candidate = LeaseCandidate(self.location, lease_client, *self._election, self._services.journal)
        try:
            await self.candidate.run(partial(self._watch, client), self._count_leases)
        finally:
            self.candidate = None

    async def _watch(self, client: Client) -> None:
        """Watch the target from scratch, until cancelled."""
        if self.target.is_shard:
            self.source = ShardSource(self.target.name, client, self._services, self._sources)
        else:
            role = SourceRole.BELOW if self.target.is_below else SourceRole.NAMED
            self.source = SingleClusterSource(
                self.location, client, self._services, self._sources, role, self._may_have_changed.set
            )
        try:
            await self.source.run()
        finally:
            self.source = None

    def _count_leases(self) -> int:
        return sum(source.role is not SourceRole.APART for source in self._sources)

    def _counted(self, client: Client, shard: str) -> Client:
        """Return a client whose requests count as a shard's in the metrics."""
        return replace(client, on_request=partial(self._services.journal.metrics.count_request, shard))
