"""What the bump commands return."""

from pathlib import Path
from typing import Literal, NamedTuple

from ..core.findings import Finding
from ..rebase import RebaseResult
from .model import BrokenApi, Pin


class BumpResult(NamedTuple):
    """How far the bump of one repository has got, what it did, and what is left. Paths are from the root."""

    # The branches, the steps, the worktree and the stop, as for a rebase with no patches.
    run: RebaseResult
    # Such as v1.31.6, or None if that can't be told, and v1.32.3.
    old_release: str | None
    release: str
    pins: tuple[Pin, ...]
    # Go's errors, by their cause.
    broken: tuple[BrokenApi, ...]
    findings: tuple[Finding, ...]
    # What the release adds, removes and switches, as names under headings.
    news: dict[str, list[str]]
    # The files that hold the report.
    reports: tuple[Path, ...] = ()

    @property
    def status(self) -> str:
        """The status, as for a rebase."""
        return self.run.status

    @property
    def needs_a_person(self) -> bool:
        """Whether it has stopped, or has found an error."""
        has_errors = self.status != "aborted" and any(finding.severity == "error" for finding in self.findings)
        return self.run.needs_a_person or has_errors


class UnpublishedPin(NamedTuple):
    """A pin of another repository's commit that no remote is known to have."""

    path: str
    module: str
    version: str
    repository: str
    # A commit that a remote has with the same files, as after a squash merge. It is the one to pin.
    published: str | None = None


class RepositoryRun(NamedTuple):
    """Where one of several repositories stands."""

    name: str
    path: Path
    operation: Literal["bump", "rebase"]
    # None if it has not been started.
    result: BumpResult | RebaseResult | None = None
    unpublished: tuple[UnpublishedPin, ...] = ()

    @property
    def status(self) -> str:
        """The status of its operation, or "pending"."""
        return self.result.status if self.result else "pending"


class JointResult(NamedTuple):
    """Where each repository of kfork.toml stands, in the order in which they are taken."""

    release: str
    # None for a dry run that names no branch.
    to: str | None
    repositories: tuple[RepositoryRun, ...]

    @property
    def status(self) -> str:
        """The status of the first repository that is not finished."""
        return next((run.status for run in self.repositories if run.status != "finished"), "finished")

    @property
    def needs_a_person(self) -> bool:
        """Whether any repository has stopped, has an error, or is still to be taken."""
        return self.status == "pending" or any(run.result and run.result.needs_a_person for run in self.repositories)
