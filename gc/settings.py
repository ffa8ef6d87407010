"""The collector's settings: what to collect, how fast, and how to elect a leader."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from . import messages
from .model.scope import Scope

# Where /metrics, /healthz and /readyz are served unless another address is given.
DEFAULT_HEALTH_HOST = "127.0.0.1"
DEFAULT_HEALTH_PORT = 9380

DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?")
_MOST_DELETIONS = 10**9
_RESOURCE_OR_GROUP = re.compile(r"[-\w]+(?:\.[-\w]+)*")


@dataclass(frozen=True, kw_only=True)
class ShardAccess:
    """The address and the credentials of one shard, as a kubeconfig's context has them."""

    shard: str
    # None is the one of the `Settings`, for each of these.
    kubeconfig: Path | None = None
    context: str | None = None


@dataclass(frozen=True, kw_only=True)
class TrashSettings:
    """Where objects are saved before they are deleted, and how much is kept."""

    folder: Path
    # In seconds.
    max_age: float = 7 * 24 * 3600
    max_bytes: int = 1 << 30

    def __post_init__(self) -> None:
        if not (self.max_age > 0 and self.max_bytes > 0):
            raise messages.INVALID_TRASH_LIMIT()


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
    workers: int = 32
    # The only namespace to collect in. None is all of them, and the cluster-scoped objects.
    namespace: str | None = None
    # If there are any, the only resources and groups to collect.
    only: tuple[str, ...] = ()
    # Whether to serve every workspace below the named ones too.
    recursive: bool = False
    # The shards that have their own address and credentials. The others get those of the kubeconfig.
    shard_access: tuple[ShardAccess, ...] = ()
    # None is to keep no copy of what is deleted.
    trash: TrashSettings | None = None
    # After this many deletions in a minute, a cluster's deletions are held until a person lets them go on.
    max_deletions: int | None = None
    # Whether to record each deletion as an Event in the object's namespace.
    record_events: bool = False

    @property
    def scope(self) -> Scope:
        """The part of each cluster that is collected."""
        return Scope(self.ignore, self.only, self.namespace or "")

    def __post_init__(self) -> None:
        if self.clusters and self.all_clusters:
            raise messages.CLUSTERS_AND_ALL_CLUSTERS()
        if self.shards and not self.all_clusters:
            raise messages.SHARD_WITHOUT_ALL_CLUSTERS()
        if self.qps < 0 or not math.isfinite(self.qps):
            raise messages.INVALID_QPS(qps=self.qps)
        for template, names in ((messages.INVALID_IGNORE, self.ignore), (messages.INVALID_ONLY, self.only)):
            for name in names:
                if not _RESOURCE_OR_GROUP.fullmatch(name):
                    raise template(name=name)
        if self.namespace is not None and not DNS_LABEL.fullmatch(self.namespace):
            raise messages.INVALID_NAMESPACE(namespace=self.namespace)
        if self.all_clusters and (self.namespace or self.only or self.recursive):
            raise messages.TENANT_OPTION_WITH_ALL_CLUSTERS()
        if self.max_deletions is not None and not 1 <= self.max_deletions <= _MOST_DELETIONS:
            raise messages.INVALID_MAX_DELETIONS(number=self.max_deletions)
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
