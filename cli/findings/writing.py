"""Writing a report to stdout and to files, and the exit code that follows from findings."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ...core.findings import Finding
from .. import output
from . import messages, text
from .json import json_document
from .options import CheckFormat, report_files
from .report import Report
from .text import Grouping


class Reporter:
    """Writes the report of the check `command` as its `--format`, `--report` and `--all` ask.

    Make it before the check runs, so that a mistake in those costs no time.
    """

    def __init__(self, command: str, style: CheckFormat, files: Sequence[str] | None, show_all: bool) -> None:
        self._command = command
        self._style = style
        self._files = report_files(files or ())
        self._grouping = Grouping.NONE if show_all else Grouping.BRIEF

    def write(self, report: Report) -> None:
        """Write each report file, and the command's result. A failure of one does not cost the other."""
        try:
            for path, style in self._files.items():
                _write_file(path, self._render(report, style))
        finally:
            if self._style is CheckFormat.TEXT:
                output.result(text.report_lines(report, self._grouping))
            else:
                output.result_document(self._render(report, self._style))
        if report.new_since and self._style not in (CheckFormat.TEXT, CheckFormat.JSON):
            output.progress(text.left_out_line(report.new_since))
        if CheckFormat.SARIF in (self._style, *self._files.values()):
            from .sarif import excess_notice

            if notice := excess_notice(report.findings):
                output.progress(notice)

    def _render(self, report: Report, style: CheckFormat) -> str:
        if style is CheckFormat.TEXT:
            return output.plain(text.report_lines(report, self._grouping))
        if style is CheckFormat.JSON:
            return _json_text(json_document(report))
        return self._render_for_ci(report, style)

    def _render_for_ci(self, report: Report, style: CheckFormat) -> str:
        """Render a format whose paths start at the repository's root."""
        from ...core.config import project_root
        from . import annotations, junit, sarif
        from .places import place_of

        here = Path.cwd()
        root = project_root(here)
        locate = partial(place_of, here=here, root=root)
        if style is CheckFormat.GITHUB:
            return output.plain(annotations.annotation(finding, locate(finding)) for finding in report.findings)
        if style is CheckFormat.SARIF:
            return _json_text(sarif.sarif_document(report.findings, root, locate))
        return junit.junit_document(report, self._command, locate)


def _json_text(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def _write_file(path: Path, content: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise messages.REPORT_NOT_WRITTEN(path=path, reason=error.strerror) from error


def write_report(findings: Sequence[Finding], style: CheckFormat, scope: str, fields: Mapping[str, object]) -> None:
    """Write findings as the result of a command that has only text and JSON.

    `scope` says what was checked, and `fields` are added to the JSON.
    """
    report = Report(findings, scope, fields)
    if style is CheckFormat.JSON:
        output.result_json(json_document(report))
    else:
        output.result(text.report_lines(report, Grouping.ALL_PLACES))


def show(finding: Finding) -> None:
    """Write one finding to stderr, as soon as it is found."""
    output.messages([text.finding_line(finding)])


def show_all(findings: Sequence[Finding]) -> None:
    """Write the findings to stderr, for a command whose result is something else."""
    output.messages(text.finding_lines(findings, Grouping.ALL_PLACES))


def exit_on_errors(findings: Sequence[Finding]) -> None:
    """End the command with exit code 1 if any finding is an error."""
    output.exit_if(person_must_act=any(finding.severity == "error" for finding in findings))
