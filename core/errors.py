"""Errors that users are meant to read: a cause, and what to do next."""


class KforkError(Exception):
    """Bad input, or kfork could not look."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint


class Refusal(KforkError):
    """The input is fine, but a person must act first."""
