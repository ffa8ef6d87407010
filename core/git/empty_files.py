"""Deleting an empty file whose folder the other side of a merge has renamed.

Git's merge follows no rename of an empty file. It takes both sides to have deleted the file and one to have added
another, so the file comes back with no conflict. Git does know where the folder went, and tells that of a new file.
"""

from dataclasses import replace
from pathlib import PurePosixPath

from .diffs import Changes
from .merge_tree import Merge, MergeTree
from .objects import Entry, Objects

_PROBE = ".kfork-probe"


def follow_deletions(
    objects: Objects, merge_tree: MergeTree, merge: Merge, changes: Changes, *, base: str, sides: tuple[str, str]
) -> Merge:
    """Return a merge without the empty files that one side deletes and the other moves with their folder.

    `changes` are those from `base` to either side. Vendored files are left to Go.
    """
    deleted = (path for path, (old, new) in changes.items() if old and not new and old.id == objects.empty_blob)
    gone = [
        path
        for path in deleted
        if "vendor" not in path.split("/") and not any(objects.file(side, path) for side in sides)
    ]
    if not gone:
        return merge
    ours, theirs = (_new_paths(objects, merge_tree, base, side, gone) for side in sides)
    revived = {
        new: old
        for old, new in (ours | theirs).items()
        if (old in ours) != (old in theirs) and not all(objects.file(side, new) for side in sides)
        if new not in merge.conflicts and objects.file(merge.tree, new)
    }
    if not revived:
        return merge
    return replace(merge, tree=objects.edit_tree(merge.tree, dict.fromkeys(revived)), deleted_after_move=revived)


def _new_paths(objects: Objects, merge_tree: MergeTree, base: str, side: str, paths: list[str]) -> dict[str, str]:
    """Return the new path of each of some empty files that a side has moved with a folder, by its old path."""
    parents = {folder for path in paths for folder in PurePosixPath(path).parents[:-1]}
    probe = Entry("100644", objects.empty_blob)
    probes = {str(folder / _PROBE): probe for folder in parents if not objects.entry(side, str(folder))}
    if not probes:
        return {}
    root = objects.scaffold(base)
    merge = merge_tree.merge(objects.scaffold(side, root), objects.scaffold(objects.edit_tree(base, probes), root))
    folders = {PurePosixPath(old).parent: PurePosixPath(new).parent for new, old in merge.relocated.items()}
    moved: dict[str, str] = {}
    for path in map(PurePosixPath, paths):
        for folder in filter(folders.__contains__, path.parents):
            new = str(folders[folder] / path.relative_to(folder))
            if (file := objects.file(side, new)) and file.id == objects.empty_blob and not objects.file(base, new):
                moved.setdefault(str(path), new)
    return moved
