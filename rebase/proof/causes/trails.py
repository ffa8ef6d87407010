"""Following one hunk of a patch through upstream's commits and moves, to what the new base has of it."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from ....core.go.derived import is_derived
from ...model import Plan
from ..deletions import bare
from ..ledger import Ledger
from ..lines import Delta, is_property, overlap
from .revisions import ChangedLine, Revision, Version

_TEST_OR_PROSE = re.compile(r"(?:^|/)(?:tests?|testdata|docs?)/|(?:_test\.\w+|\.md|\.rst)$")
_CACHED_VERSIONS = 64


class End(NamedTuple):
    """Where a hunk's trail ends."""

    # Its lines that the new base does not have as the patch left them.
    lacking: list[ChangedLine]
    # The last change that went against any of those.
    undoing: Revision | None
    # The last commit that moved the hunk to another file.
    move: str | None
    # The files in which the new base has the hunk's place.
    places: Collection[str]
    # From before each change that went against those lines to the new base, as if that had been one change.
    net_changes: Sequence[Revision] = ()


class Trails:
    """What upstream's commits did to some files since the oldest patch was written, and to those that code moved to."""

    def __init__(self, ledger: Ledger, plan: Plan, paths: Collection[str]) -> None:
        self._ledger = ledger
        self._repo = ledger.repo
        self._reader = ledger.reader
        self._new_base = plan.onto.commit
        self.commits = ledger.commits_changing(paths, *plan.upstream_range)
        self._revisions: dict[tuple[str, str], Revision] = {}
        self._version = lru_cache(_CACHED_VERSIONS)(self._read_version)
        self._net_change = lru_cache(_CACHED_VERSIONS)(self._read_net_change)

    def revisions(self, paths: Collection[str], commits: Sequence[str] | None = None) -> list[Revision]:
        """Return upstream's changes to some of the files, oldest first."""
        found: list[Revision] = []
        for commit in self.commits if commits is None else commits:
            changes = self._repo.diffs.of(commit)
            for path in sorted(path for path in paths if path in changes):
                if (commit, path) not in self._revisions:
                    old, new = (self._reader.of(path, side) for side in changes[path])
                    self._revisions[commit, path] = Revision(commit, old, new)
                found.append(self._revisions[commit, path])
        return found

    def follow(self, lines: Sequence[ChangedLine], places: Collection[str]) -> End:
        """Follow the significant lines of a hunk from the files `places`."""
        added = [line for line in lines if line.sign > 0 and not is_property(line.text)]
        # A deletion leaves nothing to follow but the lines around it.
        around = {text for line in lines for pair in line.pairs for text in pair} - {line.text for line in lines}
        marks = {line.text for line in added} or around
        revisions, moves = self.revisions(places), list[str]()
        while True:
            versions = [self._version(place) for place in places]
            lacking = [
                line
                for line in lines
                if not line.stands_in(versions, has_moved=bool(moves)) or self.was_lacking_at_rename(line, revisions)
            ]
            present = {mark for mark in marks for version in versions if mark in version.lines}
            absent = {line.text for line in lacking if line in added} if added else marks - present
            leaving = [one.commit for one in revisions if one.commit and _changes_most(one.delta, marks, -1)]
            if len(absent) * 2 <= len(marks) or not leaving or leaving[-1] in moves:
                break
            if (place := self._destination(leaving[-1], marks, places)) is None:
                break
            moves.append(leaving[-1])
            places = [place]
            revisions = self.revisions(places, self._ledger.commits_changing(places, self._new_base, f"^{moves[-1]}"))
        against = [one for one in revisions if any(_goes_against(one, line) for line in lacking)]
        net_changes = [
            self._net_change(one, place)
            for one in against
            for place in places
            if self._revisions.get((one.commit or "", place)) is one
        ]
        return End(lacking, against[-1] if against else None, moves[-1] if moves else None, places, net_changes)

    def was_lacking_at_rename(self, line: ChangedLine, revisions: Sequence[Revision]) -> bool:
        """Return whether a line's block was without the change when upstream rewrote its heading, and has been since.

        From then on, the same line in another block can't be told from it.
        """
        for at in reversed(range(len(revisions)) if line.headings else ()):
            commit, old, new = revisions[at].commit, *(revisions[at].versions[side] for side in (-1, 1))
            if any(revisions[at].delta.get(heading, 0) < 0 and heading not in new.lines for heading in line.headings):
                if commit is None or line.stands_in([old]) or any(map(line.is_made_by, revisions[at:])):
                    return False
                # A commit on a parallel branch may have made the change.
                earlier = (one.commit for one in revisions[:at] if one.commit and line.is_made_by(one))
                return all(self._repo.history.is_ancestor(one, commit) for one in earlier)
        return False

    def _destination(self, commit: str, marks: set[bytes], sources: Collection[str]) -> str | None:
        """Return the file to which a commit adds most of some lines. Code does not live on in a test or a document."""
        may_be_aside = any(map(is_test_or_prose, sources))
        changes = self._repo.diffs.of(commit)
        gains = {
            path: gain
            for path, change in changes.items()
            if change.new and not is_derived(path) and (may_be_aside or not is_test_or_prose(path))
            if _changes_most(gain := self._reader.delta(path, change), marks, 1)
        }
        losses = (self._reader.delta(path, changes[path]) for path in sources if path in changes)
        lost = {line for loss in losses for line, count in loss.items() if count < 0}
        # Of several, it is the one that took the most other lines with it.
        return max(gains, key=lambda path: sum(gains[path].get(line, 0) > 0 for line in lost), default=None)

    def _read_net_change(self, first: Revision, path: str) -> Revision:
        return Revision(first.commit, first.old, self._reader.at(self._new_base, path))

    def _read_version(self, path: str) -> Version:
        return Version(self._reader.at(self._new_base, path))


def is_test_or_prose(path: str) -> bool:
    """Return whether a path is that of a test or a document, which says nothing of what the program does."""
    return _TEST_OR_PROSE.search(path) is not None


def _goes_against(revision: Revision, line: ChangedLine) -> bool:
    """Return whether a revision removes a line that a patch adds, or adds one that it removes, in whatever layout."""
    if overlap(-line.sign, revision.delta.get(line.text, 0)):
        return True
    return line.is_deleted and sum(count for text, count in revision.delta.items() if bare(text) == bare(line.text)) > 0


def _changes_most(change: Delta, lines: set[bytes], sign: int) -> bool:
    """Return whether a change adds most of some lines, for the sign 1, or removes most of them."""
    return sum(change.get(line, 0) * sign > 0 for line in lines) * 2 > len(lines)
