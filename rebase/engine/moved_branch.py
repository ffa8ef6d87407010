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
    # A detached HEAD is no branch, and moves with whatever is checked out.
    now = None if branch.name == "HEAD" else repo.find(branch.name)
    if now not in (None, branch.commit, state.local_branch):
        return messages.BRANCH_MOVED(branch=branch.name, commit=branch.commit)
    remotes = repo.remotes()
    tracked = [f"{branch.name}@{{upstream}}"] if remotes and now else []
    for name in (*([branch.name] if now else []), *(f"{remote}/{branch.name}" for remote in remotes), *tracked):
        tip = repo.find(name)
        if tip and tip != branch.commit and is_ancestor(branch.commit, tip) and not is_ancestor(state.tip, tip):
            return messages.BRANCH_MOVED(branch=name, commit=branch.commit)
    return None
