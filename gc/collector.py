"""The whole process: one queue and one source for each target, with or without an election."""

import asyncio
from collections import Counter
from dataclasses import replace

from ..core.errors import KforkError
from ..core.findings import Finding
from ..kube.client import Client
from ..kube.throttle import Throttle
from ..kube.workqueue import FairQueue, backoff
from .cluster import Services
from .journal import Journal, Sink, finding
from .leader import Candidate, new_identity
from .settings import Election, Settings
from .source import Source
from .targets import Target, check_reachable, find_shards, first_shards, named_clusters
from .worker import work

# An admission or conversion webhook may take 30 seconds.
_PATIENCE_SECONDS = 35
_SHUTDOWN_SECONDS = 5
_FEWEST_WORKERS = 4


class Collector:
    def __init__(
        self, client: Client, settings: Settings, sink: Sink, election: Election | None = None, *, sweep: bool = False
    ) -> None:
        journal = Journal(sink, settings.dry_run)
        throttle = Throttle(settings.qps) if settings.qps else None
        self._client = replace(
            client, patience=_PATIENCE_SECONDS, throttle=throttle, observer=journal.metrics.count_request
        )
        self._election, self._identity = election, new_identity()
        self.sources: set[Source] = set()
        # The throttle is first come, first served. A long line at it would undo the queue's fairness.
        workers = min(settings.workers, max(_FEWEST_WORKERS, int(settings.qps / 10))) if throttle else settings.workers
        self.services = Services(settings, FairQueue(work, workers, give_up=sweep), journal, self.sources)
        # By name and URL.
        self._serving: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._candidates: set[Candidate] = set()
        self._shards_problem: Finding | None = None

    async def run(self) -> None:
        """Runs until cancelled. It fails if nothing at all can be reached at the start."""
        settings, queue = self.services.settings, self.services.queue
        if settings.all_clusters:
            targets, discoverable = await first_shards(self._client, self.services)
        else:
            targets, discoverable = named_clusters(self._client, settings), False
        await check_reachable(targets)
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(queue.run())
                self._serve_only(targets, group)
                if discoverable:
                    await self._follow_shards(group)
        finally:
            await queue.close(_SHUTDOWN_SECONDS)

    async def _follow_shards(self, group: asyncio.TaskGroup) -> None:
        settings, failures = self.services.settings, 0
        while True:
            await asyncio.sleep(backoff(failures, settings.resync_period) if failures else settings.resync_period)
            try:
                self._serve_only(await find_shards(self._client, settings), group)
                failures, self._shards_problem = 0, None
            except KforkError as error:
                failures += 1
                found = finding("shards-unlisted", "error", "root", "shards", error.cause)
                self._shards_problem = self.services.journal.report(found, self._shards_problem)

    def _serve_only(self, targets: list[Target], group: asyncio.TaskGroup) -> None:
        wanted = {(target.name, target.client.server): target for target in targets}
        for name, server in sorted(self._serving.keys() - wanted.keys()):
            self._serving.pop((name, server)).cancel()
            self.services.journal.note("shard-left", name, server, "kcp no longer lists a shard there.")
        for key in sorted(wanted.keys() - self._serving.keys()):
            self._serving[key] = group.create_task(self._serve(wanted[key]))

    async def _serve(self, target: Target) -> None:
        if self._election is None:
            return await target.source(self.services).run()
        candidate = Candidate(target.name, target.home, self._election, self._identity, self.services.journal)
        self._candidates.add(candidate)
        try:
            await candidate.run(lambda: target.source(self.services).run(), lambda: len(self._leading()))
        finally:
            self._candidates.remove(candidate)

    def _leading(self) -> list[Source]:
        return [source for source in self.sources if source.is_target]

    def problems(self) -> list[Finding]:
        others = (self._shards_problem, *(candidate.problem for candidate in self._candidates))
        return [*(found for source in self.sources for found in source.problems()), *filter(None, others)]

    @property
    def has_begun(self) -> bool:
        return bool(self.sources or self._candidates)

    def why_not_ready(self) -> list[str]:
        """A standby is ready once it has seen its leases. A broken kind or tenant does not count."""
        if not self.has_begun:
            return ["starting"]
        reasons = [f"{source.client.server}: not listed yet" for source in self._leading() if not source.started]
        reasons += ["a lease has not been read yet" for candidate in self._candidates if not candidate.has_looked]
        down = [found for source in self._leading() for found in source.watches.problems.values()]
        return reasons + [found.message for found in down if found.rule == "unreachable"]

    def measure(self) -> None:
        """Brings the gauges up to date."""
        metrics, queue = self.services.journal.metrics, self.services.queue
        metrics.clusters.set(sum(len(source.clusters) for source in self._leading()))
        metrics.objects.set(sum(source.object_count() for source in self.sources))
        metrics.watches.set(sum(len(source.watches.by_name) for source in self.sources))
        metrics.leading.set(len(self._leading()))
        metrics.queue_depth.set(queue.depth)
        metrics.retrying.set(queue.retrying)
        metrics.problems.clear()
        for rule, count in Counter(found.rule for found in self.problems()).items():
            metrics.problems.labels(rule).set(count)
