"""Rendering findings as SARIF 2.1.0, within the rules of GitHub's code scanning."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from ...core.config import FILE_NAME
from ...core.findings import Finding
from ...core.sources import read_source
from . import messages
from .line_hashes import LineHashes
from .places import Place
from .rules import describe

# GitHub rejects a whole upload that has more.
MAX_RESULTS = 25_000
_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_SEVERITIES = ("error", "warning", "note")


def sarif_document(findings: Sequence[Finding], root: Path, locate: Callable[[Finding], Place]) -> dict[str, object]:
    """Return the SARIF log of findings in the repository at `root`."""
    invocation: dict[str, object] = {"executionSuccessful": all(found.rule != "check-failed" for found in findings)}
    if notice := excess_notice(findings):
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": {"text": notice}}]
        findings = sorted(findings, key=lambda finding: _SEVERITIES.index(finding.severity))[:MAX_RESULTS]
    rules = [_rule(rule) for rule in sorted({finding.rule for finding in findings})]
    results = _Results(root)
    run = {
        "tool": {"driver": {"name": "kfork", "rules": rules}},
        "invocations": [invocation],
        "results": [results.make(finding, locate(finding)) for finding in findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def excess_notice(findings: Sequence[Finding]) -> str | None:
    """Say how many findings do not fit in a log, or return None if all do."""
    excess = len(findings) - MAX_RESULTS
    return str(messages.SARIF_CUT(limit=MAX_RESULTS, number=excess)) if excess > 0 else None


def _rule(rule: str) -> dict[str, object]:
    description = describe(rule)
    return {
        "id": rule,
        "shortDescription": {"text": description.title},
        "fullDescription": {"text": description.meaning},
        "help": {"text": description.remedy},
    }


class _Results:
    """Makes the results of one log, each with a fingerprint of its own."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        # Findings come file by file.
        self._hashes = lru_cache(1)(self._read_hashes)
        self._seen: Counter[tuple[str | None, ...]] = Counter()

    def make(self, finding: Finding, place: Place) -> dict[str, object]:
        """Return the result for a finding."""
        line = place.line or 1
        region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 1}
        location: dict[str, object] = {}
        if place.file:
            file, text = self._link_target(place.file), finding.message
            hashes = self._hashes(file)
            line_hash = hashes.of(line)
            region["endColumn"] += len("".join(hashes.lines[line - 1 : line]).encode("utf-16-le")) // 2
        else:
            # One result without a file would lose the whole upload, so the settings stand in.
            file, text, line_hash = FILE_NAME, f"{place.label}: {finding.message}", None
            location["logicalLocations"] = [{"fullyQualifiedName": _unicode(place.label)}]
        location["physicalLocation"] = {"artifactLocation": {"uri": quote(os.fsencode(file))}, "region": region}
        return {
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": _without_links(_unicode(text))},
            "locations": [location],
            "partialFingerprints": {"primaryLocationLineHash": self._fingerprint(finding.rule, file, line_hash, text)},
            "properties": dict(finding.details),
        }

    def _fingerprint(self, rule: str, file: str, line_hash: str | None, text: str) -> str:
        """Return the line's hash, or one of the message if there is none or the rule has a result there already."""
        self._seen[rule, file, line_hash] += 1
        if line_hash and self._seen[rule, file, line_hash] == 1:
            return line_hash
        digest = hashlib.sha256(_unicode(f"{line_hash} {text}").encode()).hexdigest()[:16]
        self._seen[rule, file, digest] += 1
        return f"{digest}:{self._seen[rule, file, digest]}"

    def _link_target(self, file: str) -> str:
        """Resolve a symlink within the repository, since GitHub shows no result on the link itself."""
        target = Path(os.path.realpath(self._root / file))
        return target.relative_to(self._root).as_posix() if target.is_relative_to(self._root) else file

    def _read_hashes(self, file: str) -> LineHashes:
        try:
            return LineHashes(read_source(str(self._root / file)).decode(errors="replace"))
        except OSError:
            return LineHashes("")


def _unicode(text: str) -> str:
    """Spell the bytes of a file name that are not UTF-8 as escapes."""
    return text.encode(errors="backslashreplace").decode()


def _without_links(text: str) -> str:
    """Escape what SARIF would read as a link, since a message may quote a commit's subject."""
    return re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text
