"""`kfork patches`."""

from .commands import app

__all__ = ["app"]
