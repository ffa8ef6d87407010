"""Making both sides' edits to the base, where the guards allow it."""

from functools import lru_cache
from typing import NamedTuple

from ...git import ranges_touch
from . import guards
from .edits import Differ, Edit, Side
from .source import Source
from .tokens import merge_line


class Combined(NamedTuple):
    """A Go file with the changes of both sides."""

    text: bytes
    # Whether two changes to one line were merged.
    has_merged_tokens: bool


class _NeedsPersonError(Exception):
    """The two sides' edits can't safely both be made."""


# A plan tries a patch on two trees, in which most files are the same.
_source = lru_cache(maxsize=16)(Source)


def combine(base: bytes, ours: bytes, theirs: bytes, differ: Differ, *, merge_tokens: bool) -> Combined | None:
    """Merge three versions of a Go file, or return None if it needs a person.

    With `merge_tokens`, both sides may change one line.
    """
    sources = [_source(text) for text in (base, ours, theirs)]
    if b"\r" in base + ours + theirs or any(source.root.has_error for source in sources):
        return None
    base_source, our_source, their_source = sources
    our_side, their_side = Side(base_source, our_source, differ), Side(base_source, their_source, differ)
    if guards.uses_a_removed_name(our_side, their_side) or guards.uses_a_removed_name(their_side, our_side):
        return None
    merger = _Merger(our_side, their_side, merge_tokens)
    try:
        text = merger.merge()
    except _NeedsPersonError:
        return None
    return Combined(text, bool(merger.by_tokens)) if guards.is_sound(text, our_source, their_source) else None


class _Merger:
    """Checks each pair of edits that meet, and then writes the result."""

    def __init__(self, ours: Side, theirs: Side, merge_tokens: bool) -> None:
        self._ours = ours
        self._theirs = theirs
        self._merge_tokens = merge_tokens
        # The patch's edits that ours already stand for.
        self._covered: set[Edit] = set()
        # The merged line that takes the place of one of our edits.
        self.by_tokens: dict[Edit, bytes] = {}

    def merge(self) -> bytes:
        """Return the merged text."""
        self._gather_insertions()
        shared = {edit.place for edit in self._ours.edits for other in self._theirs.edits if self._is_same(edit, other)}
        self._covered = {other for other in self._theirs.edits if other.place in shared}
        for edit in self._ours.edits:
            for other in self._theirs.edits:
                if ranges_touch(edit.old, other.old) and shared.isdisjoint((edit.place, other.place)):
                    self._check(edit, other)
        return self._write()

    def _is_same(self, edit: Edit, other: Edit) -> bool:
        if edit.place != other.place:
            return False
        return [line.key for line in self._ours.lines(edit)] == [line.key for line in self._theirs.lines(other)]

    def _gather_insertions(self) -> None:
        """Move each two insertions that may be meant for one spot to a spot at which their order does not matter."""
        ours, theirs = self._ours, self._theirs
        their_places = {at: theirs.placements(edit) for at, edit in enumerate(theirs.edits) if edit.is_insertion}
        for our_at, insertion in enumerate(ours.edits):
            places = {edit.old.start: edit for edit in ours.placements(insertion)} if insertion.is_insertion else {}
            for their_at, others in their_places.items():
                pairs = [(places[other.old.start], other) for other in others if other.old.start in places]
                if not pairs:
                    continue
                chosen = next((pair for pair in pairs if self._is_same(*pair) or self._may_both_insert(*pair)), None)
                if chosen is None:
                    raise _NeedsPersonError
                ours.edits[our_at], theirs.edits[their_at] = chosen

    def _may_both_insert(self, edit: Edit, other: Edit) -> bool:
        ours, theirs = self._ours, self._theirs
        return (
            guards.is_unordered(ours.source.siblings_at(edit.new))
            and guards.is_unordered(theirs.source.siblings_at(other.new))
            and not guards.resemble(ours.lines(edit), theirs.lines(other))
            and not (guards.splits_a_comment(ours, edit) or guards.splits_a_comment(theirs, other))
        )

    def _check(self, edit: Edit, other: Edit) -> None:
        """Raise _NeedsPersonError unless two different edits that overlap or adjoin may both be made."""
        ours, theirs = self._ours, self._theirs
        if edit.is_insertion and other.is_insertion:
            is_allowed = self._may_both_insert(edit, other)
        elif edit.old.stop <= other.old.start or other.old.stop <= edit.old.start:
            is_allowed = guards.may_adjoin(ours, edit, theirs, other)
        else:
            is_allowed = self._merge_tokens and self._merge_one_line(edit, other)
        if not is_allowed:
            raise _NeedsPersonError

    def _merge_one_line(self, edit: Edit, other: Edit) -> bool:
        ours, theirs = self._ours, self._theirs
        if edit.growth or other.growth or not (guards.is_in_place(ours, edit) and guards.is_in_place(theirs, other)):
            return False
        line = merge_line(*ours.removed(edit), *ours.lines(edit), *theirs.lines(other))
        if line is not None:
            self.by_tokens[edit] = line
            self._covered.add(other)
        return line is not None

    def _write(self) -> bytes:
        ours, theirs = self._ours, self._theirs
        # By the line of the base in front of which they go. Insertions come first, and upstream's before the patch's.
        written: dict[int, list[bytes]] = {}
        for is_insertion in (True, False):
            for side in (ours, theirs):
                for edit in side.edits:
                    if edit.is_insertion == is_insertion and not (side is theirs and edit in self._covered):
                        merged = self.by_tokens.get(edit) if side is ours else None
                        texts = [line.text for line in side.lines(edit)] if merged is None else [merged]
                        written.setdefault(edit.old.start, []).extend(texts)
        our_lines, their_lines = ours.kept_lines(), theirs.kept_lines()
        result: list[bytes] = []
        for row, line in enumerate(ours.base.lines):
            result += written.get(row, ())
            if row in our_lines and row in their_lines:
                result.append((their_lines if our_lines[row].text == line.text else our_lines)[row].text)
        return b"\n".join([*result, *written.get(len(ours.base.lines), ())])
