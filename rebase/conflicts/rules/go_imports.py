"""A Go file that conflicts only in its imports has them merged as a set."""

from collections.abc import Iterator

from ....core.notes import NoteTemplate
from ..resolver import Decision, Pick, Resolved

NAME: str = "imports"

MERGED = NoteTemplate("imports-merged", "imports merged as a set")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Resolve each conflicted Go file whose other lines merge cleanly."""
    for path, stages in pick.edited_files():
        if path.endswith(".go") and all(stages):
            # tree-sitter is loaded only by a rebase that needs it.
            from ....core.go.import_merge import merge_go_file

            merged = merge_go_file(*pick.read(stages), pick.repo.merges.merge_cleanly)
            if merged:
                yield Resolved(path, pick.write(stages, merged), MERGED())
