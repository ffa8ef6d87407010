"""Carrying a fork's patch series onto a new upstream commit, with every patch accounted for."""

from .auditing.findings import audit, lint
from .commands import abort, apply, forecast, plan, resume, skip, status
from .engine.result import Report
from .model import Patch

__all__ = ["Patch", "Report", "abort", "apply", "audit", "forecast", "lint", "plan", "resume", "skip", "status"]
