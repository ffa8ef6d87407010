"""Rendering findings as text, with those that have one cause grouped."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from enum import Enum, auto

from ...core.findings import Finding, NewSince
from ...core.text import count
from ..output import Line, Styled
from . import messages
from .report import Report

STYLES = {"error": "bold red", "warning": "yellow", "note": "dim"}
_OUTCOME_STYLES = {"passed": "green", "failed": "bold red", "could-not-run": "bold red"}
# A cause with no more findings than this gets a line for each.
_MAX_UNGROUPED = 5
_PLACES_IN_BRIEF = 3


class Grouping(Enum):
    """How to show many findings with one cause."""

    # A line for each.
    NONE = auto()
    # The first, and the places of all the others. This is for a command that has no --all.
    ALL_PLACES = auto()
    # The first, and the places of a few others.
    BRIEF = auto()


def report_lines(report: Report, grouping: Grouping) -> Iterator[Line]:
    """Render a whole report: its preface, its findings and its summary."""
    yield from report.preface
    findings = report.findings
    if report.outcomes:
        # Errors come last, where they are seen first in a terminal or a CI log.
        findings = sorted(findings, key=lambda finding: finding.severity == "error")
    yield from finding_lines(findings, grouping)
    if report.new_since:
        yield left_out_line(report.new_since)
    for name, outcome in report.outcomes.items():
        found = totals(report.findings_of(name))
        styled = Styled(outcome.replace("-", " "), _OUTCOME_STYLES.get(outcome, "dim"))
        yield [f"  {name:<13}", styled, f": {found}" if found else ""]
    if not report.outcomes:
        yield f"{report.scope}: {totals(findings) or 'no findings'}."


def finding_lines(findings: Sequence[Finding], grouping: Grouping) -> Iterator[Line]:
    """Render findings in their order. A group stands where its first finding would."""
    by_cause: dict[Hashable, list[Finding]] = {}
    for finding in findings if grouping is not Grouping.NONE else ():
        by_cause.setdefault(_cause(finding), []).append(finding)
    groups = {cause: group for cause, group in by_cause.items() if len(group) > _MAX_UNGROUPED}
    shown: set[Hashable] = set()
    for finding in findings:
        cause = _cause(finding)
        if cause not in groups:
            yield finding_line(finding)
        elif cause not in shown:
            shown.add(cause)
            yield finding_line(finding)
            yield _other_places(groups[cause][1:], grouping)
    if groups and grouping is Grouping.BRIEF:
        yield [Styled(str(messages.HOW_TO_SEE_ALL()), "dim")]


def _cause(finding: Finding) -> Hashable:
    """Return a value that is equal for findings that one action would settle.

    That is the message, or the status with which a server refused. A note asks for no action, so its rule is enough.
    """
    reason = None if finding.severity == "note" else finding.details.get("status") or finding.message
    return finding.rule, finding.severity, finding.details.get("cluster"), reason


def _other_places(others: Sequence[Finding], grouping: Grouping) -> str:
    places = [_place(finding) for finding in others]
    if grouping is Grouping.BRIEF:
        return str(messages.MORE_PLACES_CUT(number=len(places), places=places[:_PLACES_IN_BRIEF]))
    return str(messages.MORE_PLACES(number=len(places), places=places))


def _place(finding: Finding) -> str:
    return finding.path + (f":{finding.line}" if finding.line else "")


def finding_line(finding: Finding) -> Line:
    """Render one finding."""
    details = finding.details
    cluster = cluster_prefix(details.get("cluster"), details.get("clusterPath"), details.get("clusterId"))
    place = cluster + _place(finding)
    severity = Styled(finding.severity, STYLES[finding.severity])
    return [Styled(place, "bold"), ": ", severity, f": {finding.message} ", Styled(f"[{finding.rule}]", "dim")]


def cluster_prefix(name: object, path: object, cluster_id: object) -> str:
    """Return the start of a line about a logical cluster: its path and its id, as far as they are known and differ."""
    names = dict.fromkeys(str(part) for part in (path or name, cluster_id) if part)
    return f"[{' '.join(names)}] " if names else ""


def left_out_line(since: NewSince) -> str:
    """Say how many old findings were left out."""
    return str(messages.LEFT_OUT(number=since.left_out, commit=since.commit, ref=since.ref))


def totals(findings: Sequence[Finding]) -> str:
    """Count the findings by severity, as in "2 errors, 1 warning". Empty if there are none."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(count(counts[severity], severity) for severity in STYLES if counts[severity])
