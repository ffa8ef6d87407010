"""What every check reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    """One thing that a check found.

    `rule` is its stable code. `message` is a sentence for people, and may be reworded in any release.
    """

    rule: str
    severity: Severity
    # A file, relative to the working directory, or an object of a cluster.
    path: str
    line: int | None
    message: str
    # The fields that a particular check adds to its JSON.
    details: Mapping[str, object] = field(default_factory=dict[str, object])


class NewSince(NamedTuple):
    """What a check was compared with, so that it reports only what a change brings in."""

    # As the caller wrote it.
    ref: str
    # The merge base of that ref and HEAD.
    commit: str
    # The number of findings that were there already.
    left_out: int


@dataclass
class Checked:
    """The result of a check of files: its findings, the number of files that it read, and its fixes."""

    findings: list[Finding] = field(default_factory=list[Finding])
    files: int = 0
    # A unified diff of each file that was rewritten, or that a dry run would rewrite, by path.
    diffs: dict[str, str] = field(default_factory=dict[str, str])
    # None unless old findings were to be left out.
    new_since: NewSince | None = None
