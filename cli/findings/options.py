"""The options of the commands that report findings."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from . import messages


class CheckFormat(StrEnum):
    """The output formats of a check."""

    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"
    JUNIT = "junit"


CheckFormatOption = Annotated[CheckFormat, typer.Option("--format", help="How to write the findings.")]
ReportOption = Annotated[
    list[str] | None,
    typer.Option("--report", metavar="FORMAT=FILE", help="Also write the findings to a file; repeatable."),
]
AllOption = Annotated[bool, typer.Option("--all", help="In text, list each finding of a group with one cause.")]
NewSinceOption = Annotated[
    str | None,
    typer.Option(
        "--new-since", metavar="REF", help="Leave out the findings that the merge base of REF and HEAD has too."
    ),
]


def report_files(values: Sequence[str]) -> dict[Path, CheckFormat]:
    """Parse the values of `--report` into each file's format."""
    formats = [style.value for style in CheckFormat]
    files: dict[Path, CheckFormat] = {}
    for text in values:
        style, _, name = text.partition("=")
        if style not in formats or not name:
            raise messages.INVALID_REPORT(text=text, formats=formats)
        if Path(name).resolve() in map(Path.resolve, files):
            raise messages.SAME_REPORT_FILE(path=name)
        files[Path(name)] = CheckFormat(style)
    return files
