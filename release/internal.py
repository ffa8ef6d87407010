"""What other kfork packages may use of `release` beside its public API. None of it is a promise to users."""

from .backports.commands import StopAction
from .rebase_or_backport import act_on_stop

__all__ = ["StopAction", "act_on_stop"]
