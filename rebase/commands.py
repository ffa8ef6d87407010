"""The rebase commands as functions. `rebase report` is `kfork.project.rebase_report`, as it also needs `lifecycle`.

In each, `folder` is any folder of the repository, or of the rebase's worktree. A conflict or a failed step is a result.
They raise `Refusal` if a person must act before the command can run, and `KforkError` for bad input.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..core.config import load_settings
from ..core.findings import Finding
from ..core.git import Repository
from ..core.progress import Progress, quiet
from . import messages
from .auditing.compare import Auditor
from .auditing.findings import audit_findings
from .auditing.model import AuditReport
from .auditing.ranges import plan_between
from .conflicts.record_format import RecordedResolution
from .conflicts.recorded_resolutions import RecordedResolutions
from .ends import resolve_ends, split_range
from .engine import RebaseResult, dry_run, exec_commands
from .operation import Request, rebase_session, settings_for, start_rebase
from .planning.planner import make_plan
from .series.lint import lint_commits
from .sharing.share import ShareResult, share_rebase
from .sharing.take_over import LocalChoices, take_over_rebase


class LintResult(NamedTuple):
    """The result of `lint`."""

    # The `path` of each is an abbreviated commit id, or the range if that is empty.
    findings: list[Finding]
    # The number of commits that were checked.
    commits: int


def plan(
    folder: Path,
    *,
    onto: str,
    old_base: str | None = None,
    branch: str = "HEAD",
    recorded: bool = True,
    build: bool | None = None,
    progress: Progress = quiet,
) -> RebaseResult:
    """Show what `apply` would do to each patch, by running the same merges. No ref, index or file changes.

    The series is `old_base..branch`, and `old_base` is inferred if it is None. With `recorded`, conflicts that a person
    has resolved before count as resolved. With `build`, Go type-checks the result; None leaves that to kfork.toml.
    """
    with Repository(folder) as repo:
        ends = resolve_ends(repo, onto, old_base, branch)
        settings, notes = settings_for(repo, ends.branch)
        build = settings.build if build is None else build
        if build:
            progress("Planning. The plan is shown after Go has built its result, which --no-build leaves out.")
        planned = make_plan(repo, ends, settings, notes)
        return dry_run(repo, planned, settings, recorded=recorded, build=build, progress=progress)


def forecast(
    folder: Path, tags: Sequence[str], *, old_base: str | None = None, branch: str = "HEAD"
) -> list[RebaseResult]:
    """Plan a rebase onto each of several tags, each from the branch as it is now. Nothing is built."""
    return [plan(folder, onto=tag, old_base=old_base, branch=branch, build=False) for tag in dict.fromkeys(tags)]


def apply(
    folder: Path,
    *,
    onto: str,
    to: str,
    old_base: str | None = None,
    branch: str = "HEAD",
    regenerate: bool = True,
    signoff: bool | None = None,
    sign: bool | None = None,
    worktree: Path | None = None,
    progress: Progress = quiet,
    recorded: bool = True,
    command: str | Sequence[str] | None = None,
    build: bool | None = None,
    merge: bool | None = None,
) -> RebaseResult:
    """Replay the series onto `onto`, and make the new branch `to`. The old branch never moves.

    `old_base`, `branch`, `recorded` and `build` are as for `plan`. `regenerate` runs the regeneration steps. `worktree`
    is where to check out, if that is needed. `command` is one or more shell commands that must pass on the result. With
    `merge`, the new branch descends from the old one. Those two, `signoff` and `sign` come from the configuration if
    they are None.

    Called again with the same arguments, it finishes a rebase that was killed, or reports on the finished one.
    """
    with Repository(folder) as repo:
        ends = resolve_ends(repo, onto, old_base, branch)
        request = Request(
            ends,
            to,
            regenerate=regenerate,
            signoff=signoff,
            sign=sign,
            worktree=folder / worktree if worktree else None,
            recorded=recorded,
            commands=None if command is None else exec_commands(command),
            build=build,
            merge=merge,
        )
        return start_rebase(repo, request, partial(make_plan, repo, ends), folder, progress)


def status(folder: Path) -> RebaseResult | None:
    """Describe the rebase in progress, or return None if there is none."""
    with Repository(folder) as repo:
        return rebase_session(repo, folder).status()


def resume(folder: Path, *, progress: Progress = quiet, fold: bool = False) -> RebaseResult:
    """Go on after a resolved conflict, a failed step or a kill. This is `kfork rebase continue`.

    With `fold`, the commits that were made at a failed build or command join the patches that needed them.
    """
    with Repository(folder) as repo:
        return rebase_session(repo, folder, progress).resume(fold=fold)


def skip(folder: Path, *, progress: Progress = quiet, reason: str | None = None) -> RebaseResult:
    """Drop the conflicting patch, leave out the failed step or check, or accept an unproven result, and go on.

    `reason` is kept for reviewers. Accepting an unproven result without one raises `Refusal`.
    """
    with Repository(folder) as repo:
        return rebase_session(repo, folder, progress).skip(reason)


def undo(folder: Path, *, to: str | None = None, progress: Progress = quiet) -> RebaseResult:
    """Go back to the last stop that a person answered, or to the patch `to`, also after the rebase has finished.

    `to` is a patch's old or new commit, or a part of its subject. Later answers are used again where they still fit.
    """
    with Repository(folder) as repo:
        return rebase_session(repo, folder, progress).undo(to)


def share(folder: Path, *, remote: str = "origin", force: bool = False) -> ShareResult:
    """Push the rebase in progress, or else the last one, with its answers, for `take_over` or `sync` to go on from.

    Raises `Refusal` if that would replace somebody else's work on the remote, unless `force` is given.
    """
    with Repository(folder) as repo:
        return share_rebase(repo, rebase_session(repo, folder), remote, force=force)


def take_over(
    folder: Path,
    name: str | None = None,
    *,
    remote: str = "origin",
    command: str | Sequence[str] | None = None,
    worktree: Path | None = None,
    progress: Progress = quiet,
) -> RebaseResult:
    """Fetch a shared rebase, and replay it up to its stop. `name` is its new branch, if several are shared.

    Steps and commands are those of this clone's kfork.toml, or `command`. None is ever taken from the remote.
    """
    with Repository(folder) as repo:
        commands = None if command is None else exec_commands(command)
        choices = LocalChoices(folder, commands, folder / worktree if worktree else None)
        return take_over_rebase(repo, rebase_session(repo, folder, progress), remote, name, choices, progress)


def abort(folder: Path) -> RebaseResult:
    """Give up the rebase in progress, and take back its skips. The worktree is saved in a commit, then deleted."""
    with Repository(folder) as repo:
        return rebase_session(repo, folder).abort()


def resolutions(folder: Path, *, forget: Sequence[str] = ()) -> list[RecordedResolution]:
    """List the recorded resolutions, newest first, after deleting those whose ids are in `forget`."""
    with Repository(folder) as repo:
        recorded = RecordedResolutions(repo)
        if unknown := [name for name in forget if not recorded.exists(name)]:
            raise messages.UNKNOWN_RESOLUTION(id=unknown[0])
        recorded.forget(forget)
        return [record for record in recorded.all if record.id not in forget]


def audit(folder: Path, old: str, new: str) -> AuditReport:
    """Check that the series `new` lost nothing of the series `old`, whoever made it. Both are ranges, BASE..TIP.

    The result has the fate of each old patch, and a finding for each change that is lost, reworked or not compared.
    Raises `KforkError` if `old` has no patches, or if the new tip does not contain the new base.
    """
    with Repository(folder) as repo:
        old_plan, settings, new_tip = plan_between(repo, old, new)
        comparison = Auditor(repo, old_plan, settings, new_tip.commit).audit()
        findings = audit_findings(repo, old_plan.branch.commit, new_tip.commit, comparison)
        return AuditReport(comparison.patches, list(findings), repo.root)


def lint(folder: Path, revisions: str, *, upstream: Sequence[str] = ()) -> LintResult:
    """Check that each commit of the range `revisions`, BASE..TIP, has a tag in its subject that a rebase understands.

    Merges are skipped, and so are the commits that any ref in `upstream` contains. If no commit is left, that is a
    finding too. Raises `KforkError` if a name is unknown, or if the clone is shallow.
    """
    with Repository(folder) as repo:
        base, tip = (repo.resolve(name, "RANGE") for name in split_range(revisions, "RANGE"))
        repo.require_full_history()
        excluded = [base, *(repo.resolve(name, "--upstream") for name in upstream)]
        selection = [tip, *(f"^{commit}" for commit in excluded)]
        findings, commits = lint_commits(repo, revisions, selection, load_settings(repo, tip).rebase)
        return LintResult(findings, commits)
