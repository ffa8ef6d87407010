"""The results of an audit, as plain data."""

from pathlib import Path
from typing import Literal, NamedTuple

from ...core.findings import Finding
from ..model import Patch

# What became of an old patch. docs/review.md explains each value.
Fate = Literal["kept", "folded", "upstream", "changed", "lost", "dropped", "unchecked"]


class AuditedPatch(NamedTuple):
    """A patch of the old series, and what became of it in the new one."""

    patch: Patch
    fate: Fate
    # The commit of the new series that holds most of its lines.
    new_commit: str | None


class MissingLines(NamedTuple):
    """Lines of one old hunk that the new series lacks, or has only in another form."""

    fate: Literal["changed", "lost"]
    path: str
    # The hunk's line number in the old tip.
    line: int
    # Each starts with its + or -.
    lines: list[bytes]
    # The patch that changed them, or None if a merge commit did.
    patch: Patch | None
    # Whether they are lines of a string, of which only the spacing differs.
    is_spacing: bool = False


class UndoneLines(NamedTuple):
    """Lines that upstream added between the two bases, and that the new series removes."""

    path: str
    # The hunk's line number in the new base.
    line: int
    # Each starts with a -.
    lines: list[bytes]
    # Whether they are lines of a string, of which only the spacing differs.
    is_spacing: bool = False


class SeriesComparison(NamedTuple):
    """Everything that the comparison of an old series with a new one found."""

    patches: list[AuditedPatch]
    missing: list[MissingLines]
    undone: list[UndoneLines]
    # Derived files that may lack a carried patch's change or upstream's. Their lines are not compared.
    derived: list[str]
    # Each go.mod with a directive that is at odds with the other side's.
    dead_directives: list[tuple[str, bytes]]
    # Each file with conflict markers that neither side had.
    marked: list[str]
    # The old series' files that the new tip has under another name.
    renamed: set[str]


class AuditReport(NamedTuple):
    """The result of `audit`: the fate of each old patch, and a finding for each difference."""

    patches: list[AuditedPatch]
    # Their paths are relative to `root`.
    findings: list[Finding]
    # The repository's root, or None if it is bare.
    root: Path | None
