"""Lining up the code of two forms of a declaration, and the changes between them."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .outline import Declaration, Line, is_significant


class Hunk(NamedTuple):
    """Lines of a declaration's code that a release replaced."""

    old: range
    removed: Sequence[Line]
    added: Sequence[Line]


class Lack(NamedTuple):
    """Lines of an upstream change that a copy does not have."""

    # In the copy.
    line: int
    removed: Sequence[Line]
    added: Sequence[Line]
    # False if the copy has code of its own in their place.
    is_certain: bool = True


class Alignment:
    """Where the lines of an old declaration are in another form of it."""

    def __init__(self, old: Declaration, other: Declaration) -> None:
        self._old = old
        self._other = other
        # The index of each line that is unchanged, and also of each that was edited in place.
        self._same: dict[int, int] = {}
        self._near: dict[int, int] = {-1: -1, len(old.code): len(other.code)}
        for tag, old_range, new_range in differences(old, other):
            if len(old_range) == len(new_range):
                self._near.update(zip(old_range, new_range, strict=True))
            if tag == "equal":
                self._same.update(zip(old_range, new_range, strict=True))

    def line_for(self, index: int) -> Line | None:
        """Return the other declaration's form of a line of the old one's code, unchanged or edited in place."""
        return self._other.code[self._near[index]] if index in self._near else None

    def line_of_older_form(self, hunk: Hunk) -> int | None:
        """Return the line at which the other declaration still reads as before a change, or None if it does not."""
        before, after = self._near.get(hunk.old.start - 1), self._near.get(hunk.old.stop)
        if hunk.old:
            start = self._same.get(hunk.old.start, 0)
            is_intact = all(self._same.get(index) == start + step for step, index in enumerate(hunk.old))
            neighbours = [before == start - 1, after == start + len(hunk.old)]
            is_plain = any(is_significant(line.code) for line in hunk.removed)
            is_there = is_intact and (any(neighbours) if is_plain else all(neighbours))
        else:
            start = after or 0
            is_there = before == start - 1 and not self._same.keys().isdisjoint((hunk.old.start - 1, hunk.old.stop))
        if not is_there or self._has_added_lines(hunk):
            return None
        return self._other.code[min(start, len(self._other.code) - 1)].number

    def _has_added_lines(self, hunk: Hunk) -> bool:
        """Return whether the other declaration has the change's new lines somewhere else."""
        new = {line.code for line in hunk.added if is_significant(line.code)} - codes(self._old)
        return bool(new) and new <= codes(self._other)


def hunks(old: Declaration, new: Declaration) -> Iterator[Hunk]:
    """Yield the changes to a declaration's code, other than those that only break lines differently."""
    for tag, old_range, new_range in differences(old, new):
        removed, added = old.code[old_range.start : old_range.stop], new.code[new_range.start : new_range.stop]
        if tag != "equal" and _unbroken(removed) != _unbroken(added):
            yield Hunk(old_range, removed, added)


def _unbroken(lines: Sequence[Line]) -> bytes:
    """Join lines, without the commas that Go asks for only before a line break."""
    return b"".join(line.code for line in lines).replace(b",)", b")").replace(b",}", b"}").removesuffix(b",")


def differences(old: Declaration, new: Declaration) -> Iterator[tuple[str, range, range]]:
    """Yield each block of two declarations' code, with its tag from `difflib`."""
    matcher = SequenceMatcher(None, [line.code for line in old.code], [line.code for line in new.code], autojunk=False)
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        yield tag, range(old_start, old_stop), range(new_start, new_stop)


def is_subsequence(short: bytes, long: bytes) -> bool:
    """Return whether `long` can be made by only adding to `short`."""
    rest = iter(long)
    return all(byte in rest for byte in short)


def codes(declaration: Declaration) -> set[bytes]:
    """Return the lines of a declaration's code, in the form in which they are compared."""
    return {line.code for line in declaration.code}
