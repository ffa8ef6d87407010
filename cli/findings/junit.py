"""Rendering findings as JUnit XML, which Prow and GitLab show: a suite for each check, and a case for each finding."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...core.findings import Finding
from .places import Place
from .report import Report

# XML can't hold most of these even as references, and the rest could control a terminal.
_FORBIDDEN = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_document(report: Report, command: str, locate: Callable[[Finding], Place]) -> str:
    """Return a report as ASCII XML. `command` names the suite of a command that runs only one check."""
    suites = Element("testsuites", name="kfork")
    for name, outcome in report.outcomes.items():
        suites.append(_suite(name, outcome, report.findings_of(name), locate))
    if not report.outcomes:
        suites.append(_suite(command, None, report.findings, locate))
    for parent in (suites, *suites):
        parent.attrib |= {name: str(len(parent.findall(f".//{tag}"))) for name, tag in _COUNTED.items()}
    ElementTree.indent(suites)
    body = ElementTree.tostring(suites, encoding="us-ascii").decode()
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _suite(name: str, outcome: str | None, findings: Sequence[Finding], locate: Callable[[Finding], Place]) -> Element:
    suite = Element("testsuite", name=name)
    classname = f"kfork {name}"
    if not findings:
        case = SubElement(suite, "testcase", classname=classname, name=name)
        if outcome in ("skipped", "not-configured"):
            SubElement(case, "skipped", message=outcome)
    titles: Counter[str] = Counter()
    for finding in findings:
        place = locate(finding)
        title = _legal(f"{finding.rule}: {place.label}")
        titles[title] += 1
        # GitLab drops a case whose name it has seen, and Prow takes it for a second run.
        unique = title if titles[title] == 1 else f"{title} ({titles[title]})"
        case = SubElement(suite, "testcase", classname=classname, name=unique)
        if place.file:
            case.set("file", _legal(place.file))
        if finding.severity == "error":
            tag = "error" if outcome == "could-not-run" else "failure"
            detail = SubElement(case, tag, type=finding.rule, message=_legal(finding.message))
        else:
            detail = SubElement(case, "system-out")
        detail.text = _legal(f"{place.label}: {finding.severity}: {finding.message}")
    return suite


def _legal(text: str) -> str:
    """Spell the characters that XML forbids as escapes."""
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)
