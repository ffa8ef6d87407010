"""Writing to the terminal, and exit codes.

Results go to stdout and everything else to stderr. Users' text is never read as markup.
"""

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


# Once stdout holds a result, an error document after it would make the output invalid JSON.
_has_written_result = False


class Format(StrEnum):
    """The output formats that every command has."""

    TEXT = "text"
    JSON = "json"


FormatOption = Annotated[Format, typer.Option("--format", help="How to write the result.")]


class Styled(NamedTuple):
    """Text with a Rich style, which is used only on a terminal."""

    text: str
    style: str


Line = str | Sequence[str | Styled]


def result(lines: Iterable[Line]) -> None:
    """Write lines of the command's result to stdout."""
    global _has_written_result
    _has_written_result = True
    _write(sys.stdout, lines)


def result_json(document: object) -> None:
    """Write the command's result to stdout as one JSON document."""
    result_document(json.dumps(document, indent=2) + "\n")


def result_document(text: str) -> None:
    """Write the command's result to stdout as it is. The text must have no control characters but line feeds."""
    global _has_written_result
    _has_written_result = True
    sys.stdout.write(text)
    sys.stdout.flush()


def messages(lines: Iterable[Line]) -> None:
    """Write lines that are not part of the result to stderr."""
    _write(sys.stderr, lines)


def progress(message: str) -> None:
    """Say on stderr what the command is doing."""
    _write(sys.stderr, [[Styled(message, "dim")]])


def exit_if(*, person_must_act: bool = False, could_not_run: bool = False) -> None:
    """End the command with exit code 2 if it could not do all its work, or else with 1 if a person must act."""
    if could_not_run:
        raise typer.Exit(COULD_NOT_RUN)
    if person_must_act:
        raise typer.Exit(PERSON_MUST_ACT)


@contextmanager
def progress_bar() -> Generator[Callable[[str, int, int], None]]:
    """Show progress on stderr: as bars on a terminal, and otherwise as an occasional line.

    The function that it yields takes a task's name, how much of the task is done, and its total.
    """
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


def error(failure: KforkError) -> None:
    """Write an error to stderr."""
    problem(failure.cause, failure.hint)


def problem(cause: str, hint: str) -> None:
    """Write an error's cause, which may have several lines, and its hint to stderr."""
    first, *rest = cause.split("\n")
    _write(sys.stderr, [[Styled("error: ", "bold red"), first], *rest, [Styled("hint: ", "cyan"), hint]])


def error_json(failure: KforkError) -> None:
    """Write an error document to stdout, unless a result is there already.

    It takes one line, so that it also suits commands that write one JSON object per line.
    """
    if not _has_written_result:
        document = {"error": {"code": failure.code, "cause": failure.cause, "hint": failure.hint}}
        sys.stdout.write(json.dumps(document) + "\n")
        sys.stdout.flush()


def plain(lines: Iterable[Line]) -> str:
    """Return lines as they are written to a file or a pipe, without styles."""
    return "".join("".join(part.text for part in _parts(line)) + "\n" for line in lines)


def _write(stream: TextIO, lines: Iterable[Line]) -> None:
    if stream.isatty():
        from rich.console import Console
        from rich.text import Text

        console = Console(file=stream, soft_wrap=True)
        for line in lines:
            console.print(Text.assemble(*_parts(line)))
    else:
        stream.write(plain(lines))
    stream.flush()


def _parts(line: Line) -> list[Styled]:
    return [_printable(part) for part in ([line] if isinstance(line, str) else line)]


def _printable(part: str | Styled) -> Styled:
    """Escape the characters with which a commit message or a file name could control the terminal."""
    text, style = (part, "") if isinstance(part, str) else part
    if text.isprintable():
        return Styled(text, style)
    return Styled(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text), style)
