"""A check on `missed`: what upstream changed since a copy's closest version, that no finding accounts for.

`missed` wants the older form in the same place, release by release. This only asks whether the copy has the outcome.
"""

from collections.abc import Iterator, Sequence, Set

from .alignment import Lack, codes, differences, hunks, is_subsequence
from .base import Lineage
from .counterparts import Counterparts
from .outline import Declaration, Line


def unexplained(lineage: Lineage, counterparts: Counterparts, reported: Sequence[Lack]) -> Lack | None:
    """Return all that the copy lacks of the required version's code beyond the `reported` changes, if anything."""
    closest, required = lineage.closest, lineage.trials[0]
    if closest.fit is required.fit:
        return None
    in_copy, in_closest, upstream = (
        {code for each in file for code in codes(each)}
        for file in (closest.fit.copy, closest.fit.upstream, required.fit.upstream)
    )
    taken = in_copy - in_closest
    lacks: list[Lack] = []
    for before, own in closest.fit.pairs.items():
        if not own.code:
            continue
        if (current := counterparts.of(before, closest, required)) is None:
            lacks.append(Lack(own.code[0].number, before.code, ()))
            continue
        numbers = {line.number for line in own.lines}
        named = {line.code for lack in reported if lack.line in numbers for line in (*lack.removed, *lack.added)}
        # A group may have been split, or lines moved to another declaration.
        regrouped = upstream - codes(current) if len(before.names) > 1 else set[bytes]()
        joined = in_copy - codes(own) if len(current.names) > 1 else set[bytes]()
        lacks += _lacks(before, own, current, named, taken | regrouped | joined)
    if not lacks:
        return None
    removed, added = [line for lack in lacks for line in lack.removed], [line for lack in lacks for line in lack.added]
    return Lack(min(lack.line for lack in lacks), removed, added)


def _lacks(
    before: Declaration, own: Declaration, current: Declaration, named: Set[bytes], elsewhere: Set[bytes]
) -> Iterator[Lack]:
    """Yield the changes from `before` to `current` that `own` lacks, and that have none of the `named` lines.

    The lines `elsewhere` are only in another place, and are not held against the copy.
    """
    surplus: dict[bytes, int] = {}
    absent: dict[Line, int] = {}
    for tag, own_range, new_range in differences(own, current):
        if tag != "equal":
            ours = own.code[own_range.start : own_range.stop]
            surplus |= {line.code: line.number for line in ours}
            place = own.code[min(own_range.start, len(own.code) - 1)].number
            in_their_place = b"".join(line.code for line in ours)
            theirs = current.code[new_range.start : new_range.stop]
            absent |= {line: place for line in theirs if not is_subsequence(line.code, in_their_place)}
    for hunk in hunks(before, current):
        if named.isdisjoint(line.code for line in (*hunk.removed, *hunk.added)):
            removed = [line for line in hunk.removed if line.code in surplus and _counts(line, elsewhere)]
            added = [line for line in hunk.added if line in absent and _counts(line, elsewhere)]
            if places := [*(surplus[line.code] for line in removed), *(absent[line] for line in added)]:
                yield Lack(min(places), removed, added)


def _counts(line: Line, elsewhere: Set[bytes]) -> bool:
    """Return whether a line tells anything. One of brackets alone lines up with any other."""
    return bool(line.code.strip(b"(){}[],")) and line.code not in elsewhere
