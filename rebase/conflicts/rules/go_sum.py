"""go.sum and go.work.sum get the lines of both sides until the module is tidied."""

from collections.abc import Iterator
from posixpath import basename

from ....core.go.derived import SUM_FILES
from ....core.notes import NoteTemplate
from ..resolver import Decision, Deferred, Pick

NAME: str = "go-sum"

DEFERRED = NoteTemplate("go-sum-deferred", "deferred to regeneration")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Defer each conflicted checksum file to tidying.

    If the patch no longer changes the module file, its checksums are discarded. They are of no use, and would keep a
    patch from being dropped when nothing else is left of it.
    """
    for path, stages in pick.edited_files():
        if basename(path) not in SUM_FILES:
            continue
        placeholder = stages.ours
        if stages.ours and not _is_module_file_unchanged(pick, path):
            _, ours, theirs = pick.read(stages)
            lines = sorted({*ours.splitlines(), *theirs.splitlines()} - {b""})
            placeholder = pick.write(stages, b"".join(line + b"\n" for line in lines))
        yield Deferred(path, placeholder, DEFERRED(), "tidying")


def _is_module_file_unchanged(pick: Pick, sum_file: str) -> bool:
    """Return whether the merge leaves the go.mod or go.work of this checksum file as the new branch has it."""
    path = sum_file.removesuffix(".sum")
    if basename(sum_file) == "go.sum":
        path += ".mod"
    merged = pick.repo.objects.entry(pick.merge.tree, path)
    return merged is not None and merged == pick.repo.objects.entry(pick.ours, path)
