"""Rendering findings as workflow commands of GitHub Actions."""

from ...core.findings import Finding
from .places import Place


def annotation(finding: Finding, place: Place) -> str:
    """Render one finding."""
    values = {"file": place.file, "line": place.line, "title": finding.rule}
    properties = ",".join(f"{key}=" + _escape(str(value), "%\r\n:,") for key, value in values.items() if value)
    # GitHub shows ten annotations of a type for a step, and its log has only their messages.
    message = _escape(f"{place.label}: {finding.message}", "%\r\n")
    return f"::{'notice' if finding.severity == 'note' else finding.severity} {properties}::{message}"


def _escape(text: str, special: str) -> str:
    return "".join(f"%{ord(character):02X}" if character in special else character for character in text)
