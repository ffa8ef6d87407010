"""Showing, from a branch's versions of one file, that it took each hunk of a change and has not undone it."""

from collections.abc import Callable, Mapping, Sequence, Set
from typing import NamedTuple

from ....core.git import Entry, Hunk, Repository, Stages
from . import edits
from .claims import Claim
from .verdicts import Verdict

# Beyond this many commits to a file, a change to it counts as not shown.
_MAX_VERSIONS = 200


class _Version(NamedTuple):
    """A commit of the first-parent line that changed the file, with the blobs before and after it."""

    commit: str
    before: str
    after: str


class _Taken(NamedTuple):
    """The hunks by which a commit of the branch made one hunk of a change. Their new lines are the commit's."""

    hunks: Sequence[Hunk]
    is_adapted: bool = False


class FileHistory:
    """A file that a replay on a branch's tip does not leave as it is. A missing file is read as an empty one."""

    def __init__(
        self, repo: Repository, diff: Callable[[str, str], list[Hunk]], tip: str, names: Sequence[str], stages: Stages
    ) -> None:
        """`names` are the file's path on the tip, and then the one that the change has for it."""
        self._repo = repo
        self._diff = diff
        self._names = names
        self._is_text = all(side is None or side.is_file for side in stages)
        self._empty = repo.objects.write("blob", b"")
        self._old, self._now, self._new = map(self._blob, stages)
        self._versions = self._read_versions(tip)

    def judge(self, unshared: Set[str], claims: Mapping[str, Claim]) -> Verdict:
        """Judge the change to this file. Only `unshared` commits, on which the change does not rest, can take it."""
        candidates = [at for at, version in enumerate(self._versions) if version.commit in unshared]
        hunks = self._diff(self._old, self._new) if self._is_text else []
        # Git gives no hunks between binary files.
        if not hunks or not self._diff(self._new, self._now):
            return self._judge_whole(candidates)
        parts: list[Verdict] = []
        for hunk in hunks:
            parts.append(self._judge_hunk(hunk, candidates, claims))
            if not parts[-1].is_present:
                return parts[-1]
        return Verdict.of_parts(parts)

    def _judge_whole(self, candidates: Sequence[int]) -> Verdict:
        """Judge a change that has no lines: the branch had that very content, and has not gone back to older one."""
        taken = next((at for at in candidates if self._versions[at].after == self._new), None)
        if taken is None:
            return self._unshown()
        older = {self._old, *(version.before for version in self._versions[taken:])}
        undoing = [version.commit for version in self._versions[:taken] if version.after in older]
        return self._unshown(*undoing[-1:]) if undoing else Verdict(taken_by=(self._versions[taken].commit,))

    def _judge_hunk(self, hunk: Hunk, candidates: Sequence[int], claims: Mapping[str, Claim]) -> Verdict:
        """Find the newest commit that made a hunk, and see what has become of its lines."""
        is_lacking = self._lacks(hunk, self._now)
        if not is_lacking and self._has(hunk, self._now):
            return Verdict()
        for at in candidates:
            commit = self._versions[at].commit
            if taken := self._taken(hunk, self._versions[at], claims.get(commit)):
                fate = self._fate(taken.hunks, at)
                if not fate.is_present:
                    return fate
                # A copy's own lines can stand beside those that it should have replaced.
                if taken.is_adapted and edits.restores(hunk, self._diff(self._new, self._now)):
                    break
                if is_lacking and (hunk.removed or not edits.is_moved(hunk.added, self._diff(self._old, self._now))):
                    break
                return fate._replace(adapted_by=(commit,)) if taken.is_adapted else fate._replace(taken_by=(commit,))
        if not is_lacking and edits.is_in_place(hunk, self._diff(self._new, self._now)):
            return Verdict(in_place=(self._names[0],))
        return self._unshown()

    def _lacks(self, hunk: Hunk, blob: str) -> bool:
        """Return whether a blob has the lines that a hunk replaces, and those next to them."""
        return not edits.touching(self._diff(self._old, blob), hunk.old)

    def _has(self, hunk: Hunk, blob: str) -> bool:
        """Return whether a blob has the lines that a hunk writes, and those next to them."""
        return not edits.touching(self._diff(self._new, blob), hunk.new)

    def _taken(self, hunk: Hunk, version: _Version, claim: Claim | None) -> _Taken | None:
        """Return how a commit made a hunk, or None if it did not."""
        since_change = self._diff(self._new, version.after)
        place = edits.follow(hunk.new, since_change)
        own = edits.writing(self._diff(version.before, version.after), place)
        if not own or self._lacks(hunk, version.after):
            return None
        is_verbatim = not edits.overlapping(since_change, hunk.new)
        replaces_enough = sum(len(made.removed) for made in own) >= len(hunk.removed)
        if is_verbatim and (replaces_enough or self._has(hunk, version.after)):
            return None if edits.undoes(hunk, since_change) else _Taken([hunk._replace(new=place)])
        if edits.makes_the_same(hunk, own):
            return _Taken(own, is_adapted=bool(hunk.added) and not is_verbatim)
        if claim is None or edits.undoes(hunk, since_change):
            return None
        # A deletion leaves no lines of its own, so its place is only that of its neighbours.
        rewrites_the_place = bool(hunk.added) and all(any(line in made.new for made in own) for line in place)
        if edits.resembles(hunk, own) or (claim.names_it and rewrites_the_place):
            return _Taken(own, is_adapted=True)
        return None

    def _fate(self, hunks: Sequence[Hunk], taken: int) -> Verdict:
        """Return what became of a version's hunks. If the tip has them, it does not matter what happened between."""
        start = self._versions[taken].after
        to_tip = self._diff(start, self._now)
        if not any(edits.overlapping(to_tip, hunk.new) or edits.undoes(hunk, to_tip) for hunk in hunks):
            return Verdict()
        retired = {line for version in self._versions[taken:] for line in self._lines(version.before)}
        retired -= self._lines(start)
        reworking: list[str] = []
        for version in reversed(self._versions[:taken]):
            # A file that was there before the change, and is now gone, leaves nothing to fix.
            if version.after == self._empty != self._old:
                continue
            later = self._diff(start, version.after)
            if any(edits.undoes(hunk, later, retired) for hunk in hunks):
                return self._unshown(version.commit)
            if any(edits.overlapping(later, hunk.new) for hunk in hunks):
                reworking.append(version.commit)
        return Verdict(reworked_by=tuple(reworking[:1]))

    def _unshown(self, *undone_by: str) -> Verdict:
        return Verdict(lacking=(self._names[0],), undone_by=undone_by)

    def _read_versions(self, tip: str) -> list[_Version]:
        """Return the file's versions, newest first."""
        commits = self._repo.history.first_parents_changing(self._names, tip, _MAX_VERSIONS + 1)
        blobs = [*map(self._blob_in, commits), self._empty]
        return [_Version(commit, blobs[at + 1], blobs[at]) for at, commit in enumerate(commits[:_MAX_VERSIONS])]

    def _blob_in(self, commit: str) -> str:
        found = (self._repo.objects.file(commit, name) for name in self._names)
        return self._blob(next((entry for entry in found if entry and (entry.is_file or not self._is_text)), None))

    def _blob(self, entry: Entry | None) -> str:
        return entry.id if entry else self._empty

    def _lines(self, blob: str) -> set[bytes]:
        return set(self._repo.objects.read(blob).split(b"\n"))
