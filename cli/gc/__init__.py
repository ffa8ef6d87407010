"""`kfork gc`."""

from .commands import app

__all__ = ["app"]
