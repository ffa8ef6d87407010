"""Confirming that an exported series gives what a rebase of its branch does, by rehearsing both on their own base."""

from ...core.config import RebaseSettings
from ...core.errors import KforkError
from ...core.git import Repository
from ..conflicts.dropped_in_merges import without_dropped
from ..ends import Ends
from ..model import Ref
from ..planning.messages import OVERRIDE_AMBIGUOUS, OVERRIDES_DISAGREE
from ..planning.planner import make_plan
from ..planning.repeats import is_repeat, picked_if_needed
from ..series.merge_changes import MERGE_CHANGES_TITLE


def files_unlike_a_rebase(repo: Repository, base: str, branch: str, linear: str, settings: RebaseSettings) -> set[str]:
    """Return the files in which a branch and its linear series differ, once the planner has dropped what it drops."""
    try:
        return set(repo.diffs.between(*(_replayed(repo, base, tip, settings) for tip in (branch, linear))))
    except KforkError as error:
        # These stop a rebase, so there is no result to compare with.
        if OVERRIDE_AMBIGUOUS.matches(error) or OVERRIDES_DISAGREE.matches(error):
            return set()
        raise


def _replayed(repo: Repository, base: str, tip: str, settings: RebaseSettings) -> str:
    """Return the tree that the planned picks give on the series' own base, with each winning its conflicts."""
    start, tree = Ref(base, base), repo.objects.tree_id(base)
    patches = make_plan(repo, Ends(start, Ref(tip, tip), start), settings).patches
    drops = [patch.commit for patch in patches if patch.reason in ("tagged", "regenerated", "requested")]
    for planned in patches:
        patch = picked_if_needed(planned, {*drops}, patches) if is_repeat(planned) else planned
        if patch.action != "drop":
            commit = repo.objects.commit(patch.commit)
            if patch.subject.endswith(f": {MERGE_CHANGES_TITLE}") and not patch.forced:
                commit = without_dropped(repo, commit, drops)
            tree = repo.merges.take_side(repo.merges.pick(commit, tree), "theirs")
    return tree
