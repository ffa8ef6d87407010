"""What one side did to the base, as edits that follow the code's brackets where a diff has a choice."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from ...git import Hunk
from .source import Line, Source

# Returns the hunks between two texts.
Differ = Callable[[bytes, bytes], Sequence[Hunk]]


class Edit(NamedTuple):
    """The base's lines `old` become the side's lines `new`."""

    old: range
    new: range

    @property
    def is_insertion(self) -> bool:
        """Whether it replaces nothing."""
        return not self.old

    @property
    def place(self) -> tuple[int, int]:
        """Where it is in the base. `old` can't be compared instead, since Python takes all empty ranges as equal."""
        return self.old.start, self.old.stop

    @property
    def growth(self) -> int:
        """How many lines it adds. That is negative if it removes more."""
        return len(self.new) - len(self.old)

    def shifted(self, by: int) -> "Edit":
        """Return the edit that many lines further down in both files."""
        return Edit(*(range(rows.start + by, rows.stop + by) for rows in self))


class Side:
    """One side of a merge, with its edits in order. A rewrite of as many lines has an edit for each line."""

    def __init__(self, base: Source, source: Source, differ: Differ) -> None:
        self.base = base
        self.source = source
        texts = (b"".join(line.key + b"\n" for line in version.lines) for version in (base, source))
        self.edits = [Edit(hunk.old, hunk.new) for hunk in differ(*texts)]
        self.edits = [part for edit in self.edits for part in self._parts(edit)]

    def lines(self, edit: Edit) -> list[Line]:
        """Return the lines that an edit writes."""
        return self.source.lines[edit.new.start : edit.new.stop]

    def removed(self, edit: Edit) -> list[Line]:
        """Return the lines that an edit replaces."""
        return self.base.lines[edit.old.start : edit.old.stop]

    def kept_lines(self) -> dict[int, Line]:
        """Return this side's spelling of each line of the base that it keeps, by the line's number in the base."""
        replaced = {row for edit in self.edits for row in edit.old}
        written = {row for edit in self.edits for row in edit.new}
        rows = (row for row in range(len(self.base.lines)) if row not in replaced)
        return dict(zip(rows, (line for row, line in enumerate(self.source.lines) if row not in written), strict=True))

    def placements(self, insertion: Edit) -> list[Edit]:
        """Return the insertions that give the same file, from the top down. Repeated lines allow several.

        If any of them closes no bracket of the base, only those are returned.
        """
        lines = self.source.lines
        above = max((edit.new.stop for edit in self.edits if edit.old.stop < insertion.old.start), default=0)
        below = min((edit.new.start for edit in self.edits if edit.old.start > insertion.old.stop), default=len(lines))
        first = last = insertion
        while first.new.start > above + 1 and lines[first.new.start - 1].key == lines[first.new.stop - 1].key:
            first = first.shifted(-1)
        while last.new.stop < below - 1 and lines[last.new.start].key == lines[last.new.stop].key:
            last = last.shifted(1)
        edits = [first.shifted(by) for by in range(last.old.start - first.old.start + 1)]
        return [edit for edit in edits if self._closer(edit) is None] or edits

    def _parts(self, edit: Edit) -> Iterator[Edit]:
        if edit.is_insertion:
            yield from self._balanced(edit)
        elif edit.growth:
            yield edit
        else:
            yield from (Edit(range(old, old + 1), range(new, new + 1)) for old, new in zip(*edit, strict=True))

    def _balanced(self, insertion: Edit) -> Iterator[Edit]:
        """Yield an insertion in parts that close no bracket of the base, if the same file can be had in that way.

        A diff takes the `}` that ends an old block for that of a new one, which hides that there are two insertions.
        """
        whole = next((edit for edit in (insertion, *self.placements(insertion)) if self._closer(edit) is None), None)
        closer = self._closer(insertion)
        at, rows = insertion.old.start, insertion.new
        is_free = not any(edit.old.start in (at, at + 1) for edit in self.edits if edit != insertion)
        if whole or closer is None or not is_free or self.source.lines[closer].key != self.base.lines[at].key:
            yield whole or insertion
            return
        if closer > rows.start:
            yield Edit(insertion.old, range(rows.start, closer))
        yield Edit(range(at + 1, at + 1), range(closer + 1, rows.stop + 1))

    def _closer(self, edit: Edit) -> int | None:
        """Return the first line of an edit that closes a bracket which the edit did not open."""
        brackets = [(row, depth) for row in edit.new for depth in self.source.lines[row].depths]
        levels = accumulate(depth for _, depth in brackets)
        return next((row for (row, _), level in zip(brackets, levels, strict=True) if level < 0), None)
