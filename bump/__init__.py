"""Taking the repositories that depend on Kubernetes to a new release: pins, generated code, and what then breaks."""

from .commands import abort, apply, report, resume, skip, status
from .model import BrokenApi, GoError, Pin
from .reporting.render import report_as_html, report_as_markdown
from .results import BumpResult, JointResult, RepositoryRun, UnpublishedPin

__all__ = [
    "BrokenApi",
    "BumpResult",
    "GoError",
    "JointResult",
    "Pin",
    "RepositoryRun",
    "UnpublishedPin",
    "abort",
    "apply",
    "report",
    "report_as_html",
    "report_as_markdown",
    "resume",
    "skip",
    "status",
]
