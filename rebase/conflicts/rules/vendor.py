"""A vendored Go file takes upstream's content until the module is vendored again."""

from collections.abc import Iterator

from ....core.go import derived
from ....core.notes import NoteTemplate
from ..resolver import Decision, Deferred, Pick

NAME: str = "vendor"

DEFERRED = NoteTemplate("vendor-deferred", "deferred to regeneration")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Defer the conflicts in `vendor` that `go mod vendor` can resolve. A file edited by hand is not one of them."""
    for path, stages in pick.files():
        folder = derived.vendoring_folder(path)
        if folder is None or not derived.is_go_vendor(pick.repo, pick.ours, folder):
            continue
        if not pick.deletes(path) and not derived.is_hand_edit(pick.repo, pick.changes, path):
            yield Deferred(path, stages.ours, DEFERRED(), "tidying")
