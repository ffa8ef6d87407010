"""The collector's Prometheus metrics. No label names a tenant, so the number of series does not grow with tenants."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class CollectorMetrics:
    """The metrics of one collector, in a registry of their own."""

    def __init__(self) -> None:
        registry = CollectorRegistry()
        self.registry = registry
        ProcessCollector(registry=registry)

        def counter(name: str, description: str, *labels: str) -> Counter:
            return Counter(f"kfork_gc_{name}", description, labels, registry=registry)

        def gauge(name: str, description: str, *labels: str) -> Gauge:
            return Gauge(f"kfork_gc_{name}", description, labels, registry=registry)

        self.changes = counter("changes", "Writes to objects.", "event")
        self.requests = counter("requests", "Requests to API servers. Code 0 is no answer.", "method", "code")
        self.resyncs = counter("resyncs", "Discoveries of a cluster's APIs.", "result")
        self.lists = counter("lists", "Whole lists of a watched kind.")
        self.lock_holds = Histogram(
            "kfork_gc_lock_hold_seconds", "How long a resync held a cluster's workers back.", registry=registry
        )
        self.clusters = gauge("clusters", "Logical clusters in memory.")
        self.objects = gauge("objects", "Objects in memory.")
        self.watches = gauge("watches", "Watched kinds, those set aside included.")
        self.problems = gauge("problems", "Current problems.", "rule")
        self.queue_depth = gauge("queue_depth", "Jobs that wait for a worker.")
        self.retrying = gauge("retrying", "Jobs that will be tried again.")
        self.leading = gauge("leading", "Shards or named clusters that this process serves now.")

    def count_request(self, method: str, status: int) -> None:
        """Count one request to an API server. The status is 0 if no answer came."""
        self.requests.labels(method, status).inc()
