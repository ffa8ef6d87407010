"""How to migrate, and what came of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...core.errors import KforkError
from ...core.findings import Finding, Severity

Outcome = Literal["new", "current", "planned", "migrated", "bound", "refused", "failed", "held-back"]


@dataclass(frozen=True, kw_only=True)
class Migration:
    """With neither `clusters` nor `all_clusters`, the one cluster that the kubeconfig points at."""

    kubeconfig: Path | None = None
    context: str | None = None
    clusters: tuple[str, ...] = ()
    all_clusters: bool = False
    dry_run: bool = False
    backup: Path | None = None
    allow_pruning: bool = False
    via_status: bool = False
    workers: int = 16
    page_size: int = 500
    # The seconds for which a server or a webhook may keep failing.
    timeout: float = 180

    def __post_init__(self) -> None:
        if self.clusters and self.all_clusters:
            raise KforkError("--cluster and --all-clusters exclude each other", "Give one of them.")
        if min(self.workers, self.page_size) < 1:
            raise KforkError("--workers and --page-size must be at least 1", "Give a larger number.")


@dataclass
class Migrated:
    """One CRD of one cluster."""

    cluster: str
    name: str
    outcome: Outcome = "current"
    storage_version: str | None = None
    # As they were found.
    stored_versions: tuple[str, ...] = ()
    # The live or stored versions that the new CRD lacks.
    dropped_versions: tuple[str, ...] = ()
    objects: int = 0
    # The objects that the server wrote anew.
    rewritten: int = 0
    # The objects whose managedFields named a dropped version.
    repaired: int = 0
    backups: list[str] = field(default_factory=list[str])


@dataclass
class Outcomes:
    """Findings are also told at once, since a warning after the writes would be too late."""

    on_finding: Callable[[Finding], None] = lambda _: None
    # Told a task's name, and how much of its total is done.
    on_progress: Callable[[str, int, int], None] = lambda _name, _done, _total: None
    crds: list[Migrated] = field(default_factory=list[Migrated])
    findings: list[Finding] = field(default_factory=list[Finding])

    def say(self, about: Migrated, rule: str, severity: Severity, message: str, item: str = "") -> None:
        path = f"{about.name}/{item}" if item else about.name
        self.findings.append(Finding(rule, severity, path, None, message, {"cluster": about.cluster}))
        self.on_finding(self.findings[-1])
