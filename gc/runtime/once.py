"""`gc once`: running a collector until it has done all that it can, and listing what is left then."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...core.findings import Finding
from ..journal import LogSink, Notice, ObjectChange, make_finding
from ..model.brake import BrakeState
from ..model.location import Location
from ..model.rules import blocking_dependents
from ..reconcile.cluster_state import ClusterState
from ..reconcile.jobs import CheckBrake, ClusterJob, ReadOwner, Resync
from ..server.connections import Accesses
from ..settings import Settings
from ..watching.source import WatchSource
from . import messages
from .collector import Collector
from .process import catch_stop_signals, run_until_first_ends

# How long an otherwise idle sweep waits for the next event of its writes.
_EVENT_TIMEOUT_SECONDS = 15


class SweepResult(NamedTuple):
    """What `once` did, and what it could not do."""

    # Every write, in the order in which they were made.
    changes: list[ObjectChange]
    # The problems that remained at the end. The sweep is incomplete if any is an error.
    findings: list[Finding]


async def sweep(accesses: Accesses, settings: Settings, log: LogSink | None, timeout: float) -> SweepResult:
    """Run a collector until it is idle, `timeout` seconds have passed, or SIGTERM or SIGINT comes."""
    result = SweepResult(changes=[], findings=[])

    def record(entry: ObjectChange | Notice) -> None:
        if isinstance(entry, ObjectChange):
            result.changes.append(entry)
        if log:
            log(entry)

    async def wait_for_end(collector: Collector, signalled: asyncio.Event) -> None:
        is_complete = False
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await run_until_first_ends(wait_until_swept(collector), signalled.wait())
                is_complete = not signalled.is_set()
        # This must come before the collector is cancelled, which drops its problems.
        result.findings.extend(remaining_problems(collector))
        if not is_complete:
            note = messages.SWEEP_INTERRUPTED() if signalled.is_set() else messages.SWEEP_TIMED_OUT(seconds=timeout)
            result.findings.append(make_finding("unfinished", "error", Location(), accesses.main.cluster.server, note))

    async with accesses.connect() as connections, catch_stop_signals() as signalled:
        collector = Collector(connections, settings, record, is_sweep=True)
        await run_until_first_ends(collector.run(), wait_for_end(collector, signalled))
    return result


async def wait_until_swept(collector: Collector) -> None:
    """Return once the collector is idle, and the events of its writes have either come or stopped coming.

    Each event may bring more work, such as the next step of a cascade.
    """
    loop = asyncio.get_running_loop()
    deadline: float | None = None
    previously_awaited = 0
    while True:
        if _is_busy(collector):
            deadline = None
        else:
            awaited = sum(cluster.awaited_event_count for cluster in _clusters(collector))
            if awaited == 0:
                return
            if deadline is None or awaited != previously_awaited:
                deadline = loop.time() + _EVENT_TIMEOUT_SECONDS
            elif loop.time() >= deadline:
                return
            previously_awaited = awaited
        await collector.services.activity.wait(deadline)


def remaining_problems(collector: Collector) -> list[Finding]:
    """Return the collector's problems, with the writes whose event never came and the deletions that still wait."""
    findings = collector.problems()
    for cluster in _clusters(collector):
        findings.extend(_unfinished_objects(cluster))
    return sorted(findings, key=lambda finding: (str(finding.details["cluster"]), finding.path, finding.rule))


def _clusters(collector: Collector) -> Iterator[ClusterState]:
    return (cluster for source in collector.sources for cluster in source.clusters.values())


def _is_busy(collector: Collector) -> bool:
    """Return whether anything is still starting, listing, queued or being retried."""
    runners = collector.runners
    if not runners or not all(runner.has_looked and runner.source for runner in runners):
        return True
    if not collector.services.queue.is_idle(_is_periodic):
        return True
    return any(map(_is_starting, collector.sources)) or any(map(_awaits_resync, _clusters(collector)))


def _is_periodic(job: ClusterJob) -> bool:
    """Return whether a delayed job only looks again at what has been seen, so that a sweep need not wait for it."""
    return isinstance(job, Resync | ReadOwner | CheckBrake)


def _is_starting(source: WatchSource) -> bool:
    """Return whether a source has a watch with no result yet, or has not started and still may."""
    if not all(watch.has_result for watch in source.watches.by_name.values()):
        return True
    if source.has_started:
        return False
    if source.clusters:
        return not all(cluster.discovery_failed for cluster in source.clusters.values())
    return not source.watches.failing()


def _awaits_resync(cluster: ClusterState) -> bool:
    """Return whether a cluster needs a resync, and can be expected to get one."""
    if cluster.is_closed or cluster.discovery_failed:
        return False
    return cluster.has_deferred_jobs or cluster.apis.needs_resync


def _unfinished_objects(cluster: ClusterState) -> Iterator[Finding]:
    """Yield a finding for each object that awaits an event, a person, or a blocking dependent."""
    held = cluster.brake.waiting if cluster.brake and cluster.brake.state is BrakeState.HOLDING else {}
    for node in cluster.graph:
        if cluster.awaits_event(node.key):
            yield make_finding("event-missing", "error", cluster.location, node, messages.EVENT_MISSING())
        elif node.key in held:
            yield make_finding("deletion-held", "warning", cluster.location, node, messages.DELETION_HELD())
        elif blockers := blocking_dependents(node, cluster.graph):
            if len(blockers) == 1:
                note = messages.STILL_WAITING(blocker=blockers[0])
            else:
                note = messages.STILL_WAITING_FOR_MANY(blocker=blockers[0], others=len(blockers) - 1)
            yield make_finding("still-waiting", "warning", cluster.location, node, note)
