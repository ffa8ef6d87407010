"""Finding out, line by line, whether upstream has made the change that a patch makes to a file."""

from collections import Counter
from collections.abc import Collection, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from ....core.git import Change
from ....core.go.derived import is_derived
from ...model import Plan
from ..ledger import Ledger
from ..lines import (
    Delta,
    Hunk,
    Lines,
    delta,
    hunks,
    is_code,
    is_property,
    is_significant,
    neighbours,
    overlap,
    total,
    words,
)

# A line this long is unlikely to be written twice in one file by chance.
_RARE_LENGTH = 20

_Pair = tuple[bytes, bytes]


class Coverage(NamedTuple):
    """A patch's change to one file, split into the lines that upstream has and those that it lacks."""

    covered: Delta
    uncovered: Delta


class _Revision:
    """A change to one file: by a patch, by one of upstream's commits, or by all of those together."""

    def __init__(self, commit: str | None, old: Lines, new: Lines) -> None:
        self.commit = commit
        self.old = old
        self.new = new
        self.delta = delta(old, new)

    @cached_property
    def pairs(self) -> Counter[_Pair]:
        """How many more of each pair of successive lines there are than before. Fewer is negative."""
        pairs = neighbours(self.new)
        pairs.subtract(neighbours(self.old))
        return pairs

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Its runs of changed lines."""
        return hunks(self.old, self.new)

    @cached_property
    def sections(self) -> dict[int, dict[bytes, set[bytes]]]:
        """The lines below each heading, in the new version (by the key 1) and in the old one (-1)."""
        sections: dict[int, dict[bytes, set[bytes]]] = {1: {}, -1: {}}
        for sign, lines in ((1, self.new), (-1, self.old)):
            for line, headings in zip(lines, self.headings[sign], strict=True):
                for heading in headings:
                    sections[sign].setdefault(heading, set()).add(line)
        return sections

    @cached_property
    def headings(self) -> dict[int, list[Lines]]:
        """The headings of each line, by the same keys."""
        return {1: list(_headings(self.new)), -1: list(_headings(self.old))}

    def rewords(self, line: bytes) -> bool:
        """Return whether each hunk that removes a line puts one with most of its words in its place."""
        own = words([line])
        changes = (
            self.significant_delta(hunk) for hunk in self.hunks if line in self.old[hunk.old.start : hunk.old.stop]
        )
        return all(
            any(count > 0 and len(own & words([new])) * 2 > len(own) for new, count in change.items())
            for change in changes
        )

    def significant_delta(self, hunk: Hunk) -> Delta:
        """Return what one hunk changes, apart from blank lines and punctuation."""
        change = delta(self.old[hunk.old.start : hunk.old.stop], self.new[hunk.new.start : hunk.new.stop])
        return {line: count for line, count in change.items() if is_significant(line)}


class _ChangedLine(NamedTuple):
    """One line that a patch adds or removes."""

    text: bytes
    # 1 if it is added, and -1 if it is removed.
    sign: int
    # Its pairs with the significant lines above and below it.
    pairs: list[_Pair]
    # Whether the other version of the file has no such line.
    is_unique: bool
    # The first lines of the function, the case, the YAML entry and the like that hold it.
    headings: Lines
    # Whether it is removed, with nothing in its place.
    is_deleted: bool

    def is_made_by(self, revision: _Revision) -> bool:
        """Return whether a revision makes the same change. A common line must be next to the same line, too."""
        if not overlap(self.sign, revision.delta.get(self.text, 0)):
            return False
        # The same line in another block is another change.
        if any(self.text not in revision.sections[self.sign].get(heading, (self.text,)) for heading in self.headings):
            return False
        if self.is_deleted and revision.rewords(self.text):
            return False
        is_rare = is_property(self.text) or (self.is_unique and len(self.text.strip()) >= _RARE_LENGTH)
        return is_rare or not self.pairs or any(revision.pairs[pair] * self.sign > 0 for pair in self.pairs)


class UpstreamHistory:
    """What upstream's commits did to some files, since the oldest patch was written."""

    def __init__(self, ledger: Ledger, plan: Plan, paths: Collection[str]) -> None:
        self._repo = ledger.repo
        self._reader = ledger.reader
        self._plan = plan
        self._commits = self._repo.history.commits_changing_any(sorted(paths), *plan.upstream_range)
        self._repo.diffs.load(self._commits)
        self._by_path: dict[str, list[_Revision]] = {}

    def coverage(self, patch: str, path: str, change: Change, places: Set[str], contested: Set[bytes]) -> Coverage:
        """Look for a patch's change to a file in upstream's history of the files `places`.

        `contested` holds the lines at which the fork and upstream conflict.
        """
        own = _Revision(patch, self._reader.of(path, change.old), self._reader.of(path, change.new))
        if patch in self._commits:
            # The fork has merged upstream's own commit, so whatever upstream did to it afterwards stands.
            return Coverage(own.delta, {})
        revisions = [revision for place in sorted(places) for revision in self._revisions(place)]
        now = [_Revision(None, self._old_base(patch, own, place), self._new_base(place)) for place in places]
        budget = {line: _times_made(line, count, revisions, now) for line, count in own.delta.items()}
        # Upstream has not gone back on a change just by removing one of its new files, such as a changelog entry.
        may_be_retired = change.old is None and self._changes_a_lasting_file(patch, path)
        covered: Counter[bytes] = Counter()
        for hunk in own.hunks:
            lines = list(_changed_lines(own, hunk))
            significant = [line for line in lines if is_significant(line.text)]
            made = [line for line in significant or lines if any(map(line.is_made_by, (*now, *revisions)))]
            if not made:
                continue
            if not may_be_retired and self._is_taken_back(own.significant_delta(hunk), made, revisions, now, contested):
                continue
            # A diff may put a brace in either of two hunks, so such lines go with the others of theirs.
            for line in lines if len(made) == len(significant or lines) else made:
                covered[line.text] += line.sign
        found: Delta = {}
        for line, count in own.delta.items():
            found[line] = overlap(overlap(count, covered[line]), budget[line] if is_significant(line) else count)
        return Coverage(total(found), total(own.delta, {line: -count for line, count in found.items()}))

    def _changes_a_lasting_file(self, patch: str, besides: str) -> bool:
        """Return whether a patch changes another file, and the new base has that. Its lines are checked there."""
        others = (path for path in self._repo.diffs.of(patch) if path != besides)
        return any(self._repo.objects.file(self._plan.onto.commit, path) for path in others)

    def _revisions(self, path: str) -> list[_Revision]:
        if path not in self._by_path:
            changes = ((commit, self._repo.diffs.of(commit).get(path)) for commit in self._commits)
            self._by_path[path] = [
                _Revision(commit, self._reader.of(path, change.old), self._reader.of(path, change.new))
                for commit, change in changes
                if change
            ]
        return self._by_path[path]

    def _new_base(self, path: str) -> Lines:
        return self._reader.at(self._plan.onto.commit, path)

    def _old_base(self, patch: str, own: _Revision, path: str) -> Lines:
        """Return the version of a file against which the new base shows whether it has a patch's lines."""
        is_own_file = path in self._repo.diffs.of(patch)
        # A file that the new base lacks has not had the patch's lines removed, if it has only moved.
        return () if is_own_file and own.new and not self._new_base(path) else own.old

    def _is_taken_back(
        self,
        change: Delta,
        made: list[_ChangedLine],
        revisions: list[_Revision],
        now: list[_Revision],
        contested: Set[bytes],
    ) -> bool:
        """Return whether upstream made a hunk's `change`, and then undid it rather than building on it."""
        if any(line.is_made_by(revision) for line in made for revision in now):
            return False
        touching = [revision for revision in revisions if any(line.text in revision.delta for line in made)]
        last = touching[-1]
        if self._moves_elsewhere(last, change):
            return False
        if contested.isdisjoint(change):
            # Git merges the hunk cleanly, so upstream's text at that place is what it was before.
            return True
        undoing = {line: -count for line, count in change.items()}
        if any(count > 0 for count in undoing.values()):
            # The old lines are back, whatever else the commit did beside them.
            return all(overlap(count, last.delta.get(line, 0)) == count for line, count in undoing.items())
        return any(_is_only_removed(last.significant_delta(hunk), change) for hunk in last.hunks)

    def _moves_elsewhere(self, revision: _Revision, change: Delta) -> bool:
        """Return whether the commit of a revision adds most of a hunk's new lines to some file."""
        added = [line for line, count in change.items() if count > 0 and not is_property(line)]
        changes = self._repo.diffs.of(revision.commit) if revision.commit and added else {}
        gains = (
            self._reader.delta(path, other) for path, other in changes.items() if other.new and not is_derived(path)
        )
        return any(sum(gain.get(line, 0) > 0 for line in added) * 2 > len(added) for gain in gains)


def _times_made(line: bytes, count: int, revisions: list[_Revision], now: list[_Revision]) -> int:
    """Return how often upstream adds or removes a line as a patch does, with the sign of the patch's `count`."""
    by_commits = sum(overlap(count, revision.delta.get(line, 0)) for revision in revisions)
    return max(by_commits, *(overlap(count, revision.delta.get(line, 0)) for revision in now), key=abs)


def _changed_lines(revision: _Revision, hunk: Hunk) -> Iterator[_ChangedLine]:
    only_deletes = not any(is_significant(revision.new[at]) for at in hunk.new)
    for sign, lines, positions in ((-1, revision.old, hunk.old), (1, revision.new, hunk.new)):
        counts = Counter(lines) if positions else Counter[bytes]()
        for at in positions:
            text = lines[at]
            above = next((lines[i] for i in range(at - 1, -1, -1) if is_significant(lines[i])), None)
            below = next((lines[i] for i in range(at + 1, len(lines)) if is_significant(lines[i])), None)
            pairs = [(first, second) for first, second in ((above, text), (text, below)) if first and second]
            is_unique = counts[text] == revision.delta.get(text, 0) * sign
            headings = revision.headings[sign][at]
            yield _ChangedLine(
                text, sign, pairs if is_significant(text) else [], is_unique, headings, only_deletes and is_code(text)
            )


def _headings(lines: Lines) -> Iterator[Lines]:
    """Yield, for each line, the lines that open the blocks which hold it, going by their indentation."""
    open_blocks: list[tuple[int, bytes]] = []
    for line in lines:
        if not is_code(line):
            yield [heading for depth, heading in open_blocks if depth < len(line) - len(line.lstrip())]
            continue
        # The entries of a YAML list need not be indented below their key.
        depth = len(line) - len(line.lstrip()) + line.lstrip().startswith(b"- ")
        open_blocks = [block for block in open_blocks if block[0] < depth]
        yield [heading for _, heading in open_blocks]
        open_blocks.append((depth, line))


def _is_only_removed(hunk_change: Delta, added: Delta) -> bool:
    """Return whether a hunk removes the lines that a patch `added`, and apart from that only edits their neighbours."""
    if any(overlap(-count, hunk_change.get(line, 0)) != -count for line, count in added.items()):
        return False
    rest = total(hunk_change, added)
    old, new = (words(line for line, count in rest.items() if count * sign > 0) for sign in (-1, 1))
    # If more lines go than come, the code that the patch was for may have gone too.
    return sum(rest.values()) >= 0 and bool(old) == bool(new) and new.isdisjoint(words(added) - old)
