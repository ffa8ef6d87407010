"""Checking and fixing the constraints of a tree."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.config import project_root, project_settings
from ...core.files import Edit, NotTextError, decode_saved, edited, unified_diff, write_atomically
from ...core.findings import Checked, Finding, Severity
from ...core.sources import chosen_files, own_files, read_source
from . import lines
from .harm import GoFile, Harm, Packages
from .header import Header, read_header
from .judge import judge
from .producers import TAG, Producers, may_need_tag
from .templates import SIGNS, Unit, UnparsedError, go_units, python_units, template

_TEMPLATES = (".tmpl", ".tpl", ".gotmpl", ".gotpl", ".template", ".j2", ".jinja", ".jinja2", ".go.txt", ".go.in")


class _Fixable(NamedTuple):
    path: str
    line: int
    producer: str
    # Whether the file's own constraint is at fault, rather than only templates in it.
    is_output: bool
    before: bytes
    after: bytes


def _is_read(path: str) -> bool:
    return path.endswith((".go", ".py", *_TEMPLATES))


class Checker:
    def __init__(self, here: Path) -> None:
        self._here, self._root = here, project_root(here)
        self._settings = project_settings(self._root).codegen.constraints
        self._producers = Producers(self._settings)
        self._result = Checked()
        self._go_files: dict[str, GoFile] = {}

    def check(self, paths: Sequence[str], *, fix: bool, dry_run: bool) -> Checked:
        files: dict[str, None] = {}
        for name in paths:
            for file in chosen_files(self._here, name, _is_read, self._settings.exclude, self._unlisted):
                if file.excluded:
                    self._add("excluded", "note", file.path, 1, "kfork.toml excludes this file.")
                # What a link points at is checked under its own name, if it is ours to change.
                elif file.asked or not os.path.islink(file.path):  # noqa: PTH114 - pathlib is slow on a large tree
                    files[file.path] = None
        fixable = [found for path in files if (found := self._check_file(path))]
        harms = {} if fix and not dry_run else self._harms(fixable, paths)
        for found in fixable:
            if fix:
                self._fix(found, dry_run)
            if not fix or dry_run:
                self._report(found, harms.get(found.path.rpartition("/")[0]) if found.is_output else None)
        for folder, harm in harms.items():
            if harm.vanishes:
                self._report_package(folder, harm)
        self._result.files = len(files)
        self._result.findings.sort(key=lambda finding: (finding.path, finding.line or 0))
        return self._result

    def _check_file(self, path: str) -> _Fixable | None:
        try:
            stored = read_source(path)
            saved = None if path.endswith(".go") or not _may_matter(stored) else decode_saved(stored, path)
            data = saved.text.encode() if saved else stored
            units = self._units(path, data)
        except OSError as error:
            return self._unreadable(path, error.strerror or str(error), 1)
        except NotTextError as error:
            return self._unreadable(path, error.problem, error.line)
        except UnparsedError as error:
            return self._unreadable(path, str(error), error.line)
        except RecursionError:
            return self._unreadable(path, "it nests too deep", 1)
        edits: list[Edit] = []
        at_fault: list[Unit] = []
        for unit in units:
            verdict = judge(unit, data, self._producers)
            for rule, severity, offset, message in verdict.problems:
                self._add(rule, severity, path, data.count(b"\n", 0, offset) + 1, message)
            edits += verdict.edits
            at_fault += [unit] if verdict.edits else []
        if not edits:
            return None
        line, after = data.count(b"\n", 0, min(edits).start) + 1, edited(data, edits)
        after = saved.encode(after.decode()) if saved else after
        return _Fixable(path, line, min(at_fault[0].producers), at_fault[0].header is not None, stored, after)

    def _units(self, path: str, data: bytes) -> list[Unit]:
        if path.endswith(".go"):
            if b"\0" in data:
                raise UnparsedError("it holds NUL bytes, and Go source is UTF-8", 1)
            header = self._remember(path, data)
            return go_units(data, header) if header else []
        if not SIGNS.search(data):
            return []
        return python_units(data) if path.endswith(".py") else [template(list(lines.split(data, 0, len(data))))]

    def _remember(self, path: str, data: bytes) -> Header | None:
        """Most files can neither have a constraint nor need one, and their header is not read."""
        may_matter = b"go:build" in data or b"+build" in data or may_need_tag(data)
        self._go_files[path] = file = GoFile.of(path, data, read_header(data) if may_matter else None)
        return file.header

    def _harms(self, fixable: list[_Fixable], paths: Sequence[str]) -> dict[str, Harm]:
        outputs = [found.path.rpartition("/")[0] for found in fixable if found.is_output]
        if not outputs:
            return {}
        if [self._here / name for name in paths] != [self._root]:
            # An importer can be anywhere in the project.
            for path in own_files(project_root(Path(outputs[0])), lambda _: None):
                if path.endswith(".go") and path not in self._go_files and os.access(path, os.R_OK):
                    self._remember(path, read_source(path))
        folders: dict[str, list[GoFile]] = {}
        for path, file in self._go_files.items():
            folders.setdefault(path.rpartition("/")[0], []).append(file)
        return Packages(folders, outputs).harm()

    def _fix(self, found: _Fixable, dry_run: bool) -> None:
        shown = os.path.relpath(found.path, self._here)
        self._result.diffs[shown] = unified_diff(shown, found.before, found.after)
        if not dry_run:
            write_atomically(Path(found.path), found.after)
            self._add("constraint-fixed", "note", found.path, found.line, f"Removed `!{TAG}`.", producer=found.producer)

    def _report(self, found: _Fixable, harm: Harm | None) -> None:
        said = f"This template makes {found.producer} hide its output from other generators with `!{TAG}`."
        if harm:
            effect = "all of its package vanishes" if harm.vanishes else "its package silently loses these declarations"
            said = f"`!{TAG}` hides this output of {found.producer} from other generators: {effect}."
        self._add(
            "constraint-hides-code",
            "error",
            found.path,
            found.line,
            f"{said} --fix removes it.",
            producer=found.producer,
        )

    def _report_package(self, folder: str, harm: Harm) -> None:
        reach = "No package that generators can see imports it."
        if harm.chain:
            who = "A generator fails on" if harm.from_input else "A generator would fail on"
            reach = f"{who} {' -> '.join(harm.chain)}."
        said = f"{harm.package} vanishes under the tag. {reach}"
        self._add("package-hidden", "note", folder, None, said, package=harm.package, chain=harm.chain)

    def _unlisted(self, error: OSError) -> None:
        self._unreadable(error.filename, error.strerror or "", 1)

    def _unreadable(self, path: str, problem: str, line: int) -> None:
        said = f"Could not be read: {problem}. Correct it, or exclude it in kfork.toml."
        self._add("unreadable", "error", path, line, said)

    def _add(self, rule: str, severity: Severity, path: str, line: int | None, message: str, **details: object) -> None:
        self._result.findings.append(Finding(rule, severity, os.path.relpath(path, self._here), line, message, details))


def _may_matter(data: bytes) -> bool:
    """NUL bytes may be UTF-16's."""
    return bool(SIGNS.search(data.replace(b"\0", b"")))
