"""The whole collector: one queue for all jobs, and one source of watches for each target."""

import asyncio
from collections import Counter
from dataclasses import replace

from ...core.errors import KforkError
from ...core.findings import Finding
from ...core.notes import Note
from ...kube.client import Client
from ...kube.throttle import Throttle
from ...kube.workqueue import Backoff, FairQueue
from ..journal import Journal, LogSink, make_finding
from ..reconcile.activity import ActivitySignal
from ..reconcile.cluster_state import SharedServices
from ..reconcile.worker import run_job
from ..settings import LeaderElection, Settings
from ..watching.source import WatchSource
from . import messages
from .leader_election import LeaseCandidate, new_identity
from .targets import CollectorTarget, find_initial_targets, list_shards

# An admission or conversion webhook may take 30 seconds.
_REQUEST_TIMEOUT_SECONDS = 35
_SHUTDOWN_GRACE_SECONDS = 5
# With a limit on requests there is one worker for this many a second, but at least the minimum.
_QPS_PER_WORKER = 10
_MIN_THROTTLED_WORKERS = 4


class Collector:
    """A garbage collector for all the clusters or shards that its settings name."""

    def __init__(
        self,
        client: Client,
        settings: Settings,
        sink: LogSink,
        election: LeaderElection | None = None,
        *,
        give_up: bool = False,
        jitter_seed: int | None = None,
    ) -> None:
        """With `give_up`, a job that keeps failing is dropped. A `jitter_seed` makes the back-off repeatable."""
        journal = Journal(sink, settings.dry_run)
        backoff = Backoff(jitter_seed)
        queue = FairQueue(run_job, _worker_count(settings), backoff, give_up=give_up)
        self.services = SharedServices(settings, queue, journal, backoff, ActivitySignal())
        # The sources that are running: those of the targets, and those of the clusters that a shard serves apart.
        self.sources: set[WatchSource] = set()
        self._client = replace(
            client,
            read_timeout=_REQUEST_TIMEOUT_SECONDS,
            throttle=Throttle(settings.qps) if settings.qps else None,
            on_request=journal.metrics.count_request,
        )
        self._election = election
        self._identity = new_identity()
        # By the name and the URL of the target.
        self._target_tasks: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._candidates: set[LeaseCandidate] = set()
        self._shard_list_problem: Finding | None = None

    async def run(self) -> None:
        """Collect until cancelled. Raise a KforkError if nothing at all can be reached at the start."""
        services = self.services
        initial = await find_initial_targets(self._client, services.settings, services.journal)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(services.queue.run())
                self._set_targets(initial.targets, group)
                if initial.from_shard_list:
                    await self._follow_shards(group)
        finally:
            await services.queue.close(_SHUTDOWN_GRACE_SECONDS)

    def problems(self) -> list[Finding]:
        """Return all current problems."""
        problems = [problem for source in self.sources for problem in source.problems()]
        if self._shard_list_problem:
            problems.append(self._shard_list_problem)
        return problems + [candidate.problem for candidate in self._candidates if candidate.problem]

    @property
    def has_targets(self) -> bool:
        """Whether it serves any target yet, or competes for one."""
        return bool(self.sources or self._candidates)

    def why_not_ready(self) -> list[Note]:
        """Return the reasons for which it is not ready, or none if it is.

        A standby is ready once it has read its Leases. A broken kind or tenant does not count.
        """
        if not self.has_targets:
            return [messages.NOT_READY_STARTING()]
        sources = self._target_sources()
        outages = [source.watches.outage() for source in sources]
        return [
            *(messages.NOT_READY_LISTING(server=source.client.server) for source in sources if not source.has_started),
            *(messages.NOT_READY_LEASE() for candidate in self._candidates if not candidate.has_read_lease),
            *(messages.NOT_READY_UNREACHABLE(cause=outage.message) for outage in outages if outage),
        ]

    def update_gauges(self) -> None:
        """Set the gauges among the metrics to their current values."""
        metrics = self.services.journal.metrics
        metrics.clusters.set(sum(len(source.clusters) for source in self._target_sources()))
        metrics.objects.set(sum(source.object_count() for source in self.sources))
        metrics.watches.set(sum(len(source.watches.by_name) for source in self.sources))
        metrics.leading.set(len(self._target_sources()))
        metrics.queue_depth.set(self.services.queue.depth)
        metrics.retrying.set(self.services.queue.retrying)
        metrics.problems.clear()
        for rule, count in Counter(problem.rule for problem in self.problems()).items():
            metrics.problems.labels(rule).set(count)

    async def _follow_shards(self, group: asyncio.TaskGroup) -> None:
        """List kcp's shards each resync period, and serve those that it has then."""
        services = self.services
        period = services.settings.resync_period
        failures = 0
        while True:
            await asyncio.sleep(services.backoff.delay(failures, period) if failures else period)
            try:
                shards = await list_shards(self._client, services.settings)
            except KforkError as error:
                failures += 1
                note = messages.SHARDS_UNLISTED(cause=error.cause)
                problem = make_finding("shards-unlisted", "error", "root", "shards", note)
                services.journal.log_problem(problem, self._shard_list_problem)
                self._shard_list_problem = problem
            else:
                failures = 0
                self._shard_list_problem = None
                self._set_targets(shards, group)

    def _set_targets(self, targets: list[CollectorTarget], group: asyncio.TaskGroup) -> None:
        """Start serving those of the targets that are new, and stop serving all others."""
        wanted = {(target.name, target.client.server): target for target in targets}
        for name, server in sorted(self._target_tasks.keys() - wanted.keys()):
            self._target_tasks.pop((name, server)).cancel()
            self.services.journal.log_note("shard-left", name, server, messages.SHARD_LEFT())
        for key in sorted(wanted.keys() - self._target_tasks.keys()):
            self._target_tasks[key] = group.create_task(self._serve(wanted[key]))

    async def _serve(self, target: CollectorTarget) -> None:
        """Watch a target until cancelled. With leader election, do so only while holding its Lease."""

        async def watch_target() -> None:
            await target.new_source(self.services, self.sources).run()

        if self._election is None:
            await watch_target()
            return
        journal = self.services.journal
        candidate = LeaseCandidate(target.name, target.lease_client, self._election, self._identity, journal)
        self._candidates.add(candidate)
        try:
            await candidate.run(watch_target, count_leases=lambda: len(self._target_sources()))
        finally:
            self._candidates.remove(candidate)

    def _target_sources(self) -> list[WatchSource]:
        """Return one source for each target that is served now."""
        return [source for source in self.sources if source.is_target]


def _worker_count(settings: Settings) -> int:
    """Return how many workers to run.

    The throttle is first come, first served. A long line of workers at it would undo the queue's fairness.
    """
    if not settings.qps:
        return settings.workers
    return min(settings.workers, max(_MIN_THROTTLED_WORKERS, int(settings.qps / _QPS_PER_WORKER)))
