"""The collector's settings: what to collect, how fast, and how to elect a leader."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from . import messages

# Where /metrics, /healthz and /readyz are served unless another address is given.
DEFAULT_HEALTH_HOST = "127.0.0.1"
DEFAULT_HEALTH_PORT = 9380

_RESOURCE_OR_GROUP = re.compile(r"[-\w]+(?:\.[-\w]+)*")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Where and how to collect garbage. An invalid value raises a KforkError.

    With neither `clusters` nor `all_clusters`, the collector serves the one cluster that the kubeconfig points at.
    """

    # None is KUBECONFIG, ~/.kube/config or the pod's credentials.
    kubeconfig: Path | None = None
    # None is the kubeconfig's current context.
    context: str | None = None
    # Logical clusters of kcp, by name or path.
    clusters: tuple[str, ...] = ()
    # Whether to serve every logical cluster of kcp's shards.
    all_clusters: bool = False
    # With `all_clusters`, the only shards to serve.
    shards: tuple[str, ...] = ()
    # Resources, such as `widgets.example.com`, and groups whose objects are never listed or collected.
    ignore: tuple[str, ...] = ()
    # Whether to log what would be done, and write nothing.
    dry_run: bool = False
    # The seconds between discoveries of a cluster's APIs, when no event calls for one.
    resync_period: float = 30
    # The maximum number of requests a second, for the whole process. 0 is no limit.
    qps: float = 200
    # The maximum number of objects to work on at once.
    workers: int = 64

    def __post_init__(self) -> None:
        if self.clusters and self.all_clusters:
            raise messages.CLUSTERS_AND_ALL_CLUSTERS()
        if self.shards and not self.all_clusters:
            raise messages.SHARD_WITHOUT_ALL_CLUSTERS()
        if self.qps < 0 or not math.isfinite(self.qps):
            raise messages.INVALID_QPS(qps=self.qps)
        for name in self.ignore:
            if not _RESOURCE_OR_GROUP.fullmatch(name):
                raise messages.INVALID_IGNORE(name=name)
        if self.workers < 1:
            raise messages.INVALID_WORKERS(workers=self.workers)
        if self.resync_period <= 0 or math.isnan(self.resync_period):
            raise messages.INVALID_RESYNC_PERIOD()


@dataclass(frozen=True, kw_only=True)
class LeaderElection:
    """The Lease that a collector must hold to serve a shard or a named cluster."""

    name: str = "kfork-gc"
    # None is the namespace of the kubeconfig's context, or of the pod.
    namespace: str | None = None
    # The seconds for which the others wait before they replace a leader that has stopped renewing.
    duration: float = 15

    def __post_init__(self) -> None:
        if self.duration < 1:
            raise messages.INVALID_LEASE_DURATION()
