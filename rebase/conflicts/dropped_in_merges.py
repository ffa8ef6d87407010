"""Keeping the lines of dropped patches out of the patch of the changes made in merge commits.

That patch makes up the difference between the replayed series and the fork's tree. Where two patches conflicted, it
therefore writes the lines of one of them again. So the dropped patches are undone on both of its sides.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from ...core.git import Change, Commit, Entry, Hunk, Repository
from ...core.go.derived import is_derived

# Both sides differ from this line, so git reports a conflict there.
_FORCED_CONFLICT = b"kfork: here a merge reworked the lines of a patch that is dropped"


def without_dropped(repo: Repository, commit: Commit, dropped: Sequence[str]) -> Commit:
    """Return the patch as it would be without the `dropped` patches, which are given oldest first.

    Where a merge reworked their lines, only a person can tell what is left, so the patch is made to conflict there.
    """
    objects, diffs = repo.objects, repo.diffs
    before: dict[str, Entry | None] = {}
    after: dict[str, Entry | None] = {}
    renames = cache(partial(diffs.renames, skipped_folder="vendor"))
    own_parent = objects.parent_tree(commit)
    for old_path, path in _files(repo, commit, renames):
        old, new = own = Change(objects.file(own_parent, old_path), objects.file(commit.tree, path))
        reworked: set[bytes] = set()
        # Hand edits in `vendor` are accounted for after regeneration.
        for patch in reversed(dropped) if not is_derived(path) else ():
            is_renamed = old and old_path not in diffs.of(patch) and not objects.file(patch, old_path)
            name = renames(own_parent, patch).get(old_path, old_path) if is_renamed else old_path
            if change := diffs.of(patch).get(name):
                new, lines = _undone(repo, change, new, replayed=old)
                old, _ = _undone(repo, change, old)
                reworked |= lines
        if new and old != new and not _differ_in_lines(repo, old, new):
            # What the merge made of a dropped patch's new or binary file must not apply without that file.
            old = own.old
        else:
            old = _with_conflicts(repo, old, new, reworked)
        if (old, new) != own:
            before[old_path], after[path] = old, new
    if not before:
        return commit
    parent = objects.scaffold(objects.edit_tree(own_parent, before))
    adjusted = replace(commit, tree=objects.edit_tree(commit.tree, after), parents=(parent,))
    return objects.commit(objects.write_commit(adjusted))


def _files(repo: Repository, commit: Commit, renames: Callable[[str, str], dict[str, str]]) -> list[tuple[str, str]]:
    """Return the name before and after a commit of each file that it changes."""
    changes = repo.diffs.of(commit.id)
    deletes = any(new is None for _, new in changes.values())
    moved = renames(repo.objects.parent_tree(commit), commit.tree) if deletes else {}
    destinations = set(moved.values())
    return [(path, moved.get(path, path)) for path in changes if path not in destinations]


def _differ_in_lines(repo: Repository, old: Entry | None, new: Entry) -> bool:
    return bool(old and old.is_file and new.is_file and repo.diffs.blob_hunks(old.id, new.id))


def _undone(
    repo: Repository, change: Change, file: Entry | None, replayed: Entry | None = None
) -> tuple[Entry | None, set[bytes]]:
    """Return a file without the hunks of a change that it has, and the lines that stand for the other hunks in it.

    If `file` is as merges left it, `replayed` is as the patches alone leave it.
    """
    if file == change.new:
        return change.old, set()
    if not (file and change.new and all(entry is None or entry.is_file for entry in (file, *change))):
        return file, set()
    objects, diff = repo.objects, repo.diffs.blob_hunks
    since = diff(change.new.id, file.id)
    by_patches = diff(change.new.id, replayed.id) if replayed and replayed.is_file else None
    lines = objects.read(file.id).split(b"\n")
    reworked: set[bytes] = set()
    # From the bottom up, so that an edit does not shift the hunks that are still to come.
    for hunk in reversed(diff(change.old.id if change.old else objects.write("blob", b""), change.new.id)):
        if meeting := [later for later in since if _reworks(later, hunk)]:
            reworked.update(hunk.added, *(later.added for later in meeting))
            continue
        restored = hunk.removed
        if by_patches is not None and hunk.removed:
            beside = _added_beside(since, hunk) - _added_beside(by_patches, hunk)
            rivals = {line for later in by_patches if _reworks(later, hunk) for line in later.added}
            if {*hunk.removed} == beside or (rivals and rivals <= _added_beside(since, hunk)):
                # The merge kept both sides, so what belongs in the hunk's place is there already.
                restored = ()
            else:
                reworked.update(line for line in beside.intersection(hunk.removed) if re.search(rb"\w", line))
        shift = sum(len(later.new) - len(later.old) for later in since if later.old.stop <= hunk.new.start)
        lines[hunk.new.start + shift : hunk.new.stop + shift] = restored
    return Entry(file.mode, objects.write("blob", b"\n".join(lines))), reworked


def _added_beside(since: Sequence[Hunk], hunk: Hunk) -> set[bytes]:
    """Return the lines that later hunks add right before or after a hunk's lines."""
    touching = (later for later in since if later.old.stop == hunk.new.start or later.old.start == hunk.new.stop)
    return {line for later in touching for line in later.added}


def _reworks(later: Hunk, hunk: Hunk) -> bool:
    """Return whether a later hunk changes a hunk's lines, comes between them, or brings back what it deleted."""
    if later.old.start < hunk.new.stop and hunk.new.start < later.old.stop:
        return True
    return not hunk.added and later.old.start <= hunk.new.start <= later.old.stop and {*hunk.removed} <= {*later.added}


def _with_conflicts(repo: Repository, old: Entry | None, new: Entry | None, reworked: set[bytes]) -> Entry | None:
    """Return the old side of a change, with a line that neither side has where the change writes `reworked` lines."""
    if not (old and new and old.is_file and new.is_file and reworked):
        return old
    lines = repo.objects.read(old.id).split(b"\n")
    for hunk in reversed(repo.diffs.blob_hunks(old.id, new.id)):
        if any(line.strip() and line in reworked for line in hunk.added):
            lines[hunk.old.start : hunk.old.stop] = [_FORCED_CONFLICT]
    return Entry(old.mode, repo.objects.write("blob", b"\n".join(lines)))
