"""Noticing the commits that the old branch has gained, here or on a remote, and that the result is without."""

from ...core.git import Repository
from ...core.notes import Note
from . import messages
from .state import State


def moved_branch_note(repo: Repository, state: State) -> Note | None:
    """Return a note if the branch is no longer at the commit that was planned."""
    branch, is_ancestor = state.plan.branch, repo.history.is_ancestor
    if state.plan.origins:
        # A backport has only picks, and no old branch.
        return None
    # A name such as HEAD~1 stands for another commit in each worktree.
    now = None if branch.name.startswith(("HEAD", "@")) else repo.find(branch.name)
    if now not in (None, branch.commit, state.local_branch):
        return messages.BRANCH_MOVED(branch=branch.name, commit=branch.commit)
    remotes = repo.remotes()
    tracked = [f"{branch.name}@{{upstream}}"] if remotes and now else []
    for name in (*([branch.name] if now else []), *(f"{remote}/{branch.name}" for remote in remotes), *tracked):
        tip = repo.find(name)
        if tip is None or is_ancestor(tip, branch.commit) or is_ancestor(state.tip, tip):
            continue
        if is_ancestor(branch.commit, tip):
            return messages.BRANCH_MOVED(branch=name, commit=branch.commit)
        # Upstream's branch may have the same name, but it has none of the fork's commits.
        shared = repo.history.merge_bases(tip, branch.commit) if name != branch.name else []
        if not all(is_ancestor(base, state.plan.fork_point) for base in shared):
            return messages.BRANCH_DIVERGED(branch=name, commit=branch.commit)
    return None
