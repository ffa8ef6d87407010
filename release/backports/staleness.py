"""Checking a backport's branch against a target that has moved since the branch was begun."""

from ...core.errors import KforkError
from ...core.git import Repository
from ...rebase import Plan
from ...rebase.engine import State
from ..project import find_branch
from . import messages
from .results import Backport


def checked_against_target(repo: Repository, made: Backport) -> Backport:
    """Return a finished backport, with an error if what it found on the target may be there no longer."""
    if made.report is None or made.report.status != "finished":
        return made
    plan = made.report.plan
    try:
        tip = find_branch(repo, made.target, "--to").commit
    except KforkError:
        # Nothing can be merged into a target that is gone.
        return made
    if paths := _doubtful_paths(repo, plan, made.commit or plan.onto.commit, tip):
        return made.with_error(messages.TARGET_CHANGED(target=made.target, paths=paths))
    return made


def is_spent(repo: Repository, earlier: State | None, plan: Plan) -> bool:
    """Return whether the target has merged an earlier backport's branch, so that it can't bring what a plan picks.

    Git brings no commit twice, even if the target has undone it. A branch of which only a part was merged may still do.
    """
    if earlier is None or set(earlier.plan.origins).isdisjoint(plan.origins):
        return False
    branch, tip, start = repo.find(f"refs/heads/{earlier.options.to}"), plan.onto.commit, earlier.plan.onto.commit
    if branch is None or all(patch.action == "drop" for patch in plan.patches):
        return False
    if not any(repo.history.is_ancestor(own, tip) for own in repo.history.first_parents(earlier.tip, f"^{start}")[:1]):
        return False
    return repo.history.is_ancestor(branch, tip) or bool(_doubtful_paths(repo, earlier.plan, branch, tip))


def _doubtful_paths(repo: Repository, plan: Plan, branch: str, tip: str) -> list[str]:
    """Return the files in which merging a plan's branch may not give the target's `tip` all of the plan's commits.

    Git merges the two. In each file that the target has changed since, a replay of the commits on that merge must
    change nothing.
    """
    # A local branch that lags behind the remote one of the same name is not a later state of it.
    if repo.history.is_ancestor(tip, plan.onto.commit):
        return []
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
    return sorted(doubtful & changed)
