"""A Go file gets both sides' changes where git sees a conflict only because they are close together."""

from collections.abc import Iterator

from ....core.git import Hunk
from ....core.notes import NoteTemplate
from ..reordering import keeps_changes_in_place
from ..resolver import Decision, Pick, Resolved

NAME: str = "go-lines"

COMBINED = NoteTemplate("go-lines-combined", "both sides' neighbouring changes made")
TOKENS_MERGED = NoteTemplate("go-tokens-merged", "both sides' changes to one line made, for the build to confirm")
NOT_ALIGNED = NoteTemplate("go-lines-not-aligned", "gofmt could not be run, so {path} may need it.")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Resolve each conflicted Go file in which all the changes that meet pass the guards."""
    for path, stages in pick.edited_files():
        if not (path.endswith(".go") and all(stages)):
            continue
        # tree-sitter is loaded only by a rebase that needs it.
        from ....core.go.merging import realign

        base, ours, theirs = pick.read(stages)
        merged, has_merged_tokens = _merge(pick, base, ours, theirs)
        if merged is None:
            continue
        aligned = realign(merged, ours, theirs)
        yield Resolved(
            path, pick.write(stages, aligned or merged), (TOKENS_MERGED if has_merged_tokens else COMBINED)()
        )
        if aligned is None:
            yield NOT_ALIGNED(path=path)


def _merge(pick: Pick, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes | None, bool]:
    """Merge a file's code, and its imports as a set. Return the text, if any, and whether tokens were merged."""
    from ....core.go.import_merge import merge_go_file
    from ....core.go.merging import combine

    has_merged_tokens = False

    def differ(old: bytes, new: bytes) -> list[Hunk]:
        return pick.repo.diffs.blob_hunks(*(pick.repo.objects.write("blob", text) for text in (old, new)))

    def merge_code(*versions: bytes) -> bytes | None:
        nonlocal has_merged_tokens
        base, ours, theirs = versions
        combined = combine(base, ours, theirs, differ, merge_tokens=pick.builds)
        has_merged_tokens = combined is not None and combined.has_merged_tokens
        return combined.text if combined and keeps_changes_in_place(base, ours, theirs, combined.text) else None

    return merge_go_file(base, ours, theirs, merge_code), has_merged_tokens
