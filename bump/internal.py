"""What the command line may use of `bump` beside its public API. None of it is a promise to users."""

from .commands import is_only_bumping
from .reporting.layout import Sections, describe, pin_groups, verdict

__all__ = ["Sections", "describe", "is_only_bumping", "pin_groups", "verdict"]
