"""A conflict in a file that upstream never changed is the fork's own, and the fork's history has the answer.

It comes from patches that were written side by side, and that a person then merged by hand.
"""

from collections.abc import Iterator

from ....core.git import Merge
from ....core.go.derived import is_derived
from ....core.notes import NoteTemplate
from ...model import Patch
from ..resolver import ALTERING_DROPS, Decision, Pick, Resolved

NAME: str = "fork-only"

AS_IN_FORK = NoteTemplate("fork-only-final", "taken from the fork, since upstream never changed it")
AS_IN_PATCH = NoteTemplate(
    "fork-only-for-now", "the patch's lines for now, since upstream never changed it; it ends as in the fork"
)


def resolve(pick: Pick) -> Iterator[Decision]:
    """Give each such file the fork's final content at its last patch, and the patch's lines before that.

    The planner's patch of the changes made in merge commits then makes up whatever is still missing.
    """
    plan, objects = pick.plan, pick.repo.objects
    for path, stages in pick.files() if plan.fork else ():
        if is_derived(path) or path not in pick.changes or pick.is_altered(path) or _is_changed_upstream(pick, path):
            continue
        later = _later_patches(pick, path)
        if any(patch.reason in ALTERING_DROPS for patch in later):
            continue
        if later:
            tree = pick.repo.merges.take_side(Merge(pick.merge.tree, {path: stages}), "theirs")
            yield Resolved(path, objects.file(tree, path), AS_IN_PATCH())
        else:
            yield Resolved(path, objects.file(plan.branch.commit, path), AS_IN_FORK())


def _is_changed_upstream(pick: Pick, path: str) -> bool:
    """Return whether upstream changed a file, under this name or the one that it had before the fork moved it."""
    repo, plan = pick.repo, pick.plan
    names = [path]
    if not repo.objects.entry(plan.fork_point, path):
        renames = repo.diffs.renames(plan.fork_point, pick.commit.tree, skipped_folder="vendor")
        names += (old for old, new in renames.items() if new == path)
    entry = repo.objects.entry
    return any(entry(plan.fork_point, name) != entry(plan.onto.commit, name) for name in names)


def _later_patches(pick: Pick, path: str) -> list[Patch]:
    """Return the patches after this one that change a file."""
    later = (patch for patch in pick.plan.patches[len(pick.done) + 1 :] if patch.commit != pick.plan.merge_changes)
    return [patch for patch in later if patch.reason != "superseded" and path in pick.repo.diffs.of(patch.commit)]
