"""Telling a renamed file from one that went while a look-alike came, which git also reports as a rename."""

from posixpath import basename, dirname

from ....core.git import Repository
from .text import Text

_SYMLINK = "120000"


def is_same_file(repo: Repository, before: str, old_path: str, after: str, new_path: str) -> bool:
    """Return whether what git sees as a rename between two trees is one.

    A symlink, or a file with no code or with content that another has too, does its job by where it is. It can only
    move with its folder.
    """
    objects = repo.objects
    folder = dirname(old_path)
    if folder and basename(old_path) == basename(new_path) and not objects.entry(after, folder):
        others = repo.diffs.renames(before, after).items()
        if any(old != old_path and (dirname(old), dirname(new)) == (folder, dirname(new_path)) for old, new in others):
            return True
    entry = objects.file(before, old_path)
    if entry is None:
        return True
    if entry.mode == _SYMLINK:
        return False
    if entry.is_file and b"\0" not in (content := objects.read(entry.id)) and not Text.of(content).code:
        return False
    return [new for _, new in repo.diffs.between(objects.empty_tree, before).values()].count(entry) == 1
