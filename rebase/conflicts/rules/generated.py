"""A generated file takes upstream's content until a regeneration step makes it again."""

from collections.abc import Iterator

from ....core.git import Stages
from ....core.globs import matches_glob
from ....core.go.derived import has_generated_marker
from ....core.notes import NoteTemplate
from ..resolver import Decision, Deferred, Pick

NAME: str = "generated"

DEFERRED = NoteTemplate("generated-deferred", "deferred to regeneration")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Defer each conflicted file that is among a step's outputs, or that both sides mark as generated."""
    for path, stages in pick.edited_files():
        if any(matches_glob(path, glob) for glob in pick.settings.outputs) or _is_marked_on_both_sides(
            pick, path, stages
        ):
            yield Deferred(path, stages.ours, DEFERRED(), "generator")


def _is_marked_on_both_sides(pick: Pick, path: str, stages: Stages) -> bool:
    base, ours, theirs = pick.read(stages)
    # If upstream deleted the file, its last content stands for upstream's side.
    return has_generated_marker(path, ours if stages.ours else base) and has_generated_marker(path, theirs)
