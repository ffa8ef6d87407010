"""Checking a backport's branch against a target that has moved since the branch was begun."""

from ...core.errors import KforkError
from ...core.git import Repository
from ..project import find_branch
from . import messages
from .results import Backport


def checked_against_target(repo: Repository, made: Backport) -> Backport:
    """Return a finished backport, with an error if what it found on the target may be there no longer.

    Git merges the branch with the target's tip. In each file that the target has changed since, a replay of the commits
    on that merge must change nothing.
    """
    if made.report is None or made.report.status != "finished":
        return made
    plan = made.report.plan
    try:
        tip = find_branch(repo, made.target, "--to").commit
    except KforkError:
        # Nothing can be merged into a target that is gone.
        return made
    # A local branch that lags behind the remote one of the same name is not a later state of it.
    if repo.history.is_ancestor(tip, plan.onto.commit):
        return made
    old, new, result = map(repo.objects.tree_id, (plan.onto.commit, tip, made.commit or plan.onto.commit))
    joined = repo.merges.plain(old, new, result)
    doubtful = set(joined.paths)
    for pick in (repo.objects.commit(patch.commit) for patch in plan.patches):
        replay = repo.merges.plain(repo.objects.parent_tree(pick), joined.tree, pick.tree)
        doubtful.update(replay.paths, repo.diffs.between(joined.tree, replay.tree))
    if paths := sorted(doubtful.intersection(repo.diffs.between(old, new))):
        return made.with_error(messages.TARGET_CHANGED(target=made.target, paths=paths))
    return made
