"""The collector's Prometheus metrics. No label names a tenant, so the number of series does not grow with tenants."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class CollectorMetrics:
    """The metrics of one collector, in a registry of their own. The first label is the shard, unless none applies."""

    def __init__(self) -> None:
        registry = CollectorRegistry()
        self.registry = registry
        self._shard_gauges: list[Gauge] = []
        ProcessCollector(registry=registry)

        def counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(f"kfork_gc_{name}", description, ("shard", *labels), registry=registry)

        def gauge(name: str, description: str, *labels: str) -> Gauge:
            self._shard_gauges.append(Gauge(f"kfork_gc_{name}", description, ("shard", *labels), registry=registry))
            return self._shard_gauges[-1]

        self.changes = counter("changes", "Writes to objects.", "event")
        self.requests = counter("requests", "Requests to API servers. Code 0 is no answer.", "method", "code")
        # Finding a series by its labels takes several times as long as counting, and each deletion counts in two.
        self._change_series = cache(self.changes.labels)
        self._request_series = cache(self.requests.labels)
        self.resyncs = counter("resyncs", "Discoveries of a cluster's APIs.", "result")
        self.lists = counter("lists", "Whole lists of a watched kind.")
        self.lock_holds = Histogram(
            "kfork_gc_lock_hold_seconds",
            "How long a resync held a cluster's workers back.",
            ["shard"],
            registry=registry,
        )
        self.clusters = gauge("clusters", "Logical clusters in memory.")
        self.objects = gauge("objects", "Objects in memory.")
        self.watches = gauge("watches", "Watched kinds, those set aside included.")
        self.problems = gauge("problems", "Current problems.", "rule", "severity")
        self.queue_depth = gauge("queue_depth", "Jobs that wait for a worker.")
        self.retrying = gauge("retrying", "Jobs that will be tried again.")
        self.leading = gauge("leading", "Shards or named clusters that this process serves now.")
        self.not_ready = gauge("not_ready", "Shards or named clusters for which /readyz fails.")
        self.held_deletions = gauge("held_deletions", "Deletions that the brake holds.")
        self.trash_bytes = Gauge("kfork_gc_trash_bytes", "The size of the trash.", registry=registry)
        self.trash_max_bytes = Gauge("kfork_gc_trash_max_bytes", "The limit on that size.", registry=registry)

    def clear_gauges(self) -> None:
        """Drop the series of every shard's gauges, so that they can be added up anew."""
        for gauge in self._shard_gauges:
            gauge.clear()

    def count_request(self, shard: str, method: str, status: int) -> None:
        """Count one request to an API server. The status is 0 if no answer came."""
        self._request_series(shard, method, status).inc()

    def count_change(self, shard: str, event: str) -> None:
        """Count one write to an object."""
        self._change_series(shard, event).inc()
