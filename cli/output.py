"""Writing to the terminal: results to stdout, all else to stderr. Users' text is never taken for markup."""

import json
import re
import sys
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Annotated, NamedTuple, TextIO

import typer

from ..core.errors import KforkError

PERSON_MUST_ACT = 1
COULD_NOT_RUN = 2
_SECONDS_BETWEEN_LINES = 10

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


def result(lines: Iterable[Line]) -> None:
    _write(sys.stdout, lines)


def result_json(document: object) -> None:
    sys.stdout.write(json.dumps(document, indent=2) + "\n")
    sys.stdout.flush()


def messages(lines: Iterable[Line]) -> None:
    _write(sys.stderr, lines)


def progress(message: str) -> None:
    _write(sys.stderr, [[Styled(message, "dim")]])


@contextmanager
def progress_bar() -> Generator[Callable[[str, int, int], None]]:
    """Takes a task's name, and how much of its total is done. Away from a terminal, it writes a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(name: str, done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                progress(f"{name}: {done} of {total}")

        yield log
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn())
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:

        def show(name: str, done: int, total: int) -> None:
            if name not in tasks:
                tasks[name] = bar.add_task(_printable(name).text)
            bar.update(tasks[name], completed=done, total=total, visible=done < total)

        yield show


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
