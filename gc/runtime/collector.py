"""The whole collector: one queue for all jobs, and one source of watches for each target."""

import asyncio
from dataclasses import replace
from functools import partial

from ...core.errors import KforkError
from ...core.findings import Finding
from ...core.notes import Note
from ...kube.throttle import Throttle
from ...kube.workqueue import Backoff, FairQueue
from ..journal import Journal, LogSink
from ..model.location import Location
from ..problems import Problems
from ..reconcile.activity import ActivitySignal
from ..reconcile.cluster_state import SharedServices
from ..reconcile.worker import run_job
from ..server.connections import Connections
from ..settings import LeaderElection, Settings, TrashSettings
from ..trash.store import TrashStore
from ..watching.source import WatchSource
from . import messages
from .leader_election import new_identity
from .readiness import why_not_ready
from .target_runner import TargetRunner
from .targets import (
    CollectorTarget,
    ShardTargets,
    check_reachable,
    check_shard_names,
    find_shards,
    is_beyond_this_server,
    named_clusters,
)

# An admission or conversion webhook may take 30 seconds.
_REQUEST_TIMEOUT_SECONDS = 35
_SHUTDOWN_GRACE_SECONDS = 5
# With a limit on requests there is one worker for this many a second, but at least the minimum.
_QPS_PER_WORKER = 10
_MIN_THROTTLED_WORKERS = 4
_PRUNE_PERIOD_SECONDS = 300
_PRUNE_RETRY_SECONDS = 5
_SHARDS = "shards"


class Collector:
    """A garbage collector for all the clusters or shards that its settings name."""

    def __init__(
        self,
        connections: Connections,
        settings: Settings,
        sink: LogSink,
        election: LeaderElection | None = None,
        *,
        is_sweep: bool = False,
        jitter_seed: int | None = None,
    ) -> None:
        """In a sweep, a job that keeps failing is dropped. A `jitter_seed` makes the back-off repeatable."""
        journal = Journal(sink, settings.dry_run)
        backoff = Backoff(jitter_seed)
        queue = FairQueue(run_job, _worker_count(settings), backoff, give_up=is_sweep)
        trash = _open_trash(settings.trash, journal) if settings.trash else None
        self.services = SharedServices(settings, queue, journal, backoff, ActivitySignal(), trash, is_sweep)
        # The sources that are running: those of the targets, and those of the clusters that a shard serves apart.
        self.sources: set[WatchSource] = set()
        limits = {
            "read_timeout": _REQUEST_TIMEOUT_SECONDS,
            "throttle": Throttle(settings.qps) if settings.qps else None,
            "on_request": partial(journal.metrics.count_request, ""),
        }
        self._connections = connections.map(lambda client: replace(client, **limits))
        self._election = (election, new_identity()) if election else None
        self._tasks = asyncio.TaskGroup()
        # The targets that the settings ask for, and by the name of a cluster the workspaces right below it.
        self._named: list[CollectorTarget] = []
        self._children: dict[str, list[str]] = {}
        # By the name and the URL of the target.
        self._running: dict[tuple[str, str], tuple[TargetRunner, asyncio.Task[None]]] = {}
        self._problems = Problems(journal)

    async def run(self) -> None:
        """Collect until cancelled. Raise a KforkError if at the start nothing can be reached, or the trash written."""
        services, settings = self.services, self.services.settings
        trash = None if settings.dry_run else services.trash
        if trash:
            await asyncio.to_thread(trash.prune)
        shards = await find_shards(self._connections, settings) if settings.all_clusters else None
        if shards:
            check_shard_names(shards, settings)
        self._named = shards.targets if shards else named_clusters(self._connections.main, settings)
        await check_reachable(self._connections, self._named)
        try:
            async with self._tasks:
                self._tasks.create_task(services.queue.run())
                self._update_runners()
                if trash:
                    self._tasks.create_task(self._keep_pruning(trash))
                if shards:
                    await self._follow_shards(shards)
        finally:
            await services.queue.close(_SHUTDOWN_GRACE_SECONDS)

    @property
    def runners(self) -> list[TargetRunner]:
        """One for each shard or cluster that it serves, or competes for."""
        return [runner for runner, _ in self._running.values()]

    def problems(self) -> list[Finding]:
        """Return all current problems."""
        parts = (*self.sources, *self.runners)
        return [*(problem for part in parts for problem in part.problems()), *self._problems]

    def why_not_ready(self) -> list[Note]:
        """Return the reasons for which it can't do its job, if any. Workspaces below the named ones don't count."""
        if not self._running:
            return [messages.NOT_READY_STARTING()]
        reasons = [reason for runner in self.runners if not runner.target.is_below for reason in why_not_ready(runner)]
        return reasons + [messages.NOT_READY(where=problem.path, why=problem.message) for problem in self._problems]

    async def _follow_shards(self, shards: ShardTargets) -> None:
        """List kcp's shards each resync period, and serve those that it has then. A failed list removes none."""
        services = self.services
        period = services.settings.resync_period
        # A shard that is not root proves that there are others, so only then is a list that is refused a problem.
        may_be_alone = not services.settings.shards and all(target.name in ("", "root") for target in shards.targets)
        if shards.error and is_beyond_this_server(shards.error) and may_be_alone:
            note = messages.ONE_SHARD(cause=shards.error.cause)
            services.journal.log_note("one-shard", Location(), self._connections.main.server, note)
            return
        failures = 0
        while True:
            if shards.error:
                failures += 1
                note = messages.SHARDS_UNLISTED(cause=shards.error.cause)
                self._problems.report("shards-unlisted", Location("root"), _SHARDS, note)
            else:
                failures = 0
                self._problems.withdraw(_SHARDS)
            self._named = shards.targets
            self._update_runners()
            await asyncio.sleep(services.backoff.delay(failures, period) if failures else period)
            shards = await find_shards(self._connections, services.settings, self._named)

    def _set_children(self, parent: str, children: list[str]) -> None:
        if self._children.get(parent, []) != children:
            self._children[parent] = children
            self._update_runners()

    def _update_runners(self) -> None:
        """Start serving the targets that are new, with the workspaces below them, and stop serving all others."""
        by_name = {target.name: target for target in self._named}
        pending = list(by_name)
        while pending:
            for child in self._children.get(pending.pop(), ()):
                if child not in by_name:
                    by_name[child] = CollectorTarget(child, self._connections.main.cluster(child), is_below=True)
                    pending.append(child)
        self._children = {name: children for name, children in self._children.items() if name in by_name}
        wanted = {(target.name, target.client.server): target for target in by_name.values()}
        for key in sorted(self._running.keys() - wanted.keys()):
            runner, task = self._running.pop(key)
            task.cancel()
            event, note = (
                ("shard-left", messages.SHARD_LEFT)
                if runner.target.is_shard
                else ("workspace-left", messages.WORKSPACE_LEFT)
            )
            self.services.journal.log_note(event, runner.location, key[1], note())
        for key in sorted(wanted.keys() - self._running.keys()):
            runner = TargetRunner(
                wanted[key], self._connections, self.services, self.sources, self._election, self._set_children
            )
            self._running[key] = runner, self._tasks.create_task(runner.run())

    async def _keep_pruning(self, trash: TrashStore) -> None:
        """Prune the trash now and then, which also finds a broken folder before a deletion needs it."""
        folder = str(trash.settings.folder)
        period = min(_PRUNE_PERIOD_SECONDS, max(trash.settings.max_age, 1))
        while True:
            await asyncio.sleep(_PRUNE_RETRY_SECONDS if self._problems.get("trash-unwritable", folder) else period)
            try:
                await asyncio.to_thread(trash.prune)
            except KforkError as error:
                self._problems.report("trash-unwritable", Location(), folder, messages.TRASH_FAILED(cause=error.cause))
            else:
                self._problems.withdraw(folder)


def _open_trash(settings: TrashSettings, journal: Journal) -> TrashStore:
    """Return a store whose pruning is logged. It runs in other threads, and the log belongs to the event loop's."""
    loop = asyncio.get_running_loop()

    def on_pruned(note: Note) -> None:
        loop.call_soon_threadsafe(journal.log_note, "trash-pruned", Location(), settings.folder, note)

    return TrashStore(settings, on_pruned)


def _worker_count(settings: Settings) -> int:
    """Return how many workers to run.

    The throttle is first come, first served. A long line of workers at it would undo the queue's fairness.
    """
    if not settings.qps:
        return settings.workers
    return min(settings.workers, max(_MIN_THROTTLED_WORKERS, int(settings.qps / _QPS_PER_WORKER)))
