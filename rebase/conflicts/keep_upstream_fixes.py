"""Keeping upstream's fix when a patch undoes a backport of it.

A fork backports a fix, and a later patch, say a careless dependency bump, takes it out again. Once upstream has the fix
and the backport is dropped, that patch would apply cleanly and revert upstream. So the merge base is adjusted: the
hunks that undo the fix become no change at all, and the rest of the patch applies as usual.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ...core.git import Change, Commit, Entry, Hunk, Repository, touch

# Both sides differ from this line, so git reports a conflict there.
_FORCED_CONFLICT = b"kfork: here the patch takes out some or all of a change that upstream now has"


class Protection(NamedTuple):
    base: str
    paths: list[str]
    backports: list[str]


class Guard:
    def __init__(self, repo: Repository, fork_point: str, onto: str) -> None:
        self._repo = repo
        self._fork_point = fork_point
        self._onto = onto
        self._moves: dict[str, dict[str, str]] = {}

    def protect(self, commit: Commit, ours: str, dropped: Sequence[str], picked: Sequence[str]) -> Protection | None:
        """The merge base with which `commit` can't undo upstream's copy of a dropped patch, if it needs one."""
        diffs, objects = self._repo.diffs, self._repo.objects
        changes = diffs.of(commit.id)
        origins = {path: path for path in changes} | self._origins(commit, dropped, picked)
        by_path: dict[str, list[str]] = {}
        for other in dropped:
            for path in (path for path in changes if origins[path] in diffs.of(other)):
                by_path.setdefault(path, []).append(other)
        if any(changes[path].new is None for path in by_path):
            # A file that the patch moves is not gone.
            moved = diffs.renames(objects.parent_tree(commit), commit.tree)
            by_path = {path: others for path, others in by_path.items() if path not in moved}
        edits: dict[str, Entry | None] = {}
        for path, others in sorted(by_path.items()):
            fixes = [diffs.of(other)[origins[path]] for other in others]
            if (base := self._base_of_file(path, origins[path], changes[path], ours, fixes)) != changes[path].old:
                edits[path] = base
        if not edits:
            return None
        backports = dict.fromkeys(other for path in edits for other in by_path[path])
        return Protection(objects.edit_tree(objects.parent_tree(commit), edits), list(edits), list(backports))

    def _origins(self, commit: Commit, dropped: Sequence[str], picked: Sequence[str]) -> dict[str, str]:
        """The old names of files that a dropped patch changed and the fork has moved since."""
        diffs, objects = self._repo.diffs, self._repo.objects
        origins: dict[str, str] = {}
        for other in picked if dropped else ():
            gone = (path for path, change in diffs.of(other).items() if change.new is None)
            if any(path in origins or path in diffs.of(backport) for path in gone for backport in dropped):
                if other not in self._moves:
                    self._moves[other] = diffs.renames(objects.parent_tree(objects.commit(other)), other)
                origins |= {new: origins.get(old, old) for old, new in self._moves[other].items()}
        return {path: origin for path, origin in origins.items() if path in diffs.of(commit.id)}

    @cached_property
    def _renames(self) -> dict[str, str]:
        return self._repo.diffs.renames(self._fork_point, self._onto)

    def _base_of_file(self, path: str, origin: str, change: Change, ours: str, dropped: list[Change]) -> Entry | None:
        objects, hunks = self._repo.objects, self._repo.diffs.blob_hunks
        old = objects.entry(self._fork_point, origin)
        upstreams = origin if old is None or objects.entry(self._onto, origin) else self._renames.get(origin, origin)
        new = objects.entry(self._onto, upstreams)
        if new == old:
            return change.old
        if change.new == old and objects.entry(ours, upstreams if path == origin else path) == new:
            # The patch restores the old base's file, and the new branch has nothing of the fork's there to take out.
            return change.new
        if new is None and change.old is None:
            # It brings back, edited, a file that upstream deleted. From the old base, that is a conflict.
            return old
        if not (new and change.old and change.new and new.is_file and change.old.is_file and change.new.is_file):
            return change.old
        mode = (
            change.new.mode if old and (old.mode, new.mode) == (change.new.mode, change.old.mode) else change.old.mode
        )
        old_id = old.id if old and old.is_file else objects.write("blob", b"")
        protected = protect_lines(
            objects.read(change.old.id).split(b"\n"),
            patch=hunks(change.old.id, change.new.id),
            fork=hunks(old_id, change.old.id),
            upstream=hunks(old_id, new.id),
            dropped=[hunk for a, b in dropped if a and b and a.is_file and b.is_file for hunk in hunks(a.id, b.id)],
        )
        return Entry(mode, objects.write("blob", b"\n".join(protected)))


def protect_lines(
    lines: list[bytes], patch: Sequence[Hunk], fork: Sequence[Hunk], upstream: Sequence[Hunk], dropped: Sequence[Hunk]
) -> list[bytes]:
    """A file as it was before `patch`, changed so that a merge leaves upstream's fixes alone.

    `fork` leads from the old base to `lines`, and `upstream` from the old base to the new one. `dropped` are the hunks
    of the dropped patches, which tell apart backports that adjoin.
    """
    protected = list(lines)
    for hunk in reversed(patch):
        if hunk.removed and any(_holds(other.added, hunk.removed) for other in patch if other is not hunk):
            # The lines only move.
            continue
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
    if _holds(fix.added, hunk.removed) and _holds(fix.removed, hunk.added):
        # All of the fix or a part, and nothing else.
        return True
    if not (_holds(hunk.removed, fix.added) and _holds(hunk.added, fix.removed)):
        return False
    # Lines that a fix only inserted are edited, not undone, when others take their place.
    return bool(fix.removed) or len(hunk.added) <= len(hunk.removed) - len(fix.added)


def _holds(lines: Sequence[bytes], part: Sequence[bytes]) -> bool:
    # Order is ignored because a diff can place the same insertion a few lines up or down.
    return Counter(part) <= Counter(lines)
