"""The `kfork codegen` commands."""

from .commands import app

__all__ = ["app"]
