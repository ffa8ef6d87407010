"""Whether each hunk of a merge went to a place with the very surroundings that it was written for.

This is what `git apply` asks, and more: it also compares the blocks that hold the place, and takes as much context as
is needed to tell the place from any other. It asks for equality, and never weighs a likeness.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import compress, takewhile
from typing import NamedTuple

from .blocks import Block, outline
from .diffing import Hunk, hunks
from .lines import Delta, Lines, delta, inverse, is_import, is_property, is_significant, overlap, total

_CONTEXT_LINES = 3


class Landing(NamedTuple):
    """A hunk whose surroundings have changed, and what became of it."""

    # The lines that it removes behind a -, and those that it adds behind a +.
    lines: list[tuple[str, bytes]]
    # The title of the block that it was written for, and of the one that has it.
    written_in: bytes
    block: bytes
    # The index of its first line among the result's, or None if it changed nothing there.
    position: int | None
    is_upstreams: bool = False


def inexact_hunks(path: str, base: Lines, patched: Lines, upstream: Lines, result: Lines) -> Iterator[Landing]:
    """Yield such hunks of a patch and then of upstream, but only one of two that are each other's surroundings."""
    old, new, other, merged = map(_Text, (base, patched, upstream, result))
    own = _landings(path, _Diff(old, new), _Diff(other, merged))
    yield from own.values()
    upstreams = _Diff(old, other)
    shown = {at for hunk in own for at in range(hunk.old.start, hunk.old.stop + 1)}
    for hunk, landing in _landings(path, upstreams, _Diff(new, merged)).items():
        place, _ = upstreams.places(hunk)
        if shown.isdisjoint(range(place.span.start, place.span.stop + 1)):
            yield landing._replace(is_upstreams=True)


def unseen_hunks(path: str, before: Lines, after: Lines, seen: Lines) -> Iterator[Landing]:
    """Yield the hunks of a change whose places are not as in `seen`, which a person once made of the file."""
    change, known = _Diff(_Text(before), _Text(after)), _Text(seen)
    for hunk in change.hunks:
        lines = change.signed_lines(hunk)
        if _has_a_place(path, lines) and not known.find(change.places(hunk)[1]):
            found = known.find_line(change.new.lines[hunk.new.start : hunk.new.stop])
            block = change.title(hunk)
            yield Landing(
                lines, block if found is None else known.title(found), block, change.new.position(hunk.new.start)
            )


def _landings(path: str, change: "_Diff", merge: "_Diff") -> dict[Hunk, Landing]:
    """Find each inexact hunk of a change among the hunks of the merge that made it again."""
    exact: dict[Hunk, int] = {}
    inexact: list[Hunk] = []
    for hunk in (hunk for hunk in change.hunks if _has_a_place(path, change.signed_lines(hunk))):
        before, after = change.places(hunk)
        found = merge.new.find(after)
        if len(merge.old.find(before)) == 1 == len(found):
            exact[hunk] = found[0] + after.anchor
        else:
            inexact.append(hunk)
    if not inexact:
        return {}
    # A patch may make one change in several places. The hunks whose place is the most certain take theirs first.
    for hunk, at in exact.items():
        below = bisect_left(merge.hunks, at, key=lambda one: one.new.stop)
        merge.take(change.delta(hunk), merge.hunks[below : below + 2])
    by_title: dict[bytes, list[Hunk]] = {}
    for hunk in merge.hunks:
        by_title.setdefault(merge.title(hunk), []).append(hunk)
    made = {hunk: merge.take(change.delta(hunk), by_title.get(change.title(hunk), [])) for hunk in inexact}
    made = {hunk: one or merge.take(change.delta(hunk), merge.hunks) for hunk, one in made.items()}
    landings = {hunk: Landing(change.signed_lines(hunk), change.title(hunk), b"", None) for hunk in inexact}
    for hunk, one in made.items():
        if one:
            landings[hunk] = landings[hunk]._replace(block=merge.title(one), position=merge.new.position(one.new.start))
    return landings


def _has_a_place(path: str, lines: list[tuple[str, bytes]]) -> bool:
    """Return whether it matters where some lines are. It does not for imports, except those for their side effects."""
    return any(is_significant(line) and (not is_import(path, line) or b'_ "' in line) for _, line in lines)


class _Place(NamedTuple):
    """The lines of a hunk with their context, in one version."""

    span: range
    lines: Lines
    # The index among `lines` of one that is in the hunk or just above it, and the title of its block.
    anchor: int
    title: bytes


class _Text:
    """One version of a file, without its blank lines and its indentation."""

    def __init__(self, lines: Lines) -> None:
        self._original = lines
        # The file's properties come first.
        start = sum(1 for _ in takewhile(is_property, lines))
        texts = list(map(bytes.strip, lines[start:]))
        self._positions = list(compress(range(start, len(lines)), texts))
        self.lines = list(filter(None, texts))
        self._titles: dict[Block, Counter[bytes]] = {}

    def indented(self, span: range) -> Lines:
        """Return some of its lines as the file has them."""
        return [self._original[self._positions[at]] for at in span]

    def position(self, at: int) -> int:
        """Return the index that a line has in the whole file. That of the last line stands for any after it."""
        return self._positions[min(at, len(self._positions) - 1)] if self._positions else 0

    def title(self, at: int) -> bytes:
        """Return the title of the block that holds a line below its heading, after the file's build constraint."""
        # An outline starts with a line of its own, so its indexes are one higher.
        outer = (block for block in reversed(self._blocks(at)) if at + 1 > block.start + len(block.preamble))
        return b" > ".join(filter(None, (self._constraint, next((block.title for block in outer), b""))))

    def place(self, span: range, above: int, below: int) -> _Place:
        """Return a span with so many more lines above and below it."""
        start, anchor = max(span.start - above, 0), span.start if span else max(span.start - 1, 0)
        lines = self.lines[start : span.stop + below]
        return _Place(range(start, start + len(lines)), lines, anchor - start, self.title(anchor))

    def find(self, place: _Place) -> list[int]:
        """Return each index at which it has the lines of a place, in a block with its title."""
        if not place.lines:
            return [] if self.lines else [0]
        rarest = min(place.lines, key=lambda line: len(self._occurrences.get(line, ())))
        offset = place.lines.index(rarest)
        starts = (at - offset for at in self._occurrences.get(rarest, ()) if at >= offset)
        starts = (at for at in starts if self.lines[at : at + len(place.lines)] == place.lines)
        return [at for at in starts if self.title(at + place.anchor) == place.title]

    def find_line(self, lines: Lines) -> int | None:
        """Return the index of the first of some lines that it has just once, if there is one."""
        return next((found[0] for line in lines if len(found := self._occurrences.get(line, [])) == 1), None)

    def margins(self, span: range) -> tuple[int, int]:
        """Return how many lines above and below a span it takes to say which place that is."""
        start, stop = span.start, span.stop
        for block in (*self._blocks(start), *self._blocks(stop - 1)) if span else ():
            # A comment is about the code below it, and a block that shares its name is known only by all its lines.
            last = block.stop if self._has_namesake(block) else block.start + len(block.preamble) + 1
            stop = max(stop, last - 1)
            start = min(start, max(block.start - 1, 0)) if self._has_namesake(block) else start
        size = _CONTEXT_LINES
        while True:
            first, last = self._widened(start, -1, size), self._widened(stop, 1, size)
            margins = span.start - first, last - span.stop
            if last - first == len(self.lines) or len(self.find(self.place(span, *margins))) == 1:
                return margins
            size *= 2

    def _widened(self, edge: int, step: int, size: int) -> int:
        """Move the edge of a span outwards by `size` significant lines, as far as there are any."""
        while size and 0 <= edge + step <= len(self.lines):
            size -= is_significant(self.lines[min(edge, edge + step)])
            edge += step
        return edge

    def _blocks(self, at: int) -> list[Block]:
        """Return the blocks that hold a line, the outermost first."""
        found, items = list[Block](), self._outline.items
        while (index := bisect_right(items, at + 1, key=lambda item: item.start)) and at + 1 < items[index - 1].stop:
            found.append(items[index - 1])
            items = found[-1].items
        return found

    def _has_namesake(self, block: Block) -> bool:
        assert block.parent is not None
        if block.parent not in self._titles:
            self._titles[block.parent] = Counter(item.name for item in block.parent.items)
        return self._titles[block.parent][block.name] > 1

    @cached_property
    def _constraint(self) -> bytes:
        header = takewhile(lambda line: not line.startswith(b"package "), self.lines)
        return next((line for line in header if line.startswith(b"//go:build ")), b"")

    @cached_property
    def _outline(self) -> Block:
        return outline(tuple(self._original))

    @cached_property
    def _occurrences(self) -> dict[bytes, list[int]]:
        found: dict[bytes, list[int]] = {}
        for at, line in enumerate(self.lines):
            found.setdefault(line, []).append(at)
        return found


class _Diff:
    """The hunks between two versions."""

    def __init__(self, old: _Text, new: _Text) -> None:
        self.old, self.new = old, new

    @cached_property
    def hunks(self) -> list[Hunk]:
        """Its runs of changed lines."""
        return hunks(self.old.lines, self.new.lines)

    def signed_lines(self, hunk: Hunk) -> list[tuple[str, bytes]]:
        """Return the lines of a hunk, each behind its sign."""
        removed, added = self.old.indented(hunk.old), self.new.indented(hunk.new)
        return [*(("-", line) for line in removed), *(("+", line) for line in added)]

    def delta(self, hunk: Hunk) -> Delta:
        """Return the significant lines that a hunk adds and removes."""
        made = delta((self.old.lines[at] for at in hunk.old), (self.new.lines[at] for at in hunk.new))
        return {line: count for line, count in made.items() if is_significant(line)}

    def title(self, hunk: Hunk) -> bytes:
        """Return the title of the block that a hunk changes."""
        return self.new.title(hunk.new.start) if hunk.new else self.old.title(hunk.old.start)

    def places(self, hunk: Hunk) -> tuple[_Place, _Place]:
        """Return the place of a hunk in the old version and in the new one."""
        above, below = map(max, self.old.margins(hunk.old), self.new.margins(hunk.new))
        return self.old.place(hunk.old, above, below), self.new.place(hunk.new, above, below)

    def take(self, wanted: Delta, among: list[Hunk]) -> Hunk | None:
        """Return the one of some hunks that makes most of a change, which it can then make for no other."""

        def shared(hunk: Hunk) -> Delta:
            return {line: overlap(count, self._untaken[hunk].get(line, 0)) for line, count in wanted.items()}

        candidates = (hunk for hunk in among if not wanted.keys().isdisjoint(self._untaken[hunk]))
        best = max(candidates, key=lambda hunk: sum(map(abs, shared(hunk).values())), default=None)
        if best is None or not any(shared(best).values()):
            return None
        self._untaken[best] = total(self._untaken[best], inverse(shared(best)))
        return best

    @cached_property
    def _untaken(self) -> dict[Hunk, Delta]:
        return {hunk: self.delta(hunk) for hunk in self.hunks}
