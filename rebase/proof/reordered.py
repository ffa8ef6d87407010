"""Lines of a patch that is dropped as upstream's, which the result has in another order than the fork had them.

The ledger counts lines, so it takes such a patch for upstream's whatever their order.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...core.file_kinds import ending
from .claim import Claim, came_out_empty
from .decided import decided_lines
from .ledger import Ledger
from .lines import Lines, excerpt, is_code, is_import, is_source
from .model import Difference, InexactChange


def reordered_lines(ledger: Ledger, claim: Claim) -> Iterator[Difference | InexactChange]:
    """Yield the most telling pair of such lines for each file of each such patch.

    It is a difference if the patch itself chose their order, and upstream never had that.
    """
    old_tip, read = claim.plan.branch.commit, ledger.reader.at
    dropped = [patch for patch in claim.patches if patch.reason == "upstream" or came_out_empty(claim, patch)]
    for patch in dropped if claim.plan.fork else ():
        for old_path, change in ledger.repo.diffs.of(patch.commit).items():
            if not (old_path in ledger.expected.changed and is_source(old_path) and (own := read(old_tip, old_path))):
                continue
            path = ledger.later_name(old_tip, claim.result, old_path)
            added = {line for line, count in ledger.reader.delta(old_path, change).items() if count > 0}
            pairs = list(_swapped(path, added, own, read(claim.result, path)))
            decided = decided_lines(ledger, claim, [path]) if pairs else set[bytes]()
            if pairs := [pair for pair in pairs if decided.isdisjoint(pair.lines)]:
                lines, is_chosen = max(pairs, key=lambda pair: pair.is_chosen)
                shown = excerpt([*lines, lines[0]], "- +")
                if is_chosen and not _upstream_had(ledger, claim, {old_path, path}, lines):
                    yield Difference(path, "order", *shown, (patch.commit,))
                else:
                    yield InexactChange(path, patch.commit, "order", None, "", "", *shown)


class _Pair(NamedTuple):
    lines: tuple[bytes, bytes]
    # Whether a patch adds both, or adds one right beside the other.
    is_chosen: bool


def _swapped(path: str, added: set[bytes], old: Lines, new: Lines) -> Iterator[_Pair]:
    """Yield the pairs of an `added` line and another of its function that two versions have in opposite orders."""
    before, after = (_positions(path, lines) for lines in (old, new)) if old != new else ({}, {})
    shared = [line for line in before if line in after and before[line].function == after[line].function]
    # A line is out of order with some other exactly if it is with the latest before it, or the earliest after it.
    for step in (1, -1):
        furthest: dict[bytes, bytes] = {}
        previous = None
        for line in shared[::step]:
            other = furthest.setdefault(before[line].function, line)
            if (after[line].at - after[other].at) * step >= 0:
                furthest[before[line].function] = line
            elif line in added:
                first, second = (other, line)[::step]
                yield _Pair((first, second), other in added or other == previous)
            previous = line


class _Position(NamedTuple):
    # In Go, the first line of the declaration that holds it. Elsewhere, the order of all lines may matter.
    function: bytes
    at: int


def _positions(path: str, lines: Lines) -> dict[bytes, _Position]:
    """Return where a file has each line of code that it has just once, in order."""
    counts, is_go = Counter(lines), ending(path) == ".go"
    found: dict[bytes, _Position] = {}
    function = b""
    for at, line in enumerate(lines):
        if not is_code(line) or is_import(path, line):
            continue
        if is_go and not line[:1].isspace():
            function = line
        elif counts[line] == 1:
            found[line] = _Position(function, at)
    return found


def _upstream_had(ledger: Ledger, claim: Claim, paths: set[str], lines: tuple[bytes, bytes]) -> bool:
    """Return whether any of upstream's versions of a file has two lines in their order."""
    commits = ledger.commits_changing(paths, *claim.plan.upstream_range)
    versions = (ledger.reader.at(commit, path) for commit in commits for path in paths)
    return any(lines[0] in one and lines[1] in one[one.index(lines[0]) :] for one in versions)
