"""Scanning files for the APIs and the settings that the target release does not take as they are."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.config import Settings, project_root, project_settings
from ...core.files import decode_saved, unified_diff, write_atomically
from ...core.findings import Checked, Finding
from ...core.globs import matches_glob
from ...core.sources import select_files
from ..assessment import TargetRelease
from ..components.assessment import UNCHECKED_RULE
from ..results import Coverage
from ..uses.languages import text_of
from ..uses.manifests.helm.archives import packed_subcharts
from ..uses.model import Use
from ..uses.names import ApiNames
from ..uses.reader import FileUses, ReadProblem, ScannedFile, UseReader
from . import messages, waivers
from .builds import builds_with
from .fixes import UseFix, apply_fixes, plan_fixes
from .judge import NOT_UNDERSTOOD, Judge, Source, is_test_code
from .links import FilePlan, keep_attached, with_group

STANDARD_INPUT = "-"

_Read = list[tuple[ScannedFile, FileUses]]
# One for each use of a file, with None where the use is fine.
_Findings = list[Finding | None]


class Scanner:
    """One scan: it lists and reads the files, assesses their uses, and applies waivers and fixes.

    `folder` is an absolute path, to which the scanned paths and the findings' paths are relative.
    """

    def __init__(
        self,
        folder: Path,
        target: TargetRelease,
        *,
        fix: bool = False,
        dry_run: bool = False,
        settings: Settings | None = None,
    ) -> None:
        self._folder = folder
        self._root = project_root(folder)
        self._settings = (settings or project_settings(self._root)).lifecycle
        self._target = target
        self._reader = UseReader(ApiNames(target), exclude_generated_clients=self._settings.exclude_generated_clients)
        self._fix = fix
        self._dry_run = dry_run
        self._judge = Judge(target, self._settings.waive)
        self._result = Checked()
        self._coverage = Coverage()

    def scan(self, paths: Sequence[str], stdin: bytes | None) -> tuple[Checked, Coverage]:
        """Scan files and folders, and `stdin` if it is given. The findings are sorted by path and line."""
        # Keyed by path, so that a file that two arguments cover is read once.
        by_path = {file.path: file for name in paths if name != STANDARD_INPUT for file in self._list_files(name)}
        files = list(filter(self._is_included, by_path.values()))
        read = [
            (each, uses)
            for file, found in zip(files, self._reader.read_all(files), strict=True)
            for each, uses in found.members or [(file, found)]
            if each is file or self._is_included(each)
        ]
        if stdin is not None:
            piped = ScannedFile(STANDARD_INPUT, STANDARD_INPUT, is_explicit=True, is_manifest=True)
            read.append((piped, self._reader.read(piped, stdin)))
        read = self._with_groups(read)
        findings = [self._check_file(file, found) for file, found in read]
        if self._fix:
            findings = self._fix_files(read, findings)
        for of_file in findings:
            self._result.findings += _without_repeats([each for each in of_file if each])
        self._result.findings.sort(key=lambda finding: (finding.path, finding.line or 0))
        return self._result, self._coverage

    def _list_files(self, name: str) -> Iterator[ScannedFile]:
        """Yield the files that a path argument stands for. Report the folders that can't be read."""

        def report_folder(error: OSError) -> None:
            project_path = error.filename.removeprefix(f"{self._root}/")
            self._report_unreadable(error.filename, project_path, ReadProblem.from_os_error(error))

        for selected in select_files(self._folder, name, lambda _: True, (), report_folder):
            file = ScannedFile(selected.path, selected.inside, is_explicit=selected.asked)
            yield file
            # Git often ignores the packed subcharts that go with a Chart.yaml, but Helm installs them.
            for subchart in () if file.is_explicit or self._is_excluded(file) else packed_subcharts(file.path):
                path, inside = (each.removesuffix("Chart.yaml") + subchart for each in (file.path, file.project_path))
                yield ScannedFile(path, inside, is_explicit=False)

    def _is_included(self, file: ScannedFile) -> bool:
        """Return whether a file is to be scanned, and count it if it is not."""
        if is_excluded := self._is_excluded(file):
            self._report_excluded(file)
        return not is_excluded

    def _report_excluded(self, file: ScannedFile) -> None:
        """Count an excluded file. If the user named it, also say that it was not read."""
        self._coverage.excluded += 1
        if file.is_explicit:
            details = {"apiVersion": None, "kind": None}
            note = str(messages.EXCLUDED())
            self._result.findings.append(Finding("excluded", "note", self._shown_path(file.path), 1, note, details))

    def _is_excluded(self, file: ScannedFile) -> bool:
        return any(matches_glob(file.project_path, glob) for glob in self._settings.exclude)

    def _with_groups(self, read: _Read) -> _Read:
        """Complete the kustomize targets that name no group from the objects that they select."""
        uses = (use for _, found in read for use in found.uses)
        objects = [use for use in uses if use.subject and use.subject.role == "object" and self._judge.assess(use)]
        return [
            (file, found._replace(uses=[with_group(use, objects, self._target) for use in found.uses]))
            for file, found in read
        ]

    def _check_file(self, file: ScannedFile, found: FileUses) -> _Findings:
        """Return a finding, or None, for each use of an API. Report the file's settings, and count the file."""
        if found.is_excluded:
            self._report_excluded(file)
            return []
        if found.is_binary:
            self._coverage.binary.append(self._shown_path(file.path))
            return []
        self._result.files += 1
        if found.problem:
            self._report_unreadable(file.path, file.project_path, found.problem)
            return []
        of_apis = [self._judge.assess(use) for use in found.uses]
        of_settings = [(use, each) for use in found.settings if (each := self._judge.assess_setting(use))]
        is_understood = not any(each and each.rule == NOT_UNDERSTOOD for each in of_apis)
        if is_understood:
            self._coverage.read += 1
        else:
            self._coverage.not_understood.append(self._shown_path(file.path))
        if not any(of_apis) and not of_settings:
            return [None] * len(of_apis)
        source = Source(self._shown_path(file.path), file.project_path, text_of(found.data, file.path).split("\n"))
        of_settings.sort(key=lambda pair: pair[0].line)
        self._result.findings += _without_repeats([self._judge.setting_finding(*pair, source) for pair in of_settings])
        return [
            assessment and self._judge.api_finding(use, assessment, source)
            for use, assessment in zip(found.uses, of_apis, strict=True)
        ]

    def _fix_files(self, read: _Read, findings: list[_Findings]) -> list[_Findings]:
        """Fix what can be fixed, and return the findings with the outcome added."""
        plans = [self._plan_file(file, found, each) for (file, found), each in zip(read, findings, strict=True)]
        changing = [plan for plan in plans if any(fix.new_api_version for fix in plan.fixes)]
        if changing:
            builds = builds_with([plan.path for plan in changing], self._root)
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
        is_test = is_test_code(file.project_path)
        wanted = [each is not None and each.severity != "note" and not is_test for each in findings]
        fixes = plan_fixes(found.uses, wanted, self._target)
        shown_path = self._shown_path(file.path)
        return FilePlan(
            file.path, shown_path, list(found.uses), wanted, fixes, is_readable=not found.problem, data=found.data
        )

    def _plan_unscanned(self, path: str) -> FilePlan:
        """Read a file that must stay as it is, for the objects that it names."""
        file = ScannedFile(path, path, is_explicit=True, is_manifest=True)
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
        reason = waivers.configured_reason(self._settings.waive, project_path, waivers.Subject())
        if reason:
            note = messages.UNREADABLE_WAIVED(problem=problem.note, reason=reason)
        else:
            note = messages.UNREADABLE(problem=problem.note)
        severity = "note" if reason else "error"
        details = {"apiVersion": None, "kind": None}
        finding = Finding("unreadable", severity, self._shown_path(path), problem.line, str(note), details)
        self._result.findings.append(finding)
        self._coverage.unreadable.append(finding.path)

    def _shown_path(self, path: str) -> str:
        """Return a path as a finding shows it: relative to the scan's folder."""
        return path if path == STANDARD_INPUT else os.path.relpath(path, self._folder)


def _without_repeats(findings: list[Finding]) -> list[Finding]:
    """Drop a file's repeated findings: those on one line, and on any line those that only say what is not known."""
    distinct: dict[tuple[int | None, str], Finding] = {}
    for finding in findings:
        line = None if finding.rule in (NOT_UNDERSTOOD, UNCHECKED_RULE) else finding.line
        distinct.setdefault((line, finding.message), finding)
    return list(distinct.values())
