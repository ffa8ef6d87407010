"""What other kfork packages may use of `release` beside its public API. None of it is a promise to users."""

from .backports.commands import StopAction, act_on_stop

__all__ = ["StopAction", "act_on_stop"]
