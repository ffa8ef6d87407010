"""The wording of the errors and notes of the modules directly in `rebase/`."""

from ..core.errors import ErrorTemplate

INVALID_RANGE = ErrorTemplate("invalid-range", "{role}: `{text}` is not a range", "Write BASE..TIP, with two dots.")
