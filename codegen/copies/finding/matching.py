"""Finding, for each of the project's files, the upstream file that it has most in common with.

A module has thousands of files, so they are first only searched for the project's lines as they are written. The few
that share rare lines with a file are then parsed, and compared with it without their package qualifiers.
"""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ....core.go.derived import has_generated_marker
from ...constraints.header import read_header
from ..comparing.fit import significant_keys
from ..comparing.history import History
from ..comparing.outline import Outline, is_significant, read_outline

# A line that more upstream files than this have is an idiom, and no sign of copying.
_MAX_FILES_WITH_RARE_LINE = 6
_MIN_RARE_LINES = 3
_CANDIDATES_PER_FILE = 4
# Enough to see the marker of a generated file, which is not read any further.
_HEAD_BYTES = 4096


class Overlap(NamedTuple):
    """How many significant lines a file shares with an upstream file, and how many each has. Idioms do not count."""

    shared: int
    own: int
    upstream: int

    @property
    def is_promising(self) -> bool:
        """Whether the file may be a copy of this or an earlier version, so that those are worth downloading."""
        return self.is_copy or (self.shared >= 6 and self.shared >= 0.3 * self.own)

    @property
    def is_copy(self) -> bool:
        """Whether the file is a copy. The fewer lines it shares, the larger a part of it they must be."""
        if self.shared >= 20:
            return self.shared >= 0.5 * self.own or self.shared >= 0.7 * self.upstream
        return self.shared >= (0.6 if self.shared >= 10 else 0.8) * self.own and self.shared >= 4


class Match(NamedTuple):
    """The upstream file that one of the project's files may be a copy of."""

    history: History
    source: str
    # The file's significant lines, without idioms.
    evidence: frozenset[bytes]

    def overlap(self, upstream: Outline) -> Overlap:
        """Compare the file with one version of its source."""
        keys = significant_keys(upstream)
        return Overlap(len(self.evidence & keys), len(self.evidence), len(keys))


class Matcher:
    """Matches the project's files, which are given by name, with those of modules. Each module is read once."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._files = files
        self._lines = {name: _written_lines(data) for name, data in files.items()}
        self._all_lines = set[bytes]().union(*self._lines.values())
        # For each module's folder, the files that have each of the project's lines.
        self._holders: dict[Path, dict[bytes, list[str]]] = {}

    def search(self, history: History) -> None:
        """Read the required version of a module, so that `match` can use it."""
        folder = history.required.origin.folder
        if folder in self._holders:
            return
        holders = self._holders[folder] = {}
        for source, data in _hand_written_files(folder):
            for line in self._all_lines.intersection(map(bytes.strip, data.split(b"\n"))):
                holders.setdefault(line, []).append(source)

    def match(self, names: Sequence[str], histories: Sequence[History]) -> Iterator[tuple[str, Match]]:
        """Yield each of these files that has a promising source in one of these modules."""
        holders: dict[bytes, list[tuple[History, str]]] = {}
        for history in histories:
            for line, sources in self._holders[history.required.origin.folder].items():
                holders.setdefault(line, []).extend(
                    (history, each) for each in sources[: _MAX_FILES_WITH_RARE_LINE + 1]
                )
        idioms = {line for line, files in holders.items() if len(files) > _MAX_FILES_WITH_RARE_LINE}
        for name in names:
            counts = Counter(file for line in sorted(self._lines[name] - idioms) for file in holders.get(line, ()))
            candidates = [file for file, count in counts.most_common(_CANDIDATES_PER_FILE) if count >= _MIN_RARE_LINES]
            if candidates and (match := self._best(name, candidates, idioms)):
                yield name, match

    def _best(self, name: str, candidates: list[tuple[History, str]], idioms: set[bytes]) -> Match | None:
        lines = (line for declaration in read_outline(self._files[name]) for line in declaration.lines)
        evidence = frozenset(line.key for line in lines if is_significant(line.key) and line.text not in idioms)
        matches = (Match(history, source, evidence) for history, source in candidates)
        overlaps = {
            each: each.overlap(read_outline(each.history.required.origin.read(each.source))) for each in matches
        }

        def rank(match: Match) -> tuple[int, int, int]:
            return overlaps[match].shared, shared_ending(name, match.source), -overlaps[match].upstream

        return max((match for match in overlaps if overlaps[match].is_promising), key=rank, default=None)


def shared_ending(first: str, second: str) -> int:
    """Return how many names two paths have in common at their end."""
    pairs = list(zip(reversed(PurePosixPath(first).parts), reversed(PurePosixPath(second).parts), strict=False))
    return next((index for index, (one, other) in enumerate(pairs) if one != other), len(pairs))


def paths_overlap(first: str | Path, second: str | Path) -> bool:
    """Return whether two paths are the same, or one is below the other."""
    return Path(first).is_relative_to(second) or Path(second).is_relative_to(first)


def _written_lines(data: bytes) -> set[bytes]:
    """Return a file's significant lines after its licence, without those that look like an import."""
    lines = map(bytes.strip, data[read_header(data).end :].split(b"\n"))
    return {line for line in lines if is_significant(line) and not (line.endswith(b'"') and line.count(b" ") <= 1)}


def _hand_written_files(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the path and the content of each Go file that people wrote for a module."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in ("vendor", "testdata") and not name.startswith("."))
        for path in (Path(parent, name) for name in sorted(names) if name.endswith(".go")):
            if path.is_file():
                with path.open("rb") as file:
                    head = file.read(_HEAD_BYTES)
                    if not has_generated_marker(path.name, head):
                        yield path.relative_to(folder).as_posix(), head + file.read()
