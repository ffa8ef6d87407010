"""The old path of `assessment`. Use `internal`."""

from .assessment import TargetRelease as Target

__all__ = ["Target"]
