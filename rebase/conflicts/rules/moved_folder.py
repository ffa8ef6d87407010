"""A file that one side added to a folder which the other side renamed goes with the folder, as does a deletion."""

from collections.abc import Iterator

from ....core.notes import NoteTemplate
from ..resolver import Decision, Pick, Resolved

NAME: str = "moved-folder"

FOLLOWED = NoteTemplate("followed-its-folder", "moved with its renamed folder, from {old}")
DELETION_FOLLOWED = NoteTemplate("deletion-followed-its-folder", "kept deleted in its renamed folder, as {old} was")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Accept the place that git suggests for each such file, if that is all that it has to say about the file."""
    # The merge is without these already. Naming them lists them, and deletes them in the worktree of a conflict too.
    for path, old in pick.merge.deleted_after_move.items():
        yield Resolved(path, None, DELETION_FOLLOWED(old=old))
    for path, stages in pick.files():
        versions = [side for side in stages if side]
        remarks = [paths for paths in pick.merge.remark_paths.values() if path in paths]
        if (old := pick.merge.relocated.get(path)) and len(versions) == len(remarks) == 1:
            yield Resolved(path, versions[0], FOLLOWED(old=old), old)
