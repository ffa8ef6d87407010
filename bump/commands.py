"""The `kfork bump` commands as functions.

In each, `folder` is any folder of the repository, or of the bump's worktree. If its kfork.toml lists repositories, they
are all taken, and the result is a `JointResult`. A failed step or build is a result. They raise `Refusal` if a person
must act before the command can run, and `KforkError` for bad input.
"""

from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.config import project_root, project_settings
from ..core.errors import KforkError
from ..core.git import Repository
from ..core.progress import Progress, quiet
from ..core.versions import require_version
from ..rebase.internal import is_rebasing
from . import messages
from .model import Request
from .operation import Bump, bump_session
from .reporting.render import write_reports
from .results import BumpResult, JointResult
from .together.joint import Action, JointBump
from .together.members import open_members


def apply(
    folder: Path,
    *,
    kubernetes: str,
    to: str | None = None,
    fork: str | None = None,
    require: Sequence[str] = (),
    branch: str | None = None,
    regenerate: bool = True,
    build: bool = True,
    dry_run: bool = False,
    signoff: bool | None = None,
    worktree: Path | None = None,
    progress: Progress = quiet,
) -> BumpResult | JointResult:
    """Take a project that depends on Kubernetes to the release `kubernetes`, on the new branch `to`.

    `fork` is a fork of Kubernetes to take all its modules from, and `require` are other modules to move, each as
    MODULE@VERSION. `branch` is where to start, by default HEAD; with it, only this repository is taken. `regenerate`
    syncs copies and runs generators, and `build` has Go check the result. `dry_run` only shows the pins and findings,
    and needs no `to`.

    Called again with the same arguments, it finishes a bump that was killed, or reports on the finished one.
    """
    if not (to or dry_run):
        raise messages.BRANCH_MISSING()
    require_version(kubernetes)
    request = Request(
        kubernetes=kubernetes, to=to or "", fork=fork, require=tuple(require), regenerate=regenerate, build=build
    )
    with _joint(folder, progress, wanted=branch is None) as joint:
        if joint and worktree:
            raise messages.WORKTREE_FOR_SEVERAL()
        if joint:
            return joint.start(request, signoff=signoff, dry_run=dry_run)
    with Repository(folder) as repo:
        bump = Bump(repo, folder, progress)
        if dry_run:
            return bump.dry_run(request, branch or "HEAD")
        return bump.start(request, branch or "HEAD", signoff=signoff, worktree=folder / worktree if worktree else None)


def status(folder: Path) -> BumpResult | JointResult | None:
    """Describe the bump in progress, or the last one of several repositories. Return None if there is neither."""
    with _joint(folder, quiet) as joint:
        if joint and (found := joint.status()):
            return found
    if not (project_root(folder) / ".git").exists() and joint:
        return None
    with Repository(folder) as repo:
        return Bump(repo, folder).status()


def resume(folder: Path, *, progress: Progress = quiet) -> BumpResult | JointResult:
    """Go on after a failed step or build, or after a kill. This is `kfork bump continue`."""
    return _act(folder, lambda session: session.resume(), progress)


def skip(folder: Path, *, reason: str | None = None, progress: Progress = quiet) -> BumpResult | JointResult:
    """Leave out the failed step, or accept the failed build, and go on. `reason` is kept for reviewers."""
    return _act(folder, lambda session: session.skip(reason), progress)


def abort(folder: Path) -> BumpResult | JointResult:
    """Give up the bump in progress. The worktree is saved in a commit, then deleted. Finished branches stay."""
    return _act(folder, lambda session: session.abort(), quiet, goes_on=False)


def report(folder: Path, out: Path | None = None) -> BumpResult:
    """Describe this repository's bump in progress, or else its last one.

    With `out`, a folder relative to `folder`, also write bump-report.md and bump-report.html there.
    """
    root = project_root(folder)
    if not (root / ".git").exists() and (listed := project_settings(root).repository):
        raise messages.REPORT_OF_SEVERAL(path=listed[0].path)
    with Repository(folder) as repo:
        bump = Bump(repo, folder)
        result = bump.status() or bump.last()
    if result is None:
        raise messages.NOTHING_TO_REPORT()
    return result._replace(reports=write_reports(result, folder / out)) if out else result


def is_only_bumping(folder: Path) -> bool:
    """Return whether `kfork rebase continue` and its kin can only be meant for a bump."""
    with Repository(folder) as repo:
        state = bump_session(repo, folder).current()
        return state is not None and (state.worktree_holds(folder) or not is_rebasing(repo))


def _act(folder: Path, action: Action, progress: Progress, *, goes_on: bool = True) -> BumpResult | JointResult:
    is_wanted = goes_on
    # An abort works even if kfork.toml has become unreadable.
    with suppress(KforkError):
        is_wanted = bool(project_settings(project_root(folder)))
    with _joint(folder, progress, wanted=is_wanted) as joint:
        if joint and (result := joint.act(action, goes_on=goes_on)):
            return result
    with Repository(folder) as repo:
        bump = Bump(repo, folder, progress)
        return bump.run(lambda: action(bump.session))


@contextmanager
def _joint(folder: Path, progress: Progress, *, wanted: bool = True) -> Generator[JointBump | None]:
    """Yield the commands on all repositories, if the project lists any and the folder is not in a bump's worktree."""
    root = project_root(folder)
    if not wanted or _is_in_worktree(root) or not project_settings(root).repository:
        yield None
        return
    with open_members(root) as members:
        yield JointBump(members, folder, progress)


def _is_in_worktree(root: Path) -> bool:
    if not (root / ".git").is_file():
        return False
    with Repository(root) as repo:
        state = bump_session(repo, root).current()
        return state is not None and state.worktree_holds(root)
