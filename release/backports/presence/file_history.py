"""Showing, from a branch's versions of one file, that it took each hunk of a change and has kept it."""

from collections.abc import Callable, Iterator, Sequence, Set
from io import BytesIO
from typing import NamedTuple

from ....core.git import Entry, Hunk, Repository, Stages
from . import edits
from .adapting import adapted, calls_another_function, is_reworded
from .claims import Copies
from .text import Text
from .verdicts import Verdict

# Beyond this many commits to a file, a change to it counts as not shown.
_MAX_VERSIONS = 200


class _Version(NamedTuple):
    """A commit of the first-parent line that changed the file, with the blobs before and after it."""

    commit: str
    before: str
    after: str


class _Edit(NamedTuple):
    """One hunk of the difference between two blobs."""

    old: str
    new: str
    hunk: Hunk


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
        self._exists = stages.ours is not None
        self._empty = repo.objects.write("blob", b"")
        self._old, self._now, self._new = map(self._blob, stages)
        self._versions = self._read_versions(tip)

    def judge(self, unshared: Set[str], copies: Copies) -> Verdict:
        """Judge the change to this file.

        Only `unshared` commits, on which the change does not rest, can take it. `copies` are those that look like it.
        """
        candidates = [at for at, version in enumerate(self._versions) if version.commit in unshared]
        hunks = self._diff(self._old, self._new) if self._is_text else []
        # Git gives no hunks between binary files.
        if not hunks or not self._diff(self._new, self._now):
            return Verdict() if self._exists and self._new == self._now else Verdict(lacking=(self._names[0],))
        parts: list[Verdict] = []
        for hunk in hunks:
            parts.append(self._judge_edit(_Edit(self._old, self._new, hunk), candidates, copies))
            if not parts[-1].is_present:
                return parts[-1]
        return Verdict.of_parts(parts)

    def _judge_edit(self, edit: _Edit, candidates: Sequence[int], copies: Copies) -> Verdict:
        """Find the newest commit that has an edit, and see what has become of its lines."""
        if self._has(edit, self._now):
            return Verdict()
        for at in candidates:
            version = self._versions[at]
            for form in self._forms(edit, version, copies):
                if not self._has(form, version.after):
                    continue
                if not self._stands(form, version.after, self._now):
                    return self._lost(form, at)
                return Verdict(taken_by=(version.commit,)) if form is edit else Verdict(adapted_by=(version.commit,))
        for version in (self._versions[at] for at in candidates if self._versions[at].commit in copies.alike):
            if self._has_reworded(edit, version):
                return Verdict(adapted_by=(version.commit,))
        return Verdict(lacking=(self._names[0],))

    def _forms(self, edit: _Edit, version: _Version, copies: Copies) -> Iterator[_Edit]:
        """Yield the edit and then, for a commit that looks like a copy, the same edit of that commit's parent."""
        yield edit
        # An insertion has no lines of its own to show that a commit with the same title is about the same code.
        if version.commit not in (copies.alike if edit.hunk.removed else copies.named):
            return
        place = edits.counterpart(edit.hunk.old, self._diff(edit.old, version.before))
        if place is None:
            return
        own = self._lines(version.before)
        lines = adapted(self._repo, self._lines(edit.old), self._lines(edit.new), edit.hunk, own, place)
        if lines is not None and lines != own[place.start : place.stop]:
            removed, added = (tuple(line.removesuffix(b"\n") for line in side) for side in (_cut(own, place), lines))
            hunk = Hunk(place, range(place.start, place.start + len(lines)), removed, added)
            yield _Edit(version.before, self._repo.objects.write("blob", _replaced(own, place, lines)), hunk)

    def _has_reworded(self, edit: _Edit, copy: _Version) -> bool:
        """Return whether a copy made an edit at the same place with other names, and its lines are untouched since."""
        place = edits.counterpart(edit.hunk.old, self._diff(edit.old, copy.before))
        own = [] if place is None else edits.touching(self._diff(copy.before, copy.after), place)
        stands = (self._stands(_Edit(copy.before, copy.after, hunk), copy.after, self._now) for hunk in own)
        if not (is_reworded(edit.hunk, own) and all(stands)):
            return False
        files = self._repo.objects.read(edit.new), self._repo.objects.read(copy.after)
        return not calls_another_function(edit.hunk, own, self._diff(edit.old, edit.new), files)

    def _has(self, edit: _Edit, blob: str) -> bool:
        """Return whether a blob has an edit's lines between the same neighbours, and git's replay changes nothing."""
        if edits.touching(self._diff(edit.new, blob), edit.hunk.new):
            return False
        old, content = self._lines(edit.old), self._repo.objects.read(blob)
        edited = _replaced(old, edit.hunk.old, _cut(self._lines(edit.new), edit.hunk.new))
        return self._repo.merges.merge_cleanly(b"".join(old), content, edited) == content

    def _stands(self, edit: _Edit, had: str, blob: str) -> bool:
        """Return whether an edit that the blob `had` has is still as it was in a later blob."""
        later = self._diff(had, blob)
        hunk = edit.hunk._replace(new=edits.follow(edit.hunk.new, self._diff(edit.new, had)))
        if blob == self._empty or (had != blob and not later) or not edits.stands(hunk, later, len(self._lines(had))):
            return False
        read = self._repo.objects.read
        return not Text.of(read(blob)).comments_out(Text.of(b"\n".join(hunk.added)).code, Text.of(read(had)))

    def _lost(self, edit: _Edit, taken: int) -> Verdict:
        """Return the verdict on an edit that a version has and the tip does not, with the commit that ended it."""
        had = self._versions[taken].after
        later = reversed(self._versions[:taken])
        commits = [version.commit for version in later if not self._stands(edit, had, version.after)][:1]
        verdict = Verdict(lacking=(self._names[0],))
        to_tip = self._diff(edit.old, self._now)
        is_moved = any(set(edit.hunk.added) <= set(hunk.added) for hunk in to_tip if edit.hunk.added)
        if edits.touching(to_tip, edit.hunk.old) or is_moved:
            return verdict._replace(reworked_by=tuple(commits))
        return verdict._replace(undone_by=tuple(commits))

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

    def _lines(self, blob: str) -> list[bytes]:
        """Return a blob's lines with their line feeds, split as git splits them."""
        return BytesIO(self._repo.objects.read(blob)).readlines()


def _cut(lines: list[bytes], span: range) -> list[bytes]:
    return lines[span.start : span.stop]


def _replaced(lines: list[bytes], span: range, new: list[bytes]) -> bytes:
    return b"".join((*lines[: span.start], *new, *lines[span.stop :]))
