"""`kfork rebase`."""

from .commands import app

__all__ = ["app"]
