"""The runs of lines in which two versions of a file differ, found without a git process."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne
from typing import NamedTuple

# The matcher's time grows with the square of its input, so a longer one is split first.
_MAX_MATCHED_LINES = 200


class Hunk(NamedTuple):
    """A run of adjacent changed lines, as positions in the old and in the new lines."""

    old: range
    new: range


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    """Return the runs of lines in which two versions differ."""
    start = common_length(old, new)
    tail = common_length(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - tail], new[start : len(new) - tail]
    anchors = _anchors(old, new) if len(new) >= _MAX_MATCHED_LINES else []
    found: list[Hunk] = []
    old_at = new_at = 0
    for old_stop, new_stop in (*anchors, (len(old), len(new))):
        found += _matched(old[old_at:old_stop], new[new_at:new_stop], start + old_at, start + new_at)
        old_at, new_at = old_stop + 1, new_stop + 1
    return found


def common_length(first: Sequence[bytes], second: Sequence[bytes]) -> int:
    """Return the number of equal items with which two sequences start."""
    return next(compress(count(), map(ne, first, second)), min(len(first), len(second)))


def _matched(old: Sequence[bytes], new: Sequence[bytes], old_at: int, new_at: int) -> Iterator[Hunk]:
    """Yield the hunks between two parts that start at the given positions."""
    if list(old) == list(new):
        return
    # Most parts are one line that is replaced, or lines that are only added or only removed.
    is_one_hunk = {*old}.isdisjoint(new)
    runs = [("replace", 0, len(old), 0, len(new))] if is_one_hunk else SequenceMatcher(None, old, new).get_opcodes()
    for tag, old_start, old_stop, new_start, new_stop in runs:
        if tag != "equal":
            yield Hunk(range(old_at + old_start, old_at + old_stop), range(new_at + new_start, new_at + new_stop))


def _anchors(old: Sequence[bytes], new: Sequence[bytes]) -> list[tuple[int, int]]:
    """Return the positions of the most lines that both versions have once and in one order, as in a patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    positions = {line: at for at, line in enumerate(new) if in_old[line] == 1 == in_new[line]}
    # For each length, the last pair of the run of that length which ends the earliest.
    ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((at, positions[line]) for at, line in enumerate(old) if line in positions):
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (earlier := previous[run[-1]]):
        run.append(earlier)
    return run[::-1]
