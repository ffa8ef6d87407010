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
    branch = made.commit or plan.onto.commit
    # What the target has merged of the branch, git does not bring again, even if the target has since undone it.
    merged = (
        base for base in repo.history.merge_bases(tip, branch) if repo.history.is_ancestor(plan.onto.commit, base)
    )
    base = next(merged, plan.onto.commit)
    joined = repo.merges.plain(*map(repo.objects.tree_id, (base, tip, branch)))
    doubtful = set(joined.paths)
    for pick in (repo.objects.commit(patch.commit) for patch in plan.patches):
        replay = repo.merges.plain(repo.objects.parent_tree(pick), joined.tree, pick.tree)
        doubtful.update(replay.paths, repo.diffs.between(joined.tree, replay.tree))
    changed = {path for since in (plan.onto.commit, base) for path in repo.diffs.between(since, tip)}
    if paths := sorted(doubtful & changed):
        return made.with_error(messages.TARGET_CHANGED(target=made.target, paths=paths))
    return made
