import json
from pathlib import Path

import pytest

from kfork.core.errors import ErrorTemplate, Refusal
from kfork.core.notes import NoteTemplate
from kfork.core.text import fill

SKIPPED = NoteTemplate("skipped", "skipped in {paths:list}, as {why}")
BUSY = NoteTemplate("busy", "it is busy")


@pytest.mark.parametrize(
    ("template", "value", "text"),
    [
        ("{x:short}", "0123456789abcdef", "0123456789"),
        ("{x:short}", ["a" * 40, "b" * 40], "aaaaaaaaaa, bbbbbbbbbb"),
        ("{x:list}", range(5), "0, 1, 2, 3, 4"),
        ("{x:list}", range(7), "0, 1, 2, 3, 4 and 2 more"),
        ("{x:all}", range(7), "0, 1, 2, 3, 4, 5, 6"),
        ("{x:count old file}", 1, "1 old file"),
        ("{x:count file}", 0, "0 files"),
        ("{x:quoted}", Path("a b"), "'a b'"),
        ("{x:.0f}", 1.6, "2"),
        ("{x}", "{not a field}", "{not a field}"),
    ],
)
def test_format_specs(template, value, text):
    assert fill(template, {"x": value}) == text


def test_a_note_has_a_sentence_and_fields_that_json_can_hold():
    note = SKIPPED(paths=(Path("a.go"),), why=BUSY())
    assert str(note) == "skipped in a.go, as it is busy"
    assert json.loads(json.dumps(note.fields)) == {"paths": ["a.go"], "why": "it is busy"}


def test_a_note_is_recognised_by_its_code_alone():
    reworded = NoteTemplate("busy", "try later")
    assert [reworded.matches(note) for note in (BUSY(), SKIPPED(paths=[], why="try later"), None)] == [
        True,
        False,
        False,
    ]


def test_an_error_has_its_templates_class_and_code():
    template = ErrorTemplate("taken", "`{name}` is taken", "Delete {name:quoted}.", Refusal)
    error = template(name="a b")
    assert (type(error), error.cause, error.hint) == (Refusal, "`a b` is taken", "Delete 'a b'.")
    assert (template.matches(error), template.matches(ValueError()), error.fields) == (True, False, {"name": "a b"})
