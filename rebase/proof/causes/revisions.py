"""A change to one file, and how to recognise each of its lines in another change or another version."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from ....core.comments import is_marker
from ..deletions import bare
from ..diffing import Hunk, hunks
from ..lines import (
    NAME_LENGTH,
    Delta,
    Lines,
    delta,
    is_code,
    is_property,
    is_rewording,
    is_significant,
    neighbours,
    overlap,
    telling_words,
    words,
)

# A line this long is unlikely to be written twice in one file by chance.
_RARE_LENGTH = 20
_SHORT_NAME_LENGTH = 2

_Pair = tuple[bytes, bytes]


class Version:
    """One version of a file, indexed by its lines' surroundings."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines

    @cached_property
    def lines(self) -> set[bytes]:
        """The lines that it has."""
        return set(self._lines)

    @cached_property
    def counts(self) -> Counter[bytes]:
        """How often it has each line."""
        return Counter(self._lines)

    @cached_property
    def pairs(self) -> Counter[_Pair]:
        """Its pairs of successive significant lines."""
        return neighbours(self._lines)

    @cached_property
    def headings(self) -> list[Lines]:
        """The headings of each line."""
        return list(_headings(self._lines))

    @cached_property
    def _sections(self) -> dict[bytes, Counter[bytes]]:
        sections: defaultdict[bytes, Counter[bytes]] = defaultdict(Counter)
        for line, headings in zip(self._lines, self.headings, strict=True):
            for heading in headings:
                sections[heading][line] += 1
        return dict(sections)

    def forms_of(self, line: bytes, headings: Lines) -> int:
        """Count its lines of code that have all the words of a line, and are not outside some headings."""
        own = words([bare(line)])
        # A short name, such as a receiver's, is often changed.
        own = {word for word in own if len(word) > _SHORT_NAME_LENGTH} or own
        longest = max(own, key=len, default=b"")
        forms = (one for one in self.lines if longest in one and is_code(one) and own <= words([bare(one)]))
        return sum(self.counts[one] for one in forms if not self.lacks_below(headings, one))

    def count_below(self, heading: bytes, line: bytes) -> int:
        """Return how often it has a line in the blocks with some heading."""
        return self._sections[heading][line] if heading in self._sections else 0

    def lacks_below(self, headings: Lines, line: bytes) -> bool:
        """Return whether it has any of some headings without a line below it."""
        return any(line not in self._sections.get(heading, (line,)) for heading in headings)


class _Replacement(NamedTuple):
    """The code that a hunk puts in place of the lines which it removes."""

    added: Lines
    # In lower case.
    words: Set[bytes]
    is_one_for_one: bool


class Revision:
    """A change to one file: by a patch, by one of upstream's commits, or by all of those together."""

    def __init__(self, commit: str | None, old: Lines, new: Lines) -> None:
        self.commit = commit
        self.old = old
        self.new = new
        self.delta = delta(old, new)
        # The new version by the key 1, and the old one by -1.
        self.versions = {1: Version(new), -1: Version(old)}

    @cached_property
    def pairs(self) -> Counter[_Pair]:
        """How many more of each pair of successive lines there are than before. Fewer is negative."""
        pairs = self.versions[1].pairs.copy()
        pairs.subtract(self.versions[-1].pairs)
        return pairs

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Its runs of changed lines."""
        return hunks(self.old, self.new)

    def replaces(self, line: bytes) -> bool:
        """Return whether each hunk that removes a line puts one in its place that may be a new form of it."""
        own = telling_words([line.lower()])
        return all(
            one.is_one_for_one or not own.isdisjoint(one.words) or any(is_rewording(line, new) for new in one.added)
            for one in self._replacements.get(line, ())
        )

    @cached_property
    def _replacements(self) -> dict[bytes, list[_Replacement]]:
        """What each hunk adds, by each line that it removes."""
        found: dict[bytes, list[_Replacement]] = {}
        for hunk in self.hunks:
            change = self.significant_delta(hunk)
            added = [new for new, count in change.items() if count > 0 and (is_code(new) or is_marker(new))]
            replacement = _Replacement(added, words(map(bytes.lower, added)), len(added) == 1 and len(change) == 2)
            for line in {*self.old[hunk.old.start : hunk.old.stop]}:
                found.setdefault(line, []).append(replacement)
        return found

    def misses_block(self, headings: Lines, line: bytes, sign: int) -> bool:
        """Return whether it leaves a block that it has just once without a change to the count of a line."""
        old, new = self.versions[-1], self.versions[1]
        return any(
            (new.count_below(heading, line) - old.count_below(heading, line)) * sign <= 0
            for heading in headings
            if old.counts[heading] == 1 == new.counts[heading]
        )

    def significant_delta(self, hunk: Hunk) -> Delta:
        """Return what one hunk changes, apart from blank lines and punctuation."""
        change = delta(self.old[hunk.old.start : hunk.old.stop], self.new[hunk.new.start : hunk.new.stop])
        return {line: count for line, count in change.items() if is_significant(line)}


class ChangedLine(NamedTuple):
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
    # The file as the patch leaves it.
    patched: Version

    def is_made_by(self, revision: Revision) -> bool:
        """Return whether a revision makes the same change. A common line must be next to the same line, too."""
        if not overlap(self.sign, revision.delta.get(self.text, 0)):
            return False
        # The same line in another block is another change.
        if revision.versions[self.sign].lacks_below(self.headings, self.text):
            return False
        if revision.misses_block(self.headings, self.text, self.sign):
            return False
        if self.is_deleted and revision.replaces(self.text):
            return False
        is_rare = is_property(self.text) or (self.is_unique and len(self.text.strip()) >= _RARE_LENGTH)
        return is_rare or not self.pairs or any(revision.pairs[pair] * self.sign > 0 for pair in self.pairs)

    def stands_in(self, versions: Iterable[Version], *, has_moved: bool = False) -> bool:
        """Return whether one of some versions has the line, or if it is removed, whether none has.

        A common line counts only beside a neighbour of its own. So does any line that `has_moved` to another file.
        """
        is_enough = is_property(self.text) or not self.pairs or (self.is_unique and not has_moved)

        def is_beside_neighbour(version: Version) -> bool:
            found = [version.pairs[pair] for pair in self.pairs]
            if self.sign > 0:
                return any(found)
            # The neighbours of a removed line may be removed too, or be common as well.
            return all(found) or (
                self.is_deleted and any(n > self.patched.pairs[pair] for n, pair in zip(found, self.pairs, strict=True))
            )

        def has(version: Version) -> bool:
            if self.text not in version.lines or version.lacks_below(self.headings, self.text):
                is_its_place = not (has_moved and version.lines.isdisjoint(self.headings))
                return is_its_place and self._is_back_in_another_form(version)
            return is_enough or is_beside_neighbour(version)

        return any(map(has, versions)) == (self.sign > 0)

    def _is_back_in_another_form(self, version: Version) -> bool:
        """Return whether a version has a deleted line that names something, with more words or another layout."""
        own = telling_words([bare(self.text)])
        # Outside any block, only a long word shows that a line is this one.
        if not (self.is_deleted and any(self.headings or len(word) >= NAME_LENGTH for word in own)):
            return False
        return version.forms_of(self.text, self.headings) > self.patched.forms_of(self.text, self.headings)


def changed_lines(revision: Revision, hunk: Hunk) -> Iterator[ChangedLine]:
    """Yield the lines that one hunk of a revision removes, and then those that it adds."""
    only_deletes = not any(is_significant(revision.new[at]) for at in hunk.new)
    for sign, lines, positions in ((-1, revision.old, hunk.old), (1, revision.new, hunk.new)):
        for at in positions:
            text = lines[at]
            above = next((lines[i] for i in range(at - 1, -1, -1) if is_significant(lines[i])), None)
            below = next((lines[i] for i in range(at + 1, len(lines)) if is_significant(lines[i])), None)
            pairs = [(first, second) for first, second in ((above, text), (text, below)) if first and second]
            is_unique = revision.versions[sign].counts[text] == revision.delta.get(text, 0) * sign
            headings = revision.versions[sign].headings[at]
            is_deleted = only_deletes and (is_code(text) or is_marker(text))
            yield ChangedLine(
                text, sign, pairs if is_significant(text) else [], is_unique, headings, is_deleted, revision.versions[1]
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
