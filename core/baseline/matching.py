"""Deciding which findings of a check were there before a change.

A `name` is a path from the root of a tree. In doubt, a finding is new.
"""

import difflib
import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from ..findings import Checked, Finding
from ..sources import read_source, walk

# These say that the check did not do its work, which is as true of the change as of what came before.
NEVER_OLD = frozenset({"generator-failed", "generator-silent", "settings-unchecked"})
# These say that a file or folder was not looked into, so any edit of it may have brought something in.
_ABOUT_ALL_CONTENT = frozenset(
    {
        "constraint-doubled",
        "constraint-invalid",
        "copy-conflict",
        "copy-unlocked",
        "not-understood",
        "transform-unmatched",
        "unreadable",
    }
)


class CheckedTree:
    """A check's result, with the tree at `root` that it is about. Its paths are relative to `here`."""

    def __init__(self, root: Path, here: Path, result: Checked) -> None:
        self.findings = result.findings
        self._root = root
        self._here = here
        self._diffs = result.diffs
        self.lines = cache(self._read_lines)

    def name(self, finding: Finding) -> str:
        """Return the name of a finding's file."""
        return os.path.relpath(self._here / finding.path, self._root)

    def holds(self, finding: Finding) -> bool:
        """Return whether a finding is about the tree itself, and not about standard input or where a link leads."""
        real = Path(os.path.realpath(self._here / finding.path))
        return finding.path != "-" and real.is_relative_to(self._root.resolve())

    def fingerprint(self, finding: Finding) -> Hashable:
        """Return what a finding says and the text that it is about, without its path and its line number."""
        name = self.name(finding)
        if finding.rule in _ABOUT_ALL_CONTENT:
            subject = content_digest(self._root / name)
        else:
            subject = tuple(self.lines(name)[finding.line - 1 : finding.line]) if finding.line else None
        # The first two lines of a diff name the file.
        fix = tuple(line for line in self._diffs.get(finding.path, "").split("\n")[2:] if line.startswith(("+", "-")))
        # A message may hold an absolute path, as that of a package with no go.mod does.
        message = finding.message.replace(f"{self._root}/", "")
        return finding.rule, finding.severity, message, subject, fix

    def _read_lines(self, name: str) -> list[bytes]:
        """Return a file's lines without their white space, or none if it can't be read."""
        with suppress(OSError):
            return [b"".join(line.split()) for line in read_source(str(self._root / name)).split(b"\n")]
        return []


def content_digest(path: Path) -> Hashable:
    """Return a value that is equal for two files, or folders, of equal content. If it is unreadable, nothing is."""
    try:
        if path.is_dir():
            return frozenset((name, _file_digest(path / name)) for name in walk(path))
        return _file_digest(path)
    except OSError:
        return object()


def _file_digest(path: Path) -> Hashable:
    if not path.is_file():
        return path.readlink() if path.is_symlink() else None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def found_in_both(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """Return the findings that a run with other settings, on the same tree, has too.

    Messages are not compared, since they may name a setting such as the target.
    """

    def key(finding: Finding) -> Hashable:
        return finding.rule, finding.severity, finding.path, finding.line, repr(finding.details)

    counts, other_counts = Counter(map(key, findings)), Counter(map(key, others))
    return [finding for finding in findings if counts[key(finding)] <= other_counts[key(finding)]]


def new_findings(before: CheckedTree, after: CheckedTree, renames: Mapping[str, str]) -> list[Finding]:
    """Subtract the findings `before` from those `after`, as multisets. `renames` gives old names by new ones."""
    old: defaultdict[tuple[str, Hashable], list[Finding]] = defaultdict(list)
    for finding in filter(before.holds, before.findings):
        old[before.name(finding), before.fingerprint(finding)].append(finding)
    alike: defaultdict[tuple[str, Hashable], list[int]] = defaultdict(list)
    for index, finding in enumerate(after.findings):
        if finding.rule not in NEVER_OLD and after.holds(finding):
            alike[after.name(finding), after.fingerprint(finding)].append(index)

    @cache
    def kept_lines(name: str) -> set[int]:
        matcher = difflib.SequenceMatcher(None, before.lines(renames.get(name, name)), after.lines(name))
        return {start + n for _, start, size in matcher.get_matching_blocks() for n in range(1, size + 1)}

    left_out: set[int] = set()
    for (name, fingerprint), indexes in alike.items():
        known = len(old[renames.get(name, name), fingerprint])
        if 0 < known < len(indexes):
            # Of identical findings, those on the lines that the change wrote are the new ones.
            indexes.sort(key=lambda index, name=name: after.findings[index].line not in kept_lines(name))
        left_out.update(indexes[:known])
    return [finding for index, finding in enumerate(after.findings) if index not in left_out]
