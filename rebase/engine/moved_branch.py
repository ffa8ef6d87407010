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
    local = repo.find(f"refs/heads/{branch.name}")
    if local not in (None, branch.commit, state.local_branch):
        return messages.BRANCH_MOVED(branch=branch.name, commit=branch.commit)
    names = (branch.name, *(f"{remote}/{branch.name}" for remote in repo.remotes()))
    for name, tip in ((branch.name, local), *((name, repo.find(f"refs/remotes/{name}")) for name in names)):
        if tip and tip != branch.commit and is_ancestor(branch.commit, tip) and not is_ancestor(state.tip, tip):
            return messages.BRANCH_MOVED(branch=name, commit=branch.commit)
    return None
