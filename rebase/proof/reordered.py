"""Lines of a patch that is dropped as upstream's, which the result has in another order than the fork had them.

The ledger counts lines, so it takes such a patch for upstream's whatever their order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...core.file_kinds import ending
from .claim import Claim, dropped_as_upstreams
from .decided import decided_lines
from .ledger import Ledger
from .lines import Lines, excerpt, is_code, is_import, is_source
from .marked_fields import on_other_fields
from .model import Difference, InexactChange

# An entry of a map or a field of a struct's value, whose order means nothing.
_KEYED = re.compile(rb'\s*[\w."/][\w."/-]*: ')


class _Pair(NamedTuple):
    """Two lines in the fork's order."""

    lines: tuple[bytes, bytes]
    is_wholly_added: bool


def reordered_lines(ledger: Ledger, claim: Claim) -> Iterator[Difference | InexactChange]:
    """Yield the most telling pair of such lines for each file of each such patch.

    It is a difference if the patch adds both, and upstream never had them in its order.
    """
    old_tip, read = claim.plan.branch.commit, ledger.reader.at
    dropped = dropped_as_upstreams(claim)
    for patch in dropped if claim.plan.fork else ():
        for old_path, change in ledger.repo.diffs.of(patch.commit).items():
            if not (old_path in ledger.expected.changed and is_source(old_path) and (own := read(old_tip, old_path))):
                continue
            path = ledger.later_name(old_tip, claim.result, old_path)
            old, new, result = *(ledger.reader.of(old_path, side) for side in change), read(claim.result, path)
            if own == result:
                continue
            added = {line for line, count in ledger.reader.delta(old_path, change).items() if count > 0}
            pairs = list(_swapped(path, added, own, result))
            decided = decided_lines(ledger, claim, [path]) if pairs else set[bytes]()
            if pairs := [pair for pair in pairs if decided.isdisjoint(pair.lines)]:
                lines, is_wholly_added = max(pairs, key=lambda pair: pair.is_wholly_added)
                shown = excerpt([*lines, lines[0]], "- +")
                if is_wholly_added and not _upstream_had(ledger, claim, {old_path, path}, lines):
                    yield Difference(path, "order", *shown, (patch.commit,))
                else:
                    yield InexactChange(path, patch.commit, "order", None, "", "", *shown)
            elif marks := list(on_other_fields(old, new, old, result, decided=decided)):
                shown = excerpt([line for _, line in marks], [sign for sign, _ in marks])
                yield InexactChange(path, patch.commit, "order", None, "", "", *shown)


def _swapped(path: str, added: set[bytes], old: Lines, new: Lines) -> Iterator[_Pair]:
    """Yield pairs of an `added` line and another of its function that two versions have in opposite orders."""
    now = _by_function(path, new)
    for function, lines in _by_function(path, old).items():
        position = {line: at for at, line in enumerate(now.get(function, ()))}
        shared = [line for line in lines if line in position]
        for part in ([line for line in shared if line in added], shared):
            # A line is out of order with some other exactly if it is with the latest before it, or the earliest after.
            for step in (1, -1):
                furthest = None
                for line in part[::step]:
                    if furthest is None or (position[line] - position[furthest]) * step > 0:
                        furthest = line
                    elif line in added:
                        first, second = (furthest, line)[::step]
                        yield _Pair((first, second), furthest in added)


def _by_function(path: str, lines: Lines) -> dict[bytes, list[bytes]]:
    """Return the lines of code that each Go declaration has just once, by its first line. Any other file is one."""
    is_go, function = ending(path) == ".go", b""
    found: defaultdict[bytes, Counter[bytes]] = defaultdict(Counter)
    for line in lines:
        if not is_code(line) or is_import(path, line) or _KEYED.match(line):
            continue
        if is_go and not line[:1].isspace():
            function = line
        else:
            found[function][line] += 1
    return {function: [line for line, count in counts.items() if count == 1] for function, counts in found.items()}


def _upstream_had(ledger: Ledger, claim: Claim, paths: set[str], lines: tuple[bytes, bytes]) -> bool:
    """Return whether any of upstream's commits gave a file one more function with two lines in their order."""

    def count(tree: str, path: str) -> int:
        functions = _by_function(path, ledger.reader.at(tree, path)).values()
        return sum(lines[0] in one and lines[1] in one[one.index(lines[0]) :] for one in functions)

    commits = ledger.commits_changing(paths, *claim.plan.upstream_range)
    return any(count(commit, path) > count(claim.start, path) for commit in commits for path in paths)
