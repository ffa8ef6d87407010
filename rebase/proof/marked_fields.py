"""Markers, such as `// +optional`, that a merge has put on another field than their own, or taken off another."""

import re
from collections import Counter
from collections.abc import Iterator, Set

from .blocks import are_related
from .lines import Lines, is_code

_MARKER = re.compile(rb"// ?\+\w")
_NAME = re.compile(rb"(?:(?:type|func|var|const)\b(?: \(.*?\))? )?(\w*)")

# A marker, and the name that is declared below it.
_Mark = tuple[bytes, bytes]


def is_field_marker(line: bytes) -> bool:
    """Return whether a line is a comment that tells one of Kubernetes' generators about the declaration below it."""
    return _MARKER.match(line.lstrip()) is not None


def on_other_fields(
    base: Lines, changing: Lines, other: Lines, result: Lines, *, decided: Set[bytes]
) -> Iterator[tuple[str, bytes]]:
    """Yield each such marker of the changing side's with its sign, below the name of its own field and of the other."""
    wanted = _change(base, changing)
    made = _change(other, result) if wanted else {}
    for (marker, name), count in wanted.items():
        if marker in decided or made.get((marker, name), 0) * count > 0:
            continue
        takers = [
            taker
            for (line, taker), gain in made.items()
            if line == marker and gain * count > 0 >= wanted.get((line, taker), 0) * count
        ]
        if takers and not any(are_related(name, taker) for taker in takers):
            lacking, extra = "-+" if count > 0 else "+-"
            yield from ((" ", name), (lacking, marker), (" ", takers[0]), (extra, marker))


def _change(old: Lines, new: Lines) -> dict[_Mark, int]:
    """Return by how much the count of each mark differs between two versions."""
    counts = _marks(new)
    counts.subtract(_marks(old))
    return {mark: count for mark, count in counts.items() if count}


def _marks(lines: Lines) -> Counter[_Mark]:
    marks: Counter[_Mark] = Counter()
    waiting: list[bytes] = []
    for line in map(bytes.strip, lines):
        if is_field_marker(line):
            waiting.append(line)
        elif waiting and is_code(line) and (declared := _NAME.match(line)):
            marks.update((marker, declared[1]) for marker in waiting)
            waiting = []
    return marks
