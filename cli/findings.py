"""The one way in which checks report: as text, JSON, GitHub annotations or SARIF."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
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
    TEXT = "text"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


CheckFormatOption = Annotated[CheckFormat, typer.Option("--format", help="How to write the findings.")]


def report(findings: Sequence[Finding], style: CheckFormat, scope: str, fields: Mapping[str, object]) -> None:
    """Write the findings, and exit 1 if any is an error. `scope` says what was checked, and `fields` join the JSON."""
    if style is CheckFormat.JSON:
        output.result_json({**fields, "findings": [_row(finding) for finding in findings]})
    elif style is CheckFormat.SARIF:
        output.result_json(_sarif(findings))
    else:
        output.result(_text(findings, scope) if style is CheckFormat.TEXT else map(_annotation, findings))
    _exit_on_errors(findings)


def report_files(result: Checked, style: CheckFormat, scope: str, *, show_diffs: bool) -> None:
    if show_diffs and style is CheckFormat.TEXT:
        output.result(line for changes in result.diffs.values() for line in changes.split("\n"))
    report(result.findings, style, scope, {"files": result.files, "diffs": result.diffs})


def write(findings: Sequence[Finding]) -> None:
    output.result(map(_line, findings))


def show(finding: Finding) -> None:
    """On stderr, at once."""
    output.messages([_line(finding)])


def warn(findings: Sequence[Finding]) -> None:
    """Write the findings to stderr, beside another result, and exit 1 if any is an error."""
    output.messages(_lines(findings))
    _exit_on_errors(findings)


def _exit_on_errors(findings: Sequence[Finding]) -> None:
    if any(finding.severity == "error" for finding in findings):
        raise typer.Exit(output.PERSON_MUST_ACT)


def _row(finding: Finding) -> dict[str, object]:
    names = ("rule", "severity", "path", "line", "message")
    return {name: getattr(finding, name) for name in names} | dict(finding.details)


def _line(finding: Finding) -> Line:
    cluster = finding.details.get("cluster")
    place = (f"[{cluster}] " if cluster else "") + finding.path + (f":{finding.line}" if finding.line else "")
    severity = Styled(finding.severity, STYLES[finding.severity])
    return [Styled(place, "bold"), ": ", severity, f": {finding.message} ", Styled(f"[{finding.rule}]", "dim")]


def _lines(findings: Sequence[Finding]) -> Iterator[Line]:
    """A user with few rights is refused dozens of kinds, for one reason."""
    refused = [
        found for found in findings if found.rule in ("kind-forbidden", "unreadable") and " 403 " in found.message
    ]
    if len(refused) > _MAX_REFUSALS and len({found.details.get("cluster") for found in refused}) == 1:
        others = ", ".join(found.path for found in refused[1:])
        summary = replace(refused[0], message=f"{refused[0].message} The same goes for {others}.")
        findings = [summary, *(found for found in findings if found not in refused)]
    return map(_line, findings)


def totals(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(count(counts[severity], severity) for severity in STYLES if counts[severity])


def _text(findings: Sequence[Finding], scope: str) -> Iterator[Line]:
    yield from _lines(findings)
    yield f"{scope}: {totals(findings) or 'no findings'}."


def _annotation(finding: Finding) -> str:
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
