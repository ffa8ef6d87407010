"""A generated file takes upstream's content until a regeneration step makes it again."""

from collections.abc import Iterator

from ....core.git import Stages
from ....core.go.derived import says_generated
from ....core.notes import NoteTemplate
from ....core.sources import fits_glob
from ..resolver import Decision, Deferred, Pick

NAME: str = "generated"

DEFERRED = NoteTemplate("generated-deferred", "deferred to regeneration")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Defer each conflicted file that is among a step's outputs, or that both sides mark as generated."""
    for path, stages in pick.edited_files():
        if any(fits_glob(path, glob) for glob in pick.outputs) or _is_marked_on_both_sides(pick, path, stages):
            yield Deferred(path, stages.ours, DEFERRED(), "generator")


def _is_marked_on_both_sides(pick: Pick, path: str, stages: Stages) -> bool:
    base, ours, theirs = pick.read(stages)
    # If upstream deleted the file, its last content stands for upstream's side.
    return says_generated(path, ours if stages.ours else base) and says_generated(path, theirs)
