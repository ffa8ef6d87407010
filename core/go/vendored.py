"""Finding the hand edits in a `vendor` folder, by comparing its files with those of the modules themselves."""

from msgspec import Struct


class HandEdit(Struct, frozen=True):
    """A vendored file that differs from its module's own. Each side is a blob id, or None if it lacks the file."""

    path: str
    original: str | None
    edited: str | None
