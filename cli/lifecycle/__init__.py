"""The `kfork lifecycle` commands."""

from .commands import app

__all__ = ["app"]
