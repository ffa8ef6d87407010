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
