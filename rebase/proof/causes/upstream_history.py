"""Finding out, line by line, whether upstream has made the change that a patch makes to a file."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from typing import NamedTuple

from ....core.file_kinds import ending
from ....core.git import Change
from ...model import Plan
from ..deletions import bare
from ..ledger import Ledger
from ..lines import Delta, Lines, inverse, is_code, is_import, is_module_file, is_significant, overlap, total, words
from .go_modules import turned_back
from .revisions import ChangedLine, Revision, changed_lines
from .trails import End, Trails, is_test_or_prose

_CHANGELOG_ENTRY = re.compile(r"(?:^|/)\.?(?:change|chlog|news|release[-_]?notes|unreleased)[^/]*/", re.IGNORECASE)


class Coverage(NamedTuple):
    """A patch's change to one file, split into the lines that upstream has and those that it lacks."""

    covered: Delta
    uncovered: Delta


class UpstreamHistory:
    """What upstream's commits did to some files, since the oldest patch was written."""

    def __init__(self, ledger: Ledger, plan: Plan, paths: Collection[str]) -> None:
        self._repo = ledger.repo
        self._reader = ledger.reader
        self._plan = plan
        self._trails = Trails(ledger, plan, paths)

    def coverage(self, patch: str, path: str, change: Change, places: Set[str], contested: Set[bytes]) -> Coverage:
        """Look for a patch's change to a file in upstream's history of the files `places`.

        `contested` holds the lines at which the fork and upstream conflict.
        """
        own = Revision(patch, self._reader.of(path, change.old), self._reader.of(path, change.new))
        if patch in self._trails.commits:
            # The fork has merged upstream's own commit, so whatever upstream did to it afterwards stands.
            return Coverage(own.delta, {})
        revisions = self._trails.revisions(places)
        now = [Revision(None, self._old_base(patch, own, place), self._new_base(place)) for place in places]
        budget = {line: _times_made(line, count, revisions, now) for line, count in own.delta.items()}
        code_now = {line for revision in now for line in _code_only(revision.delta)}
        covered: Counter[bytes] = Counter()
        for hunk in own.hunks:
            lines = list(changed_lines(own, hunk))
            significant = [line for line in lines if is_significant(line.text)]
            made = [line for line in significant or lines if any(map(line.is_made_by, (*now, *revisions)))]
            made = [line for line in made if not self._trails.was_lacking_at_rename(line, revisions)]
            if not made:
                continue
            code = _code_only(own.significant_delta(hunk))
            lacks_code = bool(code) and code_now.isdisjoint(code)
            # Other code may come to need a package again. Only an import for its side effects does anything by itself.
            drops_imports = all(
                line.sign < 0 and is_import(path, line.text) and b"_ " not in line.text for line in made
            )
            is_made_now = not lacks_code and any(line.is_made_by(revision) for line in made for revision in now)
            if not (drops_imports or is_made_now):
                end = self._trails.follow(made, places)
                is_retired = change.old is None and self._is_retired(patch, path, end)
                if not is_retired and _is_taken_back(own.significant_delta(hunk), made, end, contested):
                    continue
            # A diff may put a brace in either of two hunks, so such lines go with the others of theirs.
            for line in lines if len(made) == len(significant or lines) else made:
                covered[line.text] += line.sign
        if is_module_file(path):
            # A version that upstream took and then left the other way is not reworked, however little it went back.
            for line in turned_back(own.delta, self._new_base(path)):
                del covered[line]
        found: Delta = {}
        for line, count in own.delta.items():
            found[line] = overlap(overlap(count, covered[line]), budget[line] if is_significant(line) else count)
        return Coverage(total(found), total(own.delta, {line: -count for line, count in found.items()}))

    def lacking(self, patch: str, own: Revision, places: Set[str]) -> Iterator[End]:
        """Yield what has become of each hunk of a patch's change that is otherwise in the new base."""
        for hunk in own.hunks if patch not in self._trails.commits else ():
            lines = [line for line in changed_lines(own, hunk) if is_significant(line.text)]
            # A line that only changes its place within the file is there either way.
            end = self._trails.follow([line for line in lines if line.sign > 0 or line.text in own.delta], places)
            if end.lacking:
                yield end

    def _is_retired(self, patch: str, path: str, end: End) -> bool:
        """Return whether upstream could remove a patch's new file without going back on the patch.

        The patch must change another file that lasts. And the new one is only a test or a document, or something took
        its place: more of a file of its kind or, for a changelog entry, the release notes.
        """
        diffs = self._repo.diffs
        if not any(
            self._repo.objects.file(self._plan.onto.commit, other) for other in diffs.of(patch) if other != path
        ):
            return False
        changes = diffs.of(end.undoing.commit) if end.undoing and end.undoing.commit else {}
        heirs = (other for other in changes if _may_replace(other, path))
        gains = (self._reader.delta(other, changes[other]).values() for other in heirs)
        return is_test_or_prose(path) or any(count > 0 for gain in gains for count in gain)

    def _new_base(self, path: str) -> Lines:
        return self._reader.at(self._plan.onto.commit, path)

    def _old_base(self, patch: str, own: Revision, path: str) -> Lines:
        """Return the version of a file against which the new base shows whether it has a patch's lines."""
        is_own_file = path in self._repo.diffs.of(patch)
        # A file that the new base lacks has not had the patch's lines removed, if it has only moved.
        return () if is_own_file and own.new and not self._new_base(path) else own.old


def _is_taken_back(change: Delta, lines: list[ChangedLine], end: End, contested: Set[bytes]) -> bool:
    """Return whether upstream plainly undid a hunk's `change`, having had its `lines`, rather than building on it."""
    # Lines that left their block, and never had one of their neighbours in the other file, are other code there.
    is_other_code = end.undoing is None and all(line.headings and line in end.lacking for line in lines)
    if (end.move is None or is_other_code) and contested.isdisjoint(change):
        # Git merges the hunk cleanly, so upstream's text at that place is what it was before.
        return True
    # Upstream may have gone back in several steps, none of which is an undoing by itself.
    return end.undoing is not None and any(_undoes(revision, change) for revision in (end.undoing, *end.net_changes))


def _undoes(revision: Revision, change: Delta) -> bool:
    """Return whether a revision takes a hunk's `change` back."""
    if _is_undone_by(change, revision.delta, _hunk_changes(revision)):
        return True
    # To comment code out is to remove it, and an old line is back although it has gained a comment.
    code = _code_only(change)
    return bool(code) and _is_undone_by(code, _code_only(revision.delta), map(_code_only, _hunk_changes(revision)))


def _hunk_changes(revision: Revision) -> Iterator[Delta]:
    """Yield what each hunk changes. The diff is made only if one is asked for."""
    yield from map(revision.significant_delta, revision.hunks)


def _is_undone_by(change: Delta, whole: Delta, hunks: Iterable[Delta]) -> bool:
    undoing = inverse(change)
    if any(count > 0 for count in undoing.values()):
        # The old lines are back, whatever else was done beside them.
        return all(overlap(count, whole.get(line, 0)) == count for line, count in undoing.items())
    return any(_is_only_removed(hunk, change) for hunk in hunks)


def _code_only(change: Delta) -> Delta:
    """Return a change without its comments and its indentation."""
    return total(*({bare(line): count} for line, count in change.items() if is_code(line)))


def _may_replace(other: str, path: str) -> bool:
    """Return whether another file can do the job of a removed one, going by their paths."""
    is_same_kind = ending(other) == ending(path) and not is_test_or_prose(other)
    return is_same_kind or _CHANGELOG_ENTRY.search(path) is not None


def _times_made(line: bytes, count: int, revisions: list[Revision], now: list[Revision]) -> int:
    """Return how often upstream adds or removes a line as a patch does, with the sign of the patch's `count`."""
    by_commits = sum(overlap(count, revision.delta.get(line, 0)) for revision in revisions)
    return max(by_commits, *(overlap(count, revision.delta.get(line, 0)) for revision in now), key=abs)


def _is_only_removed(hunk_change: Delta, added: Delta) -> bool:
    """Return whether a hunk removes the lines that a patch `added`, and apart from that only edits their neighbours."""
    if any(overlap(-count, hunk_change.get(line, 0)) != -count for line, count in added.items()):
        return False
    rest = total(hunk_change, added)
    old, new = (words(line for line, count in rest.items() if count * sign > 0) for sign in (-1, 1))
    # If more lines go than come, the code that the patch was for may have gone too.
    return sum(rest.values()) >= 0 and bool(old) == bool(new) and new.isdisjoint(words(added) - old)
