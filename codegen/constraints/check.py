"""Checking and fixing the build constraints of files and folders.

Paths are absolute strings here, because pathlib is slow on a large tree.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.config import Settings, project_root, project_settings
from ...core.files import Edit, NotTextError, apply_edits, decode_saved, unified_diff, write_atomically
from ...core.findings import Checked, Finding, Severity
from ...core.notes import Note
from ...core.sources import own_files, read_source, select_files
from . import messages
from .go_sources import CONSTRAINT_KEYWORD, GoSource, UnparsableSourceError, sources_in_go_file, template_source
from .header import Header, read_header
from .hidden_packages import GoFileSummary, HiddenPackage, find_hidden_packages
from .lines import line_number, split_lines
from .producers import ProducerPolicies, may_need_constraint
from .rules import check_source

_TEMPLATES = (".tmpl", ".tpl", ".gotmpl", ".gotpl", ".template", ".j2", ".jinja", ".jinja2", ".go.txt", ".go.in")


class _FileFix(NamedTuple):
    """What `--fix` would do to one file."""

    path: str
    # The first line that changes.
    line: int
    producer: str
    # Whether the file's own constraint is at fault, rather than only templates in it.
    is_generated_file: bool
    before: bytes
    after: bytes

    @property
    def folder(self) -> str:
        """The folder that holds the file."""
        return self.path.rpartition("/")[0]


class ConstraintCheck:
    """One run of the check. `here` is the absolute folder to which arguments and reported paths are relative."""

    def __init__(self, here: Path, settings: Settings | None = None) -> None:
        self._here = here
        self._root = project_root(here)
        self._settings = (settings or project_settings(self._root)).codegen.constraints
        self._policies = ProducerPolicies(self._settings)
        self._result = Checked()
        self._go_files: dict[str, GoFileSummary] = {}

    def run(self, paths: Sequence[str], *, fix: bool, dry_run: bool) -> Checked:
        """Check the files at or below `paths`. With `fix`, also record the diffs, and apply them unless `dry_run`."""
        files = self._select_files(paths)
        fixes = [file_fix for path in files if (file_fix := self._check_file(path))]
        if fix:
            for file_fix in fixes:
                shown = os.path.relpath(file_fix.path, self._here)
                self._result.diffs[shown] = unified_diff(shown, file_fix.before, file_fix.after)
        if fix and not dry_run:
            self._apply(fixes)
        else:
            self._report_hidden_code(fixes, self._find_hidden_packages(fixes, paths))
        self._result.files = len(files)
        self._result.findings.sort(key=lambda finding: (finding.path, finding.line or 0))
        return self._result

    def _select_files(self, paths: Sequence[str]) -> list[str]:
        """Return the files to check, each once, and report those that were named but are excluded."""
        files: list[str] = []
        for name in paths:
            for file in select_files(self._here, name, _may_hold_go, self._settings.exclude, self._report_os_error):
                if file.excluded:
                    self._add("excluded", "note", file.path, 1, messages.EXCLUDED())
                # A symlink's target is checked under its own name, if it is part of the project.
                elif file.asked or not os.path.islink(file.path):  # noqa: PTH114
                    files.append(file.path)
        return list(dict.fromkeys(files))

    def _check_file(self, path: str) -> _FileFix | None:
        """Report a file's problems, and return its fix if it needs one."""
        try:
            stored = read_source(path)
            # Go source is always UTF-8. Other files are converted to it, and back after they are edited.
            needs_decoding = not path.endswith(".go") and _mentions_constraint(stored)
            saved = decode_saved(stored, path) if needs_decoding else None
            data = saved.text.encode() if saved else stored
            sources = self._find_sources(path, data)
        except OSError as error:
            return self._report_unreadable(path, error.strerror or error)
        except (NotTextError, UnparsableSourceError) as error:
            return self._report_unreadable(path, error.problem, error.line)
        except RecursionError:
            return self._report_unreadable(path, messages.FILE_TOO_DEEP())
        edits: list[Edit] = []
        at_fault: list[GoSource] = []
        for source in sources:
            problems, source_edits = check_source(source, data, self._policies)
            for problem in problems:
                self._add(problem.rule, problem.severity, path, line_number(data, problem.offset), problem.note)
            if source_edits:
                edits += source_edits
                at_fault.append(source)
        if not edits:
            return None
        fixed = apply_edits(data, edits)
        return _FileFix(
            path,
            line=line_number(data, min(edits).start),
            producer=min(at_fault[0].producers),
            is_generated_file=at_fault[0].header is not None,
            before=stored,
            after=saved.encode(fixed.decode()) if saved else fixed,
        )

    def _find_sources(self, path: str, data: bytes) -> list[GoSource]:
        """Return the Go source in a file: its own, or the templates that it holds."""
        if path.endswith(".go"):
            if b"\0" in data:
                raise UnparsableSourceError(messages.NUL_IN_GO(), 1)
            header = self._record_go_file(path, data)
            return sources_in_go_file(data, header) if header else []
        if not CONSTRAINT_KEYWORD.search(data):
            return []
        if path.endswith(".py"):
            from .python_sources import sources_in_python_file

            return sources_in_python_file(data)
        return [template_source(list(split_lines(data, 0, len(data))))]

    def _record_go_file(self, path: str, data: bytes) -> Header | None:
        """Keep a Go file's summary for the import graph, and return its header.

        Most files neither have a constraint nor need one. To save time, their header is not read, and is None.
        """
        is_relevant = b"go:build" in data or b"+build" in data or may_need_constraint(data)
        header = read_header(data) if is_relevant else None
        self._go_files[path] = GoFileSummary.of(path, data, header)
        return header

    def _find_hidden_packages(self, fixes: list[_FileFix], paths: Sequence[str]) -> dict[str, HiddenPackage]:
        """Return, by folder, the packages that vanish as long as the fixes are not applied."""
        folders = [file_fix.folder for file_fix in fixes if file_fix.is_generated_file]
        if not folders:
            return {}
        checked_whole_project = [self._here / name for name in paths] == [self._root]
        if not checked_whole_project:
            # An importer can be anywhere in the project.
            for path in own_files(project_root(Path(folders[0])), lambda _: None):
                if path.endswith(".go") and path not in self._go_files and os.access(path, os.R_OK):
                    self._record_go_file(path, read_source(path))
        return find_hidden_packages(self._go_files, folders)

    def _apply(self, fixes: list[_FileFix]) -> None:
        for fix in fixes:
            write_atomically(Path(fix.path), fix.after)
            self._add("constraint-fixed", "note", fix.path, fix.line, messages.FIXED(), producer=fix.producer)

    def _report_hidden_code(self, fixes: list[_FileFix], hidden: dict[str, HiddenPackage]) -> None:
        """Add an error for each file that needs a fix, and a note for each package that vanishes."""
        for fix in fixes:
            if not fix.is_generated_file:
                note = messages.TEMPLATE_HIDES_OUTPUT(producer=fix.producer)
            elif fix.folder in hidden:
                note = messages.HIDES_WHOLE_PACKAGE(producer=fix.producer)
            else:
                note = messages.HIDES_DECLARATIONS(producer=fix.producer)
            self._add("constraint-hides-code", "error", fix.path, fix.line, note, producer=fix.producer)
        for folder, package in hidden.items():
            note = _describe_hidden_package(package)
            self._add("package-hidden", "note", folder, None, note, package=package.import_path, chain=package.chain)

    def _report_os_error(self, error: OSError) -> None:
        self._report_unreadable(error.filename, error.strerror or error)

    def _report_unreadable(self, path: str, problem: object, line: int = 1) -> None:
        self._add("unreadable", "error", path, line, messages.UNREADABLE(problem=problem))

    def _add(self, rule: str, severity: Severity, path: str, line: int | None, note: Note, **details: object) -> None:
        """Add a finding to the result."""
        shown = os.path.relpath(path, self._here)
        self._result.findings.append(Finding(rule, severity, shown, line, str(note), details))


def _may_hold_go(path: str) -> bool:
    """Return whether a file's name is that of Go source, of a template, or of Python, whose strings may be one."""
    return path.endswith((".go", ".py", *_TEMPLATES))


def _mentions_constraint(data: bytes) -> bool:
    """Return whether a file holds a constraint keyword. NUL bytes are skipped, so that UTF-16 is searched too."""
    return CONSTRAINT_KEYWORD.search(data.replace(b"\0", b"")) is not None


def _describe_hidden_package(package: HiddenPackage) -> Note:
    if not package.chain:
        return messages.HIDDEN_WITHOUT_IMPORTER(package=package.import_path)
    chain = " -> ".join(package.chain)
    if package.starts_at_input:
        return messages.HIDDEN_FROM_INPUT(package=package.import_path, chain=chain)
    return messages.HIDDEN_FROM_IMPORTER(package=package.import_path, chain=chain)
