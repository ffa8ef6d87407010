"""Checking a rule's merge of a file in which one side has reordered code.

A diff may take two alike blocks that swapped places for two blocks that swapped names. The other side's change then
lands in the wrong one. This check uses no diff: a change must stay below the same landmark, which is a line that each
version has just once.
"""

import re
from collections import Counter
from collections.abc import Set

_TOKEN = re.compile(rb"\w+|\S")


def keeps_changes_in_place(base: bytes, ours: bytes, theirs: bytes, merged: bytes) -> bool:
    """Return whether no landmarks are reordered, or else the merge has just both sides' changes below each."""
    versions = [[b" ".join(line.split()) for line in text.splitlines()] for text in (base, ours, theirs, merged)]
    unique = [{line for line, count in Counter(lines).items() if line and count == 1} for lines in versions]
    landmarks = unique[0].intersection(*unique)
    sections = [_sections(lines, landmarks) for lines in versions]
    if len({tuple(version) for version in sections}) == 1:
        return True
    return all(_has_both_changes(*(version[landmark] for version in sections)) for landmark in sections[0])


def _sections(lines: list[bytes], landmarks: Set[bytes]) -> dict[bytes, Counter[bytes]]:
    """Count the tokens from each landmark to the next, in the file's order. The top of the file has an empty key."""
    tokens = Counter[bytes]()
    sections = {b"": tokens}
    for line in lines:
        if line in landmarks:
            tokens = sections[line] = Counter[bytes]()
        tokens.update(_TOKEN.findall(line))
    return sections


def _has_both_changes(
    base: Counter[bytes], ours: Counter[bytes], theirs: Counter[bytes], merged: Counter[bytes]
) -> bool:
    return merged + base == ours + theirs or ours == theirs == merged
