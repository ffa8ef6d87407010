"""What every check reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    # A file, relative to the working directory, or an object of a cluster.
    path: str
    line: int | None
    message: str
    # The fields that a particular check adds to its JSON.
    details: Mapping[str, object] = field(default_factory=dict[str, object])


@dataclass
class Checked:
    """The result of a check of files."""

    findings: list[Finding] = field(default_factory=list[Finding])
    files: int = 0
    # By path, a unified diff of what was rewritten, or would be.
    diffs: dict[str, str] = field(default_factory=dict[str, str])
