"""What the tables of kfork.toml share: their base class, their checks, and the keys of a command."""

from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta, Struct

from ..notes import Note, NoteTemplate
from . import messages

NOT_BLANK = r"\S"
Text = Annotated[str, Meta(pattern=NOT_BLANK)]


class Table(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A TOML table. A mistyped key is an error, since ignoring it could drop a patch."""


class InvalidTableError(ValueError):
    """A table's values break one of its rules. msgspec makes this the cause of a ValidationError."""

    def __init__(self, problem: Note) -> None:
        super().__init__(problem.text)
        self.problem = problem


def require_inside(key: str, path: str, *forbidden: str) -> None:
    """Reject a path that could lead out of the repository, or that has a `forbidden` component."""
    if path.startswith("/") or {"..", *forbidden} & set(PurePosixPath(path).parts):
        raise InvalidTableError(messages.PATH_OUTSIDE(key=key))


def require_unique(names: list[str], problem: NoteTemplate) -> None:
    """Reject a name that occurs twice, with the given wording."""
    for name in names:
        if names.count(name) > 1:
            raise InvalidTableError(problem(name=name))


def count_given(*values: object) -> int:
    """Count the values that are set and not empty."""
    return sum(1 for value in values if value)


class Step(Table, frozen=True):
    """A command that the user configured."""

    name: Text
    # A string runs in a shell, and a list runs without one.
    run: Text | Annotated[tuple[str, ...], Meta(min_length=1)]
    dir: str = "."

    def __post_init__(self) -> None:
        require_inside("dir", self.dir)
