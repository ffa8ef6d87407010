"""Reporting only what a change brings in, by running the same check on the commit from which the change starts."""

from .compare import Baseline, only_new, open_baseline

__all__ = ["Baseline", "only_new", "open_baseline"]
