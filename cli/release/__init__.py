"""`kfork release`: release notes, and what blocks a tag."""

from .commands import app

__all__ = ["app"]
