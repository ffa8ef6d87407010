"""Shipping a patch release: backports, release notes, and what blocks the tag."""

from ..core.github.access import GitHubOptions
from .backports.commands import backport, resume_backports
from .backports.net_change import DisputedLines
from .backports.presence import MissingCommit
from .backports.results import Backport
from .changelog.commands import notes, notes_markdown
from .changelog.model import (
    DependencyChange,
    DirectCommit,
    ForkChanges,
    OmittedPull,
    ReleaseNote,
    ReleaseNotes,
    SeriesChange,
)
from .readiness import Readiness, ReadinessItem, status

__all__ = [
    "Backport",
    "DependencyChange",
    "DirectCommit",
    "DisputedLines",
    "ForkChanges",
    "GitHubOptions",
    "MissingCommit",
    "OmittedPull",
    "Readiness",
    "ReadinessItem",
    "ReleaseNote",
    "ReleaseNotes",
    "SeriesChange",
    "backport",
    "notes",
    "notes_markdown",
    "resume_backports",
    "status",
]
