"""`kfork backport`."""

from .commands import backport

__all__ = ["backport"]
