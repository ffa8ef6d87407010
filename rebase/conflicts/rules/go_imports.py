"""A Go file that conflicts only in its imports has them merged as a set."""

from collections.abc import Iterator
from functools import partial

from ....core.git import Region
from ....core.notes import NoteTemplate
from ..reordering import keeps_changes_in_place
from ..resolver import Decision, Pick, Resolved

NAME: str = "imports"

MERGED = NoteTemplate("imports-merged", "imports merged as a set")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Resolve each conflicted Go file whose other lines merge cleanly."""
    for path, stages in pick.edited_files():
        if path.endswith(".go") and all(stages):
            # tree-sitter is loaded only by a rebase that needs it.
            from ....core.go.import_merge import merge_go_file

            versions = pick.read(stages)
            merged = merge_go_file(*versions, partial(_merge_code, pick))
            if merged and _conflicts_only_in_imports(pick, versions):
                yield Resolved(path, pick.write(stages, merged), MERGED())


def _merge_code(pick: Pick, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    merged = pick.repo.merges.merge_cleanly(base, ours, theirs)
    return merged if merged and keeps_changes_in_place(base, ours, theirs, merged) else None


def _conflicts_only_in_imports(pick: Pick, versions: tuple[bytes, bytes, bytes]) -> bool:
    """Return whether none of git's conflicts in the whole file is left once the imports are taken out of it.

    A clean merge of the rest does not show that, since git may align a file differently without its imports.
    """
    from ....core.go.import_block import PLACEHOLDER, split_imports

    imports = {b""}
    for source in versions:
        if file := split_imports(source):
            above, _, below = file.rest.partition(PLACEHOLDER)
            imports.update(source.removeprefix(above).removesuffix(below).splitlines())
    conflicts = (part for part in pick.repo.merges.regions(*versions) or () if isinstance(part, Region))
    code = ({tuple(line for line in side.splitlines() if line not in imports) for side in part} for part in conflicts)
    return all(len(different) < len(versions) for different in code)
