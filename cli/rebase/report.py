"""`kfork rebase report`: its arguments and its output."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .. import output


class ReportFormat(StrEnum):
    """The output formats of the report. Text is the same as Markdown."""

    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    JSON = "json"


def report(
    series: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[OLD_BASE..OLD_TIP NEW_BASE..NEW_TIP]",
            help="The old and the new series. Default: those of the last rebase made here.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write rebase-report.md and rebase-report.html to this folder.")
    ] = None,
    style: Annotated[
        ReportFormat, typer.Option("--format", help="How to write the report. Text is Markdown.")
    ] = ReportFormat.TEXT,
) -> None:
    """Describe a rebase for its reviewers, as Markdown or as an HTML page."""
    import msgspec

    from ...project import rebase_report
    from ...rebase.internal import report_as_html, report_as_markdown

    result = rebase_report(Path.cwd(), series, out, progress=output.progress)
    if style is ReportFormat.JSON:
        output.result_json(msgspec.to_builtins(result))
    elif style is ReportFormat.HTML:
        # As bytes, because the page declares UTF-8 whatever the terminal's encoding is.
        sys.stdout.buffer.write(report_as_html(result).encode())
    elif out is None:
        output.result(report_as_markdown(result).splitlines())
