"""Rendering findings as kfork's own JSON."""

from ...core.findings import Finding
from .report import Report


def json_document(report: Report) -> dict[str, object]:
    """Return a report's JSON document."""
    compared = {"new_since": report.new_since._asdict()} if report.new_since else {}
    return {**report.fields, **compared, "findings": [_row(finding) for finding in report.findings]}


def _row(finding: Finding) -> dict[str, object]:
    names = ("rule", "severity", "path", "line", "message")
    return {name: getattr(finding, name) for name in names} | dict(finding.details)
