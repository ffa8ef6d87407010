"""Writing to the terminal: results to stdout, all else to stderr. Users' text is never taken for markup."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Annotated, NamedTuple, TextIO

import typer

from ..core.errors import KforkError

PERSON_MUST_ACT = 1
COULD_NOT_RUN = 2

# Control characters, and the ones that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to write the result.")]


class Styled(NamedTuple):
    text: str
    style: str


Line = str | Sequence[str | Styled]


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def result(lines: Iterable[Line]) -> None:
    _write(sys.stdout, lines)


def result_json(document: object) -> None:
    sys.stdout.write(json.dumps(document, indent=2) + "\n")
    sys.stdout.flush()


def messages(lines: Iterable[Line]) -> None:
    _write(sys.stderr, lines)


def progress(message: str) -> None:
    _write(sys.stderr, [[Styled(message, "dim")]])


def error(problem: KforkError) -> None:
    first, *rest = problem.cause.split("\n")
    _write(sys.stderr, [[Styled("error: ", "bold red"), first], *rest, [Styled("hint: ", "cyan"), problem.hint]])


def _write(stream: TextIO, lines: Iterable[Line]) -> None:
    rows = [[_printable(part) for part in ([line] if isinstance(line, str) else line)] for line in lines]
    if stream.isatty():
        from rich.console import Console
        from rich.text import Text

        console = Console(file=stream, soft_wrap=True)
        for row in rows:
            console.print(Text.assemble(*row))
    else:
        stream.write("".join("".join(part.text for part in row) + "\n" for row in rows))
    stream.flush()


def _printable(part: str | Styled) -> Styled:
    text, style = (part, "") if isinstance(part, str) else part
    if text.isprintable():
        return Styled(text, style)
    return Styled(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text), style)
