"""Setting the gauges among the metrics, which is done when they are read."""

from ..journal import location_of
from ..model.brake import BrakeState
from ..watching.source import SourceRole
from .collector import Collector
from .readiness import why_not_ready


def update_gauges(collector: Collector) -> None:
    """Add up each gauge for each shard. A standby has the series too, at zero."""
    services = collector.services
    metrics = services.journal.metrics
    metrics.clear_gauges()
    for runner in collector.runners:
        shard = runner.location.shard
        metrics.leading.labels(shard).inc(runner.source is not None)
        metrics.not_ready.labels(shard).inc(not runner.target.is_below and any(why_not_ready(runner)))
        for gauge in (metrics.clusters, metrics.objects, metrics.watches):
            gauge.labels(shard)
        for gauge in (metrics.queue_depth, metrics.retrying, metrics.held_deletions):
            gauge.labels(shard)
    for source in collector.sources:
        shard = source.location.shard
        metrics.clusters.labels(shard).inc(0 if source.role is SourceRole.APART else len(source.clusters))
        metrics.objects.labels(shard).inc(source.object_count())
        metrics.watches.labels(shard).inc(len(source.watches.by_name))
        brakes = (cluster.brake for cluster in source.clusters.values() if cluster.brake)
        held = sum(len(brake.waiting) for brake in brakes if brake.state is BrakeState.HOLDING)
        metrics.held_deletions.labels(shard).inc(held)
    for cluster, (depth, retrying) in services.queue.backlogs().items():
        metrics.queue_depth.labels(cluster.location.shard).inc(depth)
        metrics.retrying.labels(cluster.location.shard).inc(retrying)
    for problem in collector.problems():
        metrics.problems.labels(location_of(problem).shard, problem.rule, problem.severity).inc()
    if services.trash:
        metrics.trash_bytes.set(services.trash.size)
        metrics.trash_max_bytes.set(services.trash.settings.max_bytes)
