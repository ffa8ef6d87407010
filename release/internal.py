"""What other kfork packages may use of `release` beside its public API. None of it is a promise to users."""

from .changelog.commands import notes_markdown
from .readiness import Readiness

__all__ = ["Readiness", "notes_markdown"]
