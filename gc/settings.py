"""What to collect, and how."""

import re
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import KforkError


@dataclass(frozen=True, kw_only=True)
class Settings:
    """With neither `clusters` nor `all_clusters`, the one cluster that the kubeconfig points at. Times are seconds."""

    kubeconfig: Path | None = None
    context: str | None = None
    clusters: tuple[str, ...] = ()
    all_clusters: bool = False
    # With `all_clusters`, only these.
    shards: tuple[str, ...] = ()
    # Resources, such as `widgets.example.com`, and groups whose objects are never listed or collected.
    ignore: tuple[str, ...] = ()
    dry_run: bool = False
    resync_period: float = 30
    # For the whole process. 0 is no limit.
    qps: float = 200
    workers: int = 64

    def __post_init__(self) -> None:
        if self.clusters and self.all_clusters:
            raise KforkError("--cluster and --all-clusters exclude each other", "Give one of them.")
        if self.shards and not self.all_clusters:
            raise KforkError("--shard goes with --all-clusters", "Add --all-clusters.")
        if not 0 <= self.qps < float("inf"):
            raise KforkError(f"--qps is {self.qps}", "Give a number of requests a second, or 0 for no limit.")
        if odd := [name for name in self.ignore if not re.fullmatch(r"[-\w]+(?:\.[-\w]+)*", name)]:
            raise KforkError(f"--ignore: `{odd[0]}` is not one resource or group", "Repeat the flag for each.")
        if self.workers < 1:
            raise KforkError(f"--workers is {self.workers}", "Give at least 1.")
        if not self.resync_period > 0:
            raise KforkError("--resync-period must be more than zero", "Give a time such as 30s.")


@dataclass(frozen=True, kw_only=True)
class Election:
    name: str = "kfork-gc"
    # None is the namespace of the kubeconfig's context, or of the pod.
    namespace: str | None = None
    duration: float = 15

    def __post_init__(self) -> None:
        if self.duration < 1:
            raise KforkError("--lease-duration must be at least a second", "Give a time such as 15s.")
