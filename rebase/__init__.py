"""Carrying a fork's patch series onto a new upstream commit, with every patch accounted for."""

from .auditing.findings import audit, lint
from .commands import abort, apply, forecast, plan, resolutions, resume, skip, status
from .conflicts.blame import Culprit
from .conflicts.recorded_resolutions import RecordedResolution
from .engine import Operation, RebaseResult, StepOutcome
from .model import AutoResolution, ForkBase, Patch, Plan, Ref

# The name under which RebaseResult was first released.
Report = RebaseResult

__all__ = [
    "AutoResolution",
    "Culprit",
    "ForkBase",
    "Operation",
    "Patch",
    "Plan",
    "RebaseResult",
    "RecordedResolution",
    "Ref",
    "Report",
    "StepOutcome",
    "abort",
    "apply",
    "audit",
    "forecast",
    "lint",
    "plan",
    "resolutions",
    "resume",
    "skip",
    "status",
]
