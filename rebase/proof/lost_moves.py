"""Moves that are missing from a result. A move adds up to nothing in a count of lines."""

from collections import Counter
from collections.abc import Iterable, Set
from itertools import pairwise

from .expected import Clash
from .lines import Lines, is_code, is_rewording, looks_like_import


def lacks_move(base: Lines, fork: Lines, result: Lines, clashes: Iterable[Clash], excused: Set[bytes]) -> bool:
    """Return whether the result has two lines in their old order that the fork has swapped, at a conflict.

    Upstream may have reworded either of them there. The `excused` lines may be anywhere.
    """
    contested: set[bytes] = set()
    old_forms: dict[bytes, bytes] = {}
    for clash in clashes:
        contested.update(clash.base, clash.fork)
        gone = [line for line in clash.base if line not in clash.upstream]
        for new in (line for line in clash.upstream if line not in clash.base):
            if old := next((line for line in gone if is_rewording(line, new)), None):
                old_forms[new] = new.removesuffix(new.lstrip()) + old.lstrip()
                gone.remove(old)
    result = [old_forms.get(line, line) for line in result]
    if any(not contested.isdisjoint(pair) for pair in restored_pairs(base, fork, result, excused)):
        return True
    # A line that the fork only moves into a block, or out of one, keeps its place in the order.
    old, new, now = ([line.strip() for line in lines] for lines in (base, fork, result))
    reworded = {line.strip() for line in old_forms.values()} - {line.strip() for line in excused}
    return any(
        _depth(base, old, line) == _depth(result, now, line) != _depth(fork, new, line)
        for line in reworded
        if old.count(line) == new.count(line) == now.count(line) == 1
    )


def _depth(lines: Lines, stripped: Lines, text: bytes) -> int:
    line = lines[stripped.index(text)]
    return len(line) - len(line.lstrip())


def restored_pairs(base: Lines, changed: Lines, result: Lines, excused: Set[bytes]) -> list[tuple[bytes, bytes]]:
    """Return the successive lines of `base` that `changed` has the other way round, and `result` the old way."""
    in_base, in_changed, in_result = map(_places, (base, changed, result))
    shared = [line for line in in_base if line in in_changed and line in in_result and line not in excused]
    return [
        (first, second)
        for first, second in pairwise(shared)
        if in_changed[first] > in_changed[second] and in_result[first] < in_result[second]
    ]


def _places(lines: Lines) -> dict[bytes, int]:
    """Return the position of each line of code that occurs once, in order."""
    counts = Counter(lines)
    single = ((line, at) for at, line in enumerate(lines) if counts[line] == 1)
    return {line: at for line, at in single if is_code(line) and not looks_like_import(line)}
