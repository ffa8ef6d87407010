"""Naming what a person wrote in earlier rebases of a branch, and a new rebase of that branch does not have."""

from ...core.git import Repository
from ...core.notes import Note
from ..model import Ref
from . import messages
from .state import EarlierWork, State


def find_earlier_work(repo: Repository, last: State | None, branch: Ref) -> tuple[EarlierWork, ...]:
    """Return a person's commits in the last rebase, and those that it lacked of the rebases before.

    There are none once the branch has moved onto that rebase's base.
    """
    if last is None or last.journal is None or last.plan.branch.name != branch.name:
        return ()
    if repo.find(last.plan.onto.commit) and repo.history.is_ancestor(last.plan.onto.commit, branch.commit):
        return ()
    commits = [
        commit
        for answer in last.journal.answers
        for commit in answer.commits or [answer.content]
        # A record repeats the commit that resolves a conflict.
        if commit and not (answer.record and commit == answer.content)
    ]
    tip = repo.find(f"refs/heads/{last.options.to}")
    if tip and repo.find(last.tip) and repo.history.is_ancestor(last.tip, tip):
        commits += repo.history.first_parents(tip, f"^{last.tip}")
    work = (*last.earlier_work, *(EarlierWork(last.options.to, commit) for commit in commits))
    # Git may have pruned the commits of a branch that was deleted.
    return tuple(one for one in work if repo.find(one.commit))


def name_missing_work(repo: Repository, state: State) -> list[Note]:
    """Forget the earlier work whose changes the result has, and return notes on the rest."""
    tree = repo.objects.tree_id(state.tip)

    def is_missing(work: EarlierWork) -> bool:
        merge = repo.merges.pick(repo.objects.commit(work.commit), tree)
        return bool(merge.conflicts) or merge.tree != tree

    state.earlier_work = tuple(filter(is_missing, state.earlier_work))
    return [
        messages.EARLIER_WORK(to=name, commits=[work.commit for work in state.earlier_work if work.branch == name])
        for name in dict.fromkeys(work.branch for work in state.earlier_work)
    ]
