"""Notes: facts that kfork tells a person, such as the evidence for dropping a patch.

Code never writes a note's sentence. Each folder keeps its wording as templates in a `messages.py`, and code calls a
template with the facts:

    SKIPPED = NoteTemplate("skipped", "skipped at a conflict in {paths:list}")    # in messages.py
    note = messages.SKIPPED(paths=["a.go"])
    if messages.SKIPPED.matches(note): ...

Decisions use the code and the fields, never the text, so rewording a template cannot change behaviour.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from .text import fill


@dataclass(frozen=True)
class Note:
    """A fact with a stable `code`, the values that it is about, and its sentence.

    The sentence is stored with it, so that any release of kfork can show a note that another release stored.
    """

    code: str
    text: str
    fields: dict[str, Any] = field(default_factory=dict[str, Any], compare=False)

    def __str__(self) -> str:
        return self.text


class NoteTemplate(NamedTuple):
    """The code and the wording of one kind of note. `text.fill` describes the template's syntax."""

    code: str
    text: str

    def __call__(self, **fields: object) -> Note:
        """Make a note of this kind."""
        return Note(self.code, fill(self.text, fields), plain_fields(fields))

    def matches(self, note: Note | None) -> bool:
        """Return whether the note is of this kind."""
        return note is not None and note.code == self.code


def plain_fields(fields: Mapping[str, object]) -> dict[str, Any]:
    """Convert a template's fields to values that JSON can hold. Other objects, such as paths, become text."""
    return {name: _plain(value) for name, value in fields.items()}


def _plain(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if type(value) in (list, tuple, set, frozenset):
        return [_plain(item) for item in cast(Iterable[object], value)]
    return str(value)
