"""Scanning files for APIs that the target does not serve, deprecates or keeps off."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..core.config import project_root, project_settings
from ..core.files import SavedText, decode_saved, unified_diff, write_atomically
from ..core.findings import Checked, Finding
from ..core.sources import chosen_files
from . import waivers
from .fixes import Fix, plan_fixes, rewrite
from .model import ApiKind
from .target import Target, Verdict
from .uses.readers import File, Readers, Reading, is_scanned
from .uses.use import Names, Use

STANDARD_INPUT = "-"
_TEST_CODE = re.compile(r"(?:^|/)(?:tests?|testdata|e2e)/|_test\.(?:go|py)$|(?:^|/)(?:test_[^/]*|conftest)\.py$")


class Scanner:
    def __init__(self, here: Path, target: Target, *, fix: bool, dry_run: bool) -> None:
        self._here = here
        self._root = project_root(here)
        self._settings = project_settings(self._root).lifecycle
        self._target = target
        self._readers = Readers(Names(target))
        self._fix = fix
        self._dry_run = dry_run
        self._result = Checked()

    def scan(self, paths: Sequence[str], stdin: bytes | None) -> Checked:
        # Each file, with its path within its project.
        files: dict[str, tuple[File, str]] = {}
        for name in paths:
            if name != STANDARD_INPUT:
                files |= {file.path: (file, inside) for file, inside in self._files_of(name)}
        readings = self._readers.read_all([file for file, _ in files.values()])
        for (file, inside), reading in zip(files.values(), readings, strict=True):
            self._report(file.path, inside, reading)
        if stdin is not None:
            self._report(STANDARD_INPUT, STANDARD_INPUT, self._readers.read(File(STANDARD_INPUT, asked=True), stdin))
        self._result.findings.sort(key=lambda finding: (finding.path, finding.line or 0))
        return self._result

    def _files_of(self, name: str) -> Iterator[tuple[File, str]]:
        def unreadable(error: OSError) -> None:
            self._unreadable(error.filename, error.filename.removeprefix(f"{self._root}/"), error.strerror or "", 1)

        for file in chosen_files(self._here, name, is_scanned, self._settings.exclude, unreadable):
            if not file.excluded:
                yield File(file.path, file.asked), file.inside
            else:
                details = {"apiVersion": None, "kind": None}
                self._result.findings.append(
                    Finding("excluded", "note", name, 1, "kfork.toml excludes this file.", details)
                )

    def _report(self, file: str, inside: str, reading: Reading) -> None:
        self._result.files += 1
        uses, data, problem = reading
        if problem:
            self._unreadable(file, inside, *problem)
        verdicts = [self._judge(use) for use in uses]
        if not any(verdicts):
            return
        shown = self._shown(file)
        lines = (
            data.decode(errors="replace") if file.lower().endswith(".go") else decode_saved(data, shown).text
        ).split("\n")
        findings = [
            verdict and self._finding(use, verdict, shown, inside, lines)
            for use, verdict in zip(uses, verdicts, strict=True)
        ]
        if self._fix:
            wanted = [bool(f and f.severity != "note" and not _TEST_CODE.search(inside)) for f in findings]
            fixes = plan_fixes(uses, wanted, self._target)
            findings = [finding and self._after_fix(finding, fix) for finding, fix in zip(findings, fixes, strict=True)]
            if any(fix.replacement for fix in fixes):
                saved = decode_saved(data, shown)
                self._write(file, saved, rewrite(saved.text, uses, fixes))
        self._result.findings += {(f.line, f.message): f for f in findings if f}.values()

    def _judge(self, use: Use) -> Verdict | None:
        if use.form == "unresolved":
            said = f"The apiVersion of this {use.kind or 'object'} is filled in later."
            return Verdict(
                "api-unresolved", "error", f"{said} Scan the rendered file, as from `helm template`, and waive this."
            )
        if use.kind:
            verdict = self._target.judge(ApiKind(use.api_version, use.kind))
            return verdict._replace(severity="warning") if verdict and use.form == "mention" else verdict
        verdict = self._target.judge_version(use.api_version)
        if verdict is None or use.form == "use":
            return verdict
        if use.form == "mention":
            return verdict._replace(severity="warning") if verdict.severity == "error" else None
        # Switching a version off is harmless, until the server no longer knows its name and refuses to start.
        return None if self._target.has_in_source(use.api_version) else verdict

    def _finding(self, use: Use, verdict: Verdict, shown: str, inside: str, lines: Sequence[str]) -> Finding:
        severity, message = verdict.severity, verdict.message
        if use.conditional:
            message += " This is in a conditional branch of the template."
        if severity == "error" and _TEST_CODE.search(inside):
            severity, message = "warning", f"{message} This is test code."
        inline = waivers.inline_reason(lines, use.line)
        reason = inline or waivers.configured_reason(self._settings.waive, inside, use.api_version, use.kind)
        if reason:
            severity, message = "note", f"{message} Waived: {reason}"
        elif inline is not None:
            message += f" Its `{waivers.MARK}` comment gives no reason, so it does not count."
        details = {
            "apiVersion": use.api_version or None,
            "kind": use.kind,
            "replacement": verdict.replacement and verdict.replacement.api_version,
            "conditional": use.conditional,
        }
        return Finding(verdict.rule, severity, shown, use.line, message, details)

    def _after_fix(self, finding: Finding, fix: Fix) -> Finding:
        if fix.replacement is None:
            return (
                replace(finding, message=f"{finding.message} Not fixed: {fix.obstacle}.") if fix.obstacle else finding
            )
        if self._dry_run:
            return replace(finding, message=f"{finding.message} --fix would rewrite this.")
        said = f"Rewrote {finding.details['apiVersion']} {finding.details['kind']} to {fix.replacement.api_version}."
        return replace(finding, rule="api-fixed", severity="note", message=said)

    def _write(self, file: str, saved: SavedText, text: str) -> None:
        shown = self._shown(file)
        self._result.diffs[shown] = unified_diff(shown, saved.encode(saved.text), saved.encode(text))
        if not self._dry_run:
            write_atomically(Path(file), saved.encode(text))

    def _unreadable(self, file: str, inside: str, problem: str, line: int) -> None:
        reason = waivers.configured_reason(self._settings.waive, inside, None, None)
        advice = f"Waived: {reason}" if reason else "Correct it, or exclude it in kfork.toml."
        details = {"apiVersion": None, "kind": None}
        finding = Finding(
            "unreadable",
            "note" if reason else "error",
            self._shown(file),
            line,
            f"Could not be read: {problem}. {advice}",
            details,
        )
        self._result.findings.append(finding)

    def _shown(self, file: str) -> str:
        return file if file == STANDARD_INPUT else os.path.relpath(file, self._here)
