"""A garbage collector for logical clusters: it deletes objects whose owners are gone, and finishes cascades."""

from .commands import once
from .settings import Settings

__all__ = ["Settings", "once"]
