"""Errors that users are meant to read: a code, a cause, and what to do next.

As with notes, the wording lives in each folder's `messages.py`, and code supplies only the facts:

    NO_BRANCH = ErrorTemplate("no-branch", "there is no branch `{name}`", "Check the spelling.")    # in messages.py
    raise messages.NO_BRANCH(name=name)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .notes import plain_fields
from .text import fill


class KforkError(Exception):
    """Bad input, or something that kfork could not read or reach. The command line exits 2.

    `code` names the kind of error and is stable, and `fields` holds the values that it is about. `cause` and `hint`
    are sentences for people, and may be reworded in any release.
    """

    def __init__(self, cause: str, hint: str, *, code: str = "error", fields: Mapping[str, Any] | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.hint = hint
        self.code = code
        self.fields = dict(fields or {})


class Refusal(KforkError):
    """The input is fine, but a person must act first. The command line exits 1."""


@dataclass(frozen=True)
class ErrorTemplate:
    """The code and the wording of one kind of error. `text.fill` describes the syntax of `cause` and `hint`."""

    code: str
    cause: str
    hint: str
    # The class of the exception. It must take the same arguments as KforkError.
    raises: type[KforkError] = KforkError

    def __call__(self, **fields: object) -> KforkError:
        """Make an error of this kind, for the caller to raise."""
        cause, hint = fill(self.cause, fields), fill(self.hint, fields)
        return self.raises(cause, hint, code=self.code, fields=plain_fields(fields))

    def matches(self, error: BaseException | None) -> bool:
        """Return whether the error is of this kind."""
        return isinstance(error, KforkError) and error.code == self.code
