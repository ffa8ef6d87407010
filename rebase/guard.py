"""Keeping upstream's fix when a patch undoes a backport of it.

A fork backports a fix, and a later patch, say a careless dependency bump, takes it out again. Once upstream has the fix
and the backport is dropped, that patch would apply cleanly and revert upstream. So the merge base is adjusted: the
hunks that undo the fix become no change at all, and the rest of the patch applies as usual.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ..core.git import Change, Commit, Entry, Hunk, Repository
from ..core.git.diffs import touch

# Both sides differ from this line, so git reports a conflict there.
_FORCED_CONFLICT = b"kfork: the patch takes out a change that upstream now has, and edits the lines beside it"


class Protection(NamedTuple):
    base: str
    paths: list[str]
    backports: list[str]


class Guard:
    def __init__(self, repo: Repository, fork_point: str, onto: str) -> None:
        self._repo = repo
        self._fork_point = fork_point
        self._onto = onto

    def protect(self, commit: Commit, ours: str, dropped: Iterable[str]) -> Protection | None:
        """The merge base with which `commit` can't undo upstream's copy of a dropped patch, if it needs one."""
        diffs, objects = self._repo.diffs, self._repo.objects
        changes = diffs.of(commit.id)
        edits: dict[str, Entry | None] = {}
        backports: dict[str, None] = {}
        by_path: dict[str, list[str]] = {}
        for other in dropped:
            for path in changes.keys() & diffs.of(other).keys():
                by_path.setdefault(path, []).append(other)
        for path, others in sorted(by_path.items()):
            base = self._base_of_file(path, changes[path], ours, [diffs.of(other)[path] for other in others])
            if base != changes[path].old:
                edits[path] = base
                backports |= dict.fromkeys(others)
        if not edits:
            return None
        return Protection(objects.edit_tree(objects.parent_tree(commit), edits), list(edits), list(backports))

    @cached_property
    def _renames(self) -> dict[str, str]:
        return self._repo.diffs.renames(self._fork_point, self._onto)

    def _base_of_file(self, path: str, change: Change, ours: str, dropped: list[Change]) -> Entry | None:
        objects, hunks = self._repo.objects, self._repo.diffs.blob_hunks
        old = objects.entry(self._fork_point, path)
        moved = path if old is None or objects.entry(self._onto, path) else self._renames.get(path, path)
        new = objects.entry(self._onto, moved)
        if new == old:
            return change.old
        if change.new == old and objects.entry(ours, moved) == new:
            # The patch restores the old base's file, and the new branch has nothing of the fork's there to take out.
            return change.new
        if not (new and change.old and change.new and new.is_file and change.old.is_file and change.new.is_file):
            return change.old
        empty = objects.write("blob", b"")
        old_id = old.id if old and old.is_file else empty
        lines = objects.read(change.old.id).split(b"\n")
        protected = protect_lines(
            lines,
            patch=hunks(change.old.id, change.new.id),
            fork=hunks(old_id, change.old.id),
            upstream=hunks(old_id, new.id),
            dropped=[hunk for a, b in dropped if a and b and a.is_file and b.is_file for hunk in hunks(a.id, b.id)],
        )
        return (
            change.old if protected == lines else Entry(change.old.mode, objects.write("blob", b"\n".join(protected)))
        )


def protect_lines(
    lines: list[bytes], patch: Sequence[Hunk], fork: Sequence[Hunk], upstream: Sequence[Hunk], dropped: Sequence[Hunk]
) -> list[bytes]:
    """A file as it was before `patch`, changed so that a merge leaves upstream's fixes alone.

    `fork` leads from the old base to `lines`, and `upstream` from the old base to the new one. `dropped` are the hunks
    of the dropped patches, which tell apart backports that adjoin.
    """
    protected = list(lines)
    for hunk in reversed(patch):
        forks = [change for change in fork if touch(change.new, hunk.old)]
        upstreams = [change for change in upstream if any(touch(change.old, other.old) for other in forks)]
        fixes = [
            fix
            for fix in (*forks, *dropped)
            if _undoes(hunk, fix)
            and any(_holds(u.added, fix.added) and _holds(u.removed, fix.removed) for u in upstreams)
        ]
        if fixes:
            exactly = any(len(fix.added) == len(hunk.removed) and len(fix.removed) == len(hunk.added) for fix in fixes)
            protected[hunk.old.start : hunk.old.stop] = hunk.added if exactly else [_FORCED_CONFLICT]
    return protected


def _undoes(hunk: Hunk, fix: Hunk) -> bool:
    if not (_holds(hunk.removed, fix.added) and _holds(hunk.added, fix.removed)):
        return False
    # Lines that a fix only inserted are edited, not undone, when others take their place.
    return bool(fix.removed) or len(hunk.added) <= len(hunk.removed) - len(fix.added)


def _holds(lines: Sequence[bytes], part: Sequence[bytes]) -> bool:
    # Order is ignored because a diff can place the same insertion a few lines up or down.
    return Counter(part) <= Counter(lines)
