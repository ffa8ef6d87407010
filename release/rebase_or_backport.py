"""Deciding whether `kfork rebase continue`, `skip` or `abort` is meant for the rebase or for backports.

It is in `release` because that is the lowest package that knows both.
"""

from pathlib import Path

from .. import rebase
from ..core.git import Repository
from ..core.progress import Progress, quiet
from ..rebase import RebaseResult
from ..rebase.internal import rebase_session
from .backports.commands import StopAction, resume_backports
from .backports.operation import InProgress
from .backports.results import Backport


def act_on_stop(
    folder: Path, action: StopAction, progress: Progress = quiet, reason: str | None = None, *, fold: bool = False
) -> RebaseResult | list[Backport]:
    """Run `kfork rebase continue`, `skip` or `abort` on the rebase, or on backports if it can mean only those.

    People type the rebase's commands at a backport's stop too, out of habit.
    """
    if _is_meant_for_backports(folder):
        return resume_backports(folder, action, progress=progress, reason=reason)
    if action == "abort":
        return rebase.abort(folder)
    if action == "skip":
        return rebase.skip(folder, progress=progress, reason=reason)
    return rebase.resume(folder, progress=progress, fold=fold)


def _is_meant_for_backports(folder: Path) -> bool:
    """Return whether the folder is in a backport's worktree, or backports are all that is in progress."""
    with Repository(folder) as repo:
        backports = InProgress.load(repo)
        if not (backports.states or backports.unreadable):
            return False
        if backports.with_worktree_at(folder):
            return True
        stopped_rebase = rebase_session(repo, folder).current()
        if stopped_rebase is None:
            return True
        # An unreadable backport's worktree is not known, but like all of kfork's it is linked and detached.
        may_be_in_its_worktree = bool(backports.unreadable) and repo.is_linked and repo.current_branch() is None
        return may_be_in_its_worktree and not stopped_rebase.worktree_holds(folder)
