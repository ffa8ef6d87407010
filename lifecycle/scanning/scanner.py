"""Scanning files for APIs that the target release does not serve, deprecates or keeps off by default."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.config import project_root, project_settings
from ...core.files import decode_saved, unified_diff, write_atomically
from ...core.findings import Checked, Finding
from ...core.globs import matches_glob
from ...core.sources import select_files
from ..assessment import Assessment, TargetRelease
from ..catalog.model import ApiKind
from ..uses.manifests.helm.archives import packed_subcharts
from ..uses.model import Use
from ..uses.names import ApiNames
from ..uses.reader import FileUses, ReadProblem, ScannedFile, UseReader, is_go, is_scanned
from . import messages, waivers
from .builds import builds_with
from .fixes import UseFix, apply_fixes, plan_fixes
from .links import FilePlan, keep_attached, with_group

STANDARD_INPUT = "-"
_TEST_CODE = re.compile(r"(?:^|/)(?:tests?|testdata|e2e)/|_test\.(?:go|py)$|(?:^|/)(?:test_[^/]*|conftest)\.py$")

_Read = list[tuple[ScannedFile, FileUses]]
# One for each use of a file, with None where the use is fine.
_Findings = list[Finding | None]


class Scanner:
    """One scan: it lists and reads the files, assesses their uses, and applies waivers and fixes.

    `folder` is an absolute path, to which the scanned paths and the findings' paths are relative.
    """

    def __init__(self, folder: Path, target: TargetRelease, *, fix: bool, dry_run: bool) -> None:
        self._folder = folder
        self._root = project_root(folder)
        self._settings = project_settings(self._root).lifecycle
        self._target = target
        self._reader = UseReader(ApiNames(target))
        self._fix = fix
        self._dry_run = dry_run
        self._result = Checked()

    def scan(self, paths: Sequence[str], stdin: bytes | None) -> Checked:
        """Scan files and folders, and `stdin` if it is given. Return the findings sorted by path and line."""
        # Keyed by path, so that a file that two arguments cover is read once.
        by_path = {file.path: file for name in paths if name != STANDARD_INPUT for file in self._list_files(name)}
        files = list(by_path.values())
        read = [
            (each, uses)
            for file, found in zip(files, self._reader.read_all(files), strict=True)
            for each, uses in found.members or [(file, found)]
            if each is file or not self._is_excluded(each)
        ]
        if stdin is not None:
            piped = ScannedFile(STANDARD_INPUT, STANDARD_INPUT, is_explicit=True)
            read.append((piped, self._reader.read(piped, stdin)))
        read = self._with_groups(read)
        findings = [self._check_file(file, found) for file, found in read]
        if self._fix:
            findings = self._fix_files(read, findings)
        for of_file in findings:
            self._result.findings += {(each.line, each.message): each for each in of_file if each}.values()
        self._result.findings.sort(key=lambda finding: (finding.path, finding.line or 0))
        return self._result

    def _list_files(self, name: str) -> Iterator[ScannedFile]:
        """Yield the files that a path argument stands for. Report an excluded file, and folders that can't be read."""

        def report_folder(error: OSError) -> None:
            project_path = error.filename.removeprefix(f"{self._root}/")
            self._report_unreadable(error.filename, project_path, ReadProblem.from_os_error(error))

        for file in select_files(self._folder, name, is_scanned, self._settings.exclude, report_folder):
            if file.excluded:
                details = {"apiVersion": None, "kind": None}
                self._result.findings.append(Finding("excluded", "note", name, 1, str(messages.EXCLUDED()), details))
            else:
                yield ScannedFile(file.path, file.inside, is_explicit=file.asked)
                if not file.asked:
                    yield from self._list_subcharts(file.path, file.inside)

    def _list_subcharts(self, path: str, project_path: str) -> Iterator[ScannedFile]:
        """Yield the packed subcharts that go with a Chart.yaml. Git often ignores them, but Helm installs them."""
        for name in packed_subcharts(path):
            absolute, inside = (each.removesuffix("Chart.yaml") + name for each in (path, project_path))
            if not self._is_excluded(file := ScannedFile(absolute, inside, is_explicit=False)):
                yield file

    def _is_excluded(self, file: ScannedFile) -> bool:
        return any(matches_glob(file.project_path, glob) for glob in self._settings.exclude)

    def _with_groups(self, read: _Read) -> _Read:
        """Complete the kustomize targets that name no group from the objects that they select."""
        uses = (use for _, found in read for use in found.uses)
        objects = [use for use in uses if use.subject and use.subject.role == "object" and self._assess(use)]
        return [
            (file, found._replace(uses=[with_group(use, objects, self._target) for use in found.uses]))
            for file, found in read
        ]

    def _check_file(self, file: ScannedFile, found: FileUses) -> _Findings:
        """Return a finding, or None, for each use of a file. Report the file if it can't be read."""
        self._result.files += 1
        if found.problem:
            self._report_unreadable(file.path, file.project_path, found.problem)
        assessments = [self._assess(use) for use in found.uses]
        if not any(assessments):
            return [None] * len(assessments)
        shown_path = self._shown_path(file.path)
        # Go is parsed as bytes, so its text is needed only for waiver comments.
        text = found.data.decode(errors="replace") if is_go(file.path) else decode_saved(found.data, shown_path).text
        lines = text.split("\n")
        return [
            self._make_finding(use, assessment, shown_path, file.project_path, lines) if assessment else None
            for use, assessment in zip(found.uses, assessments, strict=True)
        ]

    def _assess(self, use: Use) -> Assessment | None:
        """Assess the API of a use, taking into account the form of the use. Return None if it is fine."""
        if use.form == "unresolved":
            problem = messages.UNRESOLVED(kind=use.kind or messages.UNKNOWN_KIND())
            return Assessment("api-unresolved", "error", (use.prerequisite or problem,))
        if use.kind:
            assessment = self._target.assess(ApiKind(use.api_version, use.kind))
        else:
            assessment = self._target.assess_version(use.api_version)
        if assessment and assessment.severity == "error" and use.prerequisite:
            return assessment._replace(rule="api-unresolved", notes=(*assessment.notes, use.prerequisite))
        if assessment is None or use.form == "use":
            return assessment
        if use.form == "disabled":
            # Disabling a version is harmless, until the server no longer knows its name and refuses to start.
            return None if self._target.has_in_source(use.api_version) else assessment
        # A mention may be harmless, so it is at most a warning. Without a kind, only an unserved version is worth one.
        return assessment._replace(severity="warning") if use.kind or assessment.severity == "error" else None

    def _make_finding(
        self, use: Use, assessment: Assessment, shown_path: str, project_path: str, lines: Sequence[str]
    ) -> Finding:
        """Make the finding for a use, with a lower severity if it is in test code or is waived."""
        severity = assessment.severity
        notes = list(assessment.notes)
        if use.conditional:
            notes.append(messages.CONDITIONAL())
        if severity == "error" and _TEST_CODE.search(project_path):
            severity = "warning"
            notes.append(messages.TEST_CODE())
        inline = waivers.inline_reason(lines, use.line)
        reason = inline or waivers.configured_reason(self._settings.waive, project_path, use.api_version, use.kind)
        if reason:
            severity = "note"
            notes.append(messages.WAIVED(reason=reason))
        elif inline is not None:
            notes.append(messages.WAIVER_WITHOUT_REASON(marker=waivers.MARKER))
        details = {
            "apiVersion": use.api_version or None,
            "kind": use.kind,
            "replacement": assessment.replacement.api_version if assessment.replacement else None,
            "conditional": use.conditional,
        }
        return Finding(assessment.rule, severity, shown_path, use.line, " ".join(map(str, notes)), details)

    def _fix_files(self, read: _Read, findings: list[_Findings]) -> list[_Findings]:
        """Fix what can be fixed, and return the findings with the outcome added."""
        plans = [self._plan_file(file, found, each) for (file, found), each in zip(read, findings, strict=True)]
        changing = [plan for plan in plans if any(fix.new_api_version for fix in plan.fixes)]
        if manifests := [plan.path for plan in changing if any(use.subject for use in plan.uses)]:
            builds = builds_with(manifests, self._root)
            seen = {os.path.realpath(plan.path) for plan in plans if plan.uses or not plan.is_readable}
            others = sorted({path for build in builds for path in build.files} - seen)
            keep_attached([*plans, *map(self._plan_unscanned, others)], builds, self._target)
        data = {file.path: found.data for file, found in read}
        # A selector changes only together with an object. If objects are written last, a killed run can be finished.
        for plan in sorted(changing, key=lambda plan: plan.has_objects):
            self._write_fixes(plan, data[plan.path])
        self._result.diffs = dict(sorted(self._result.diffs.items()))
        return [
            [
                finding and self._with_outcome(finding, use, fix)
                for finding, use, fix in zip(each, plan.uses, plan.fixes, strict=True)
            ]
            for each, plan in zip(findings, plans, strict=True)
        ]

    def _plan_file(self, file: ScannedFile, found: FileUses, findings: _Findings) -> FilePlan:
        """Plan the fixes of a file on its own. Test code and waived uses, whose findings are notes, are left alone."""
        is_test = _TEST_CODE.search(file.project_path) is not None
        wanted = [finding is not None and finding.severity != "note" and not is_test for finding in findings]
        fixes = plan_fixes(found.uses, wanted, self._target)
        shown_path = self._shown_path(file.path)
        return FilePlan(file.path, shown_path, list(found.uses), wanted, fixes, is_readable=not found.problem)

    def _plan_unscanned(self, path: str) -> FilePlan:
        """Read a file that must stay as it is, for the objects that it names."""
        file = ScannedFile(path, path, is_explicit=True)
        found = self._reader.read(file)
        return replace(self._plan_file(file, found, [None] * len(found.uses)), is_scanned=False)

    def _write_fixes(self, plan: FilePlan, data: bytes) -> None:
        if any(fix.new_api_version for fix in plan.fixes):
            saved = decode_saved(data, plan.shown_path)
            fixed = saved.encode(apply_fixes(saved.text, plan.uses, plan.fixes))
            self._result.diffs[plan.shown_path] = unified_diff(plan.shown_path, saved.encode(saved.text), fixed)
            if not self._dry_run:
                write_atomically(Path(plan.path), fixed)

    def _with_outcome(self, finding: Finding, use: Use, fix: UseFix) -> Finding:
        """Return a finding that says that its use was fixed, would be fixed, or why it can't be."""
        if fix.obstacle:
            return replace(finding, message=f"{finding.message} {messages.NOT_FIXED(obstacle=fix.obstacle)}")
        if fix.new_api_version is None:
            return finding
        if self._dry_run:
            return replace(finding, message=f"{finding.message} {messages.WOULD_FIX()}")
        note = messages.FIXED(api_version=use.api_version, kind=use.kind, replacement=fix.new_api_version)
        return replace(finding, rule="api-fixed", severity="note", message=str(note))

    def _report_unreadable(self, path: str, project_path: str, problem: ReadProblem) -> None:
        """Add the finding for a file or folder that could not be read. A waiver of its path makes that a note."""
        reason = waivers.configured_reason(self._settings.waive, project_path, None, None)
        if reason:
            note = messages.UNREADABLE_WAIVED(problem=problem.note, reason=reason)
        else:
            note = messages.UNREADABLE(problem=problem.note)
        severity = "note" if reason else "error"
        details = {"apiVersion": None, "kind": None}
        finding = Finding("unreadable", severity, self._shown_path(path), problem.line, str(note), details)
        self._result.findings.append(finding)

    def _shown_path(self, path: str) -> str:
        """Return a path as a finding shows it: relative to the scan's folder."""
        return path if path == STANDARD_INPUT else os.path.relpath(path, self._folder)
