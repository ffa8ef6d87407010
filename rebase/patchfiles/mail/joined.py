"""Refusing the diffs of several commits in one file, where git would not apply them one after the other.

Git reads a file's diffs as one commit's. It deletes, renames and copies each file as it was before any of them.
"""

from collections.abc import Sequence

from ....core.git import FileCount
from .. import messages
from . import absent_files
from .model import IndexLine, NotAPatchError


def refuse_removal_after_edit(headers: list[bytes], counts: list[FileCount], sources: list[FileCount]) -> None:
    """Raise NotAPatchError if a diff writes a file and later deletes or renames it, since git then keeps the file.

    `sources` are the same files by the names that they had before.
    """
    edited: set[str] = set()
    moved_to: set[str] = set()
    for header, count, source in zip(headers, counts, sources, strict=True):
        is_deleted = absent_files.is_deletion(header)
        is_renamed = b"\nrename from " in header
        # Two files may swap their names in one commit.
        if (is_deleted and source.path in moved_to) or ((is_deleted or is_renamed) and source.path in edited):
            raise NotAPatchError(messages.DIFF_REMOVES_EDITED(path=source.path))
        if not is_deleted:
            (moved_to if is_renamed else edited).add(count.path)


def refuse_copy_after_edit(
    headers: list[bytes], counts: list[FileCount], sources: list[FileCount], index_lines: Sequence[IndexLine]
) -> None:
    """Raise NotAPatchError if a diff writes a file and later copies it, unless the copy is of the file as it was."""
    # Where a file has several lines, the first one is kept.
    starts = {line.new_path: line.old for line in reversed(index_lines)}
    written: set[str] = set()
    for header, count, source in zip(headers, counts, sources, strict=True):
        if b"\ncopy from " in header and source.path in written:
            copied, original = starts.get(count.path), starts.get(source.path)
            if copied is None or copied != original:
                raise NotAPatchError(messages.DIFF_COPIES_EDITED(path=source.path))
        written.add(count.path)
