"""Naming what a person wrote in the last rebase of a branch, and a new rebase of that branch does not repeat."""

from ...core.git import Repository
from ...core.notes import Note
from ..model import Ref
from . import messages
from .own_commits import is_copy
from .state import State
from .undo import journal_of


def earlier_work_note(repo: Repository, last: State | None, branch: Ref) -> Note | None:
    """Return a note on those commits, unless the branch has gained them or has moved onto the last rebase's base."""
    if last is None or last.journal is None or last.plan.branch.name != branch.name:
        return None
    # Git may have pruned a rebase that was given up.
    if not repo.find(last.tip) or repo.history.is_ancestor(last.plan.onto.commit, branch.commit):
        return None
    commits = [
        commit
        for answer in journal_of(repo, last).answers
        for commit in answer.commits or [answer.content]
        # A record repeats the commit that resolves a conflict.
        if commit and not (answer.record and commit == answer.content)
    ]
    gained = repo.history.commits(branch.commit, f"^{last.plan.branch.commit}", "--no-merges") if commits else []
    commits = [commit for commit in commits if not any(is_copy(repo, commit, patch) for patch in gained)]
    return messages.EARLIER_WORK(to=last.options.to, commits=commits) if commits else None
