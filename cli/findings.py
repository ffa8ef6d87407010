"""Rendering the findings of any check as text, JSON, GitHub annotations or SARIF."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from http import HTTPStatus
from typing import Annotated
from urllib.parse import quote

import typer

from ..core.findings import Checked, Finding
from ..core.text import count
from . import output
from .output import Line, Styled

STYLES = {"error": "bold red", "warning": "yellow", "note": "dim"}
_MAX_REFUSALS = 5


class CheckFormat(StrEnum):
    """The output formats of a check."""

    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


CheckFormatOption = Annotated[CheckFormat, typer.Option("--format", help="How to write the findings.")]


def write_report(findings: Sequence[Finding], style: CheckFormat, scope: str, fields: Mapping[str, object]) -> None:
    """Write the findings as the command's result. `scope` says what was checked, and `fields` are added to the JSON."""
    match style:
        case CheckFormat.TEXT:
            output.result(_text(findings, scope))
        case CheckFormat.JSON:
            output.result_json({**fields, "findings": [_row(finding) for finding in findings]})
        case CheckFormat.GITHUB:
            output.result(map(_annotation, findings))
        case CheckFormat.SARIF:
            output.result_json(_sarif(findings))


def write_file_report(result: Checked, style: CheckFormat, scope: str, *, show_diffs: bool) -> None:
    """Write the result of a check of files. The JSON always has the diffs, and the text only with `show_diffs`."""
    if show_diffs and style is CheckFormat.TEXT:
        output.result(line for changes in result.diffs.values() for line in changes.split("\n"))
    write_report(result.findings, style, scope, {"files": result.files, "diffs": result.diffs})


def write(findings: Sequence[Finding]) -> None:
    """Write one line for each finding to stdout, with no summary."""
    output.result(map(_line, findings))


def show(finding: Finding) -> None:
    """Write one finding to stderr, as soon as it is found."""
    output.messages([_line(finding)])


def show_all(findings: Sequence[Finding]) -> None:
    """Write the findings to stderr, for a command whose result is something else."""
    output.messages(_lines(findings))


def exit_on_errors(findings: Sequence[Finding]) -> None:
    """End the command with exit code 1 if any finding is an error."""
    output.exit_if(person_must_act=any(finding.severity == "error" for finding in findings))


def _row(finding: Finding) -> dict[str, object]:
    names = ("rule", "severity", "path", "line", "message")
    return {name: getattr(finding, name) for name in names} | dict(finding.details)


def _line(finding: Finding) -> Line:
    cluster = finding.details.get("cluster")
    place = (f"[{cluster}] " if cluster else "") + finding.path + (f":{finding.line}" if finding.line else "")
    severity = Styled(finding.severity, STYLES[finding.severity])
    return [Styled(place, "bold"), ": ", severity, f": {finding.message} ", Styled(f"[{finding.rule}]", "dim")]


def _lines(findings: Sequence[Finding]) -> Iterator[Line]:
    """Render the findings, with many refusals by one cluster folded into one line.

    A user with few rights is refused dozens of kinds, all for the same reason.
    """
    refused = [
        found
        for found in findings
        if found.rule in ("kind-forbidden", "unreadable") and found.details.get("status") == HTTPStatus.FORBIDDEN
    ]
    if len(refused) > _MAX_REFUSALS and len({found.details.get("cluster") for found in refused}) == 1:
        others = ", ".join(found.path for found in refused[1:])
        summary = replace(refused[0], message=f"{refused[0].message} The same goes for {others}.")
        findings = [summary, *(found for found in findings if found not in refused)]
    return map(_line, findings)


def totals(findings: Sequence[Finding]) -> str:
    """Count the findings by severity, as in "2 errors, 1 warning". Empty if there are none."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(count(counts[severity], severity) for severity in STYLES if counts[severity])


def _text(findings: Sequence[Finding], scope: str) -> Iterator[Line]:
    yield from _lines(findings)
    yield f"{scope}: {totals(findings) or 'no findings'}."


def _annotation(finding: Finding) -> str:
    """Render a finding as a workflow command of GitHub Actions."""

    def escape(text: str, special: str) -> str:
        return "".join(f"%{ord(character):02X}" if character in special else character for character in text)

    place = {"file": finding.path, "line": str(finding.line)} if finding.line else {}
    properties = ",".join(
        key + "=" + escape(value, "%\r\n:,") for key, value in (place | {"title": finding.rule}).items()
    )
    message = escape(finding.message if place else f"{finding.path}: {finding.message}", "%\r\n")
    return f"::{'notice' if finding.severity == 'note' else finding.severity} {properties}::{message}"


def _sarif(findings: Sequence[Finding]) -> dict[str, object]:
    def location(finding: Finding) -> dict[str, object]:
        if finding.line is None:
            return {"logicalLocations": [{"fullyQualifiedName": finding.path}]}
        file = {"uri": quote(os.fsencode(finding.path))}
        return {"physicalLocation": {"artifactLocation": file, "region": {"startLine": finding.line}}}

    results = [
        {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": finding.message},
            "locations": [location(finding)],
            "properties": dict(finding.details),
        }
        for finding in findings
    ]
    driver = {"name": "kfork", "rules": [{"id": rule} for rule in sorted({finding.rule for finding in findings})]}
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}
