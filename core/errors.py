"""Errors that users are meant to read: a code, a cause, and what to do next.

As with notes, the wording lives in each folder's `messages.py`, and code supplies only the facts:

    NO_BRANCH = ErrorTemplate("no-branch", "there is no branch `{name}`", "Check the spelling.")    # in messages.py
    raise messages.NO_BRANCH(name=name)
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, cast

from .notes import plain_fields
from .redaction import redact
from .text import fill


class KforkError(Exception):
    """Bad input, or something that kfork could not read or reach. The command line exits 2.

    `code` names the kind of error and is stable, and `fields` holds the values that it is about. `cause` and `hint`
    are sentences for people, and may be reworded in any release. None of them holds the user or the password of a URL.
    """

    def __init__(self, cause: str, hint: str, *, code: str = "error", fields: Mapping[str, Any] | None = None) -> None:
        self.cause = redact(cause)
        self.hint = redact(hint)
        super().__init__(self.cause)
        self.code = code
        self.fields = _redacted_fields(fields or {})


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
        # Where a URL ends is plainer in its own field than in the finished sentence.
        fields = _redacted_fields(fields)
        cause, hint = fill(self.cause, fields), fill(self.hint, fields)
        return self.raises(cause, hint, code=self.code, fields=plain_fields(fields))

    def matches(self, error: BaseException | None) -> bool:
        """Return whether the error is of this kind."""
        return isinstance(error, KforkError) and error.code == self.code


def _redacted_fields(fields: Mapping[str, object]) -> dict[str, Any]:
    return {name: _redacted(value) for name, value in fields.items()}


def _redacted(value: object) -> object:
    if type(value) in (list, tuple):
        return [_redacted(item) for item in cast(Iterable[object], value)]
    return redact(value) if type(value) is str else value
