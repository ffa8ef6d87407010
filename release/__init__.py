"""Shipping a patch release: backports, notes and what blocks the tag."""

from ..core.github.access import GitHubOptions
from .backports.commands import backport, resume_backports
from .changelog.commands import notes
from .readiness import status

__all__ = ["GitHubOptions", "backport", "notes", "resume_backports", "status"]
