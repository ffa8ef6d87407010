"""`kfork bump`."""

from .commands import app

__all__ = ["app"]
