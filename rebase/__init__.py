"""Carrying a fork's patch series onto a new upstream commit, with every patch accounted for."""

from .commands import abort, apply, plan, resume, skip, status
from .model import Patch
from .report import Report
from .review import audit, forecast, lint

__all__ = ["Patch", "Report", "abort", "apply", "audit", "forecast", "lint", "plan", "resume", "skip", "status"]
