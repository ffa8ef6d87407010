"""Telling when a collector has done all that it can, and what is left then."""

import asyncio

from ..core.findings import Finding
from .cluster import Cluster
from .collector import Collector
from .jobs import Confirm, Resync
from .journal import finding
from .model import Standing
from .rules import blocks
from .source import POLL_SECONDS, Source

# How long the event of a write may take before the sweep gives up on it.
_EVENT_SECONDS = 15


async def until_swept(collector: Collector) -> None:
    loop = asyncio.get_running_loop()
    busy_at, awaited = loop.time(), 0
    while True:
        await asyncio.sleep(POLL_SECONDS)
        before, awaited = awaited, sum(len(c.awaited) for source in collector.sources for c in source.clusters.values())
        if _is_busy(collector):
            busy_at = loop.time()
        elif not awaited or loop.time() > busy_at + _EVENT_SECONDS:
            return
        elif awaited != before:
            busy_at = loop.time()


def _is_busy(collector: Collector) -> bool:
    if not collector.has_begun or not collector.services.queue.is_idle(lambda job: isinstance(job, Resync | Confirm)):
        return True
    for source in collector.sources:
        if not source.started and not _cannot_start(source):
            return True
        if not all(watch.tried for watch in source.watches.by_name.values()):
            return True
        if any(_awaits_resync(cluster) for cluster in source.clusters.values()):
            return True
    return False


def _awaits_resync(cluster: Cluster) -> bool:
    behind = bool(cluster.parked) or cluster.synced < cluster.changes
    return behind and not cluster.closed and not cluster.is_undiscoverable


def _cannot_start(source: Source) -> bool:
    if source.clusters:
        return all(cluster.is_undiscoverable for cluster in source.clusters.values())
    return bool(source.watches.problems)


def leftovers(collector: Collector) -> list[Finding]:
    findings = collector.problems()
    for cluster in (cluster for source in collector.sources for cluster in source.clusters.values()):
        for node in cluster.graph:
            if node.key in cluster.awaited:
                said = "Its change was not reported back, so what follows from it is not done."
                findings.append(finding("event-missing", "error", cluster.name, node, said))
            elif node.standing is Standing.WAITING:
                blockers = [dependent for dependent in cluster.graph.dependents(node.uid) if blocks(dependent, node)]
                if blockers:
                    more = f" and {len(blockers) - 1} more" if blockers[1:] else ""
                    said = f"Its foreground deletion waits for {blockers[0]}{more}."
                    findings.append(finding("still-waiting", "warning", cluster.name, node, said))
    return sorted(findings, key=lambda found: (str(found.details["cluster"]), found.path, found.rule))
