"""Carrying a fork's patch series onto a new upstream commit, with every patch accounted for."""

from .commands import abort, apply, plan, resume, skip, status
from .model import Patch
from .report import Report

__all__ = ["Patch", "Report", "abort", "apply", "plan", "resume", "skip", "status"]
