"""The `kfork upgrade` commands."""

from .commands import app

__all__ = ["app"]
