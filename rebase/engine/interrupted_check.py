"""Keeping the commits that a person makes in the worktree after they have interrupted a build or a command."""

from collections.abc import Generator
from contextlib import contextmanager

from ...core.git import Worktree
from . import messages, own_commits
from .context import Context

_ACTION = "kfork --exec"
# With these, git's reflog tells the commits that a command makes from those of a person.
COMMAND_VARIABLES = {"GIT_REFLOG_ACTION": _ACTION}


@contextmanager
def checking(context: Context, commit: str) -> Generator[Worktree]:
    """Check out a commit for a check. If the block does not end, the stored state still names that commit."""
    state = context.state
    worktree = context.worktrees.check_out_for_commands(commit)
    state.being_checked = commit
    context.store.save(state)
    yield worktree
    state.being_checked = None
    context.store.save(state)


def recover_commits(context: Context) -> bool:
    """Check out the tip with a person's commits on it, as at a stop. Return False if there are none to keep.

    Commits that may not be theirs, or that do not apply to the tip, are left for the next checkout to set aside.
    """
    state, history, worktree = context.state, context.repo.history, context.worktrees.existing()
    if state.being_checked is None or worktree is None:
        return False
    head = worktree.head()
    # A bisection has an earlier commit checked out.
    base = state.tip if history.is_ancestor(state.tip, head) else state.being_checked
    if head == base or not history.is_ancestor(base, head):
        return False
    commits = history.first_parents(head, f"^{base}")
    # Kfork may have been killed while it moved on to another commit of the series.
    if history.is_ancestor(commits[0], state.tip) or not worktree.reached_by(_ACTION).isdisjoint(commits):
        return False
    tip = head if base == state.tip else _carried(context, commits)
    if tip is None:
        return False
    # What is not committed may be the command's output, so it is set aside rather than refused.
    state.accounted_tree = context.tree_of(head)
    context.worktrees.check_out(tip)
    state.being_checked = None
    state.notes.append(messages.COMMITS_KEPT(subjects=[context.repo.objects.commit(one).subject for one in commits]))
    return True


def _carried(context: Context, commits: list[str]) -> str | None:
    """Put all of the commits on the tip, and return the new tip. Return None if one does not apply."""
    tip: str | None = context.state.tip
    for commit in commits:
        is_merge = len(context.repo.objects.commit(commit).parents) > 1
        if is_merge or (tip := own_commits.copy(context, commit, tip)) is None:
            return None
    return tip
