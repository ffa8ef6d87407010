"""Gathering a project's copies of module files, declared or not, each compared with its module's releases.

A file's `name` is its path from the project's root, and so is the path of each finding here.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ....core.config import Copy
from ....core.errors import KforkError
from ....core.findings import Finding, Severity
from ....core.go import syntax
from ....core.go.derived import has_generated_marker
from ....core.notes import Note
from ....core.progress import Progress
from ....core.sources import read_source, select_files
from .. import messages
from ..comparing.base import Lineage, trace
from ..comparing.history import History, Requirement, requirement_of
from ..comparing.namesakes import namesakes
from ..lock import UpstreamFile
from ..merging import first_marker_line
from ..origins import nearest_go_mod
from ..upstream import is_destination_of, read_originals, source_of
from .matching import Match, Matcher, paths_overlap
from .precedence import predates
from .requirements import download_all, searched_requirements


class CopiedFile(NamedTuple):
    """One of the project's files, and the upstream file that it is a copy of."""

    name: str
    # With LF at the end of each line.
    content: bytes
    source: str
    history: History
    lineage: Lineage
    # None if kfork.toml has none.
    declaration: Copy | None


class Survey:
    """Looks at the files at the absolute `paths`, or else at all, and at the modules that `accepts` allows."""

    def __init__(self, root: Path, paths: Sequence[str], accepts: Callable[[str], bool], progress: Progress) -> None:
        for path in paths:
            if not Path(path).is_relative_to(root):
                raise messages.PATH_OUTSIDE(path=path)
        self._root = root
        self._paths = paths or [str(root)]
        self._accepts = accepts
        self._progress = progress
        self._histories: dict[Requirement, History] = {}
        # The first go.mod that requires each module, which is where its problems are reported.
        self._places: dict[History, str] = {}
        self._unavailable: dict[History, KforkError] = {}
        self._problems: list[Finding] = []
        self.files_read = 0

    def declared_copies(self, declared: Sequence[Copy], lock: Mapping[str, UpstreamFile]) -> Iterator[CopiedFile]:
        """Yield the files that kfork.toml declares as copies from a module."""
        for copy in declared:
            is_wanted = any(paths_overlap(self._root / copy.to, path) for path in self._paths)
            if not (copy.module and self._accepts(copy.module) and is_wanted):
                continue
            go_mod, requirement = requirement_of(copy, self._root)
            for history in self._available([self._history(requirement, go_mod)]):
                originals = read_originals(copy, history.required.origin, self._root).files
                if not originals:
                    note = messages.NOT_COMPARED(source=copy.source, revision=history.required.origin.revision)
                    self._report("source-gone", "warning", copy.to, note)
                unrelated = namesakes(copy, originals, lock, self._root)
                for name, original in originals.items():
                    path = self._root / name
                    if name in unrelated or not path.is_file() or not any(map(path.is_relative_to, self._paths)):
                        continue
                    self.files_read += 1
                    content = self._read(name)
                    if content is not None and (lineage := trace(content, original.source, copy, history)):
                        yield CopiedFile(name, content, original.source, history, lineage, copy)

    def undeclared_copies(self, declared: Sequence[Copy]) -> list[CopiedFile]:
        """Return the other hand-written Go files that are copies from a module which their go.mod requires."""
        files = self._own_files(declared)
        self.files_read += len(files)
        names_by_go_mod: dict[Path | None, list[str]] = {}
        for name in files:
            names_by_go_mod.setdefault(nearest_go_mod(self._root, name), []).append(name)
        if strays := names_by_go_mod.get(None):
            self._report("copy-not-searched", "warning", strays[0], messages.NO_MODULE(number=len(strays)))
        searched = {go_mod: self._searched(go_mod) for go_mod in names_by_go_mod if go_mod}
        available = self._available([history for histories in searched.values() for history in histories])
        matcher = Matcher(files)
        if available:
            self._progress(str(messages.SEARCHING(files=len(files), modules=len(available))))
        for history in available:
            matcher.search(history)
        found: list[CopiedFile] = []
        for go_mod, histories in searched.items():
            for name, match in matcher.match(
                names_by_go_mod[go_mod], [each for each in histories if each in available]
            ):
                if file := self._confirm(name, files[name], match):
                    found.append(file)
        return found

    def problems(self) -> list[Finding]:
        """Return what could not be read or had so far."""
        findings = list(self._problems)
        unavailable: dict[str, list[History]] = {}
        for history, place in self._places.items():
            findings += history.gaps(place)
            if history in self._unavailable:
                unavailable.setdefault(place, []).append(history)
        for place, histories in unavailable.items():
            causes = {each.requirement.module: " ".join(self._unavailable[each].cause.split()) for each in histories}
            note = messages.MODULES_UNAVAILABLE(modules=list(causes), cause=next(iter(causes.values())))
            findings.append(Finding("copy-not-searched", "error", place, 1, str(note), {"modules": causes}))
        return findings

    def _confirm(self, name: str, content: bytes, match: Match) -> CopiedFile | None:
        """Return the file as a copy if it is close enough to some version of its match, and came after that."""
        lineage = trace(content, match.source, None, match.history)
        if lineage is None or not match.overlap(lineage.closest.fit.upstream).is_copy:
            return None
        if predates(content, lineage.closest.release.origin.read(lineage.closest.source)):
            note = messages.PREDATES(source=match.source, module=match.history.requirement.module)
            self._report("copy-predates-source", "note", name, note)
            return None
        return CopiedFile(name, content, match.source, match.history, lineage, None)

    def _own_files(self, declared: Sequence[Copy]) -> dict[str, bytes]:
        """Return the hand-written Go files that no declaration covers."""

        def unreadable(error: OSError) -> None:
            name = os.path.relpath(error.filename, self._root)
            self._report("copy-not-searched", "error", name, messages.UNREADABLE(reason=error.strerror))

        def is_go(path: str) -> bool:
            return path.endswith(".go")

        selected = (file for path in self._paths for file in select_files(self._root, path, is_go, (), unreadable))
        # A name that is not valid UTF-8 could not be written in kfork.toml, and Go would not compile it.
        names = {file.inside for file in selected if is_go(file.path) and file.inside.isprintable()}
        files: dict[str, bytes] = {}
        for name in sorted(names):
            if "testdata" in name.split("/") or (self._root / name).is_symlink() or self._is_declared(name, declared):
                continue
            if (content := self._read(name)) and not has_generated_marker(name, content):
                files[name] = content
        return files

    def _is_declared(self, name: str, declared: Sequence[Copy]) -> bool:
        """Return whether a copy writes this file. A glob's folder may also hold files that upstream's does not."""
        for copy in declared:
            if is_destination_of(copy, name):
                if not (copy.is_glob and copy.module and self._accepts(copy.module)):
                    return True
                go_mod, requirement = requirement_of(copy, self._root)
                history = self._history(requirement, go_mod)
                if not self._available([history]) or history.required.read(source_of(copy, name)) is not None:
                    return True
        return False

    def _read(self, name: str) -> bytes | None:
        """Return a file's content, or report why it can't be compared."""
        try:
            content = read_source(str(self._root / name)).replace(b"\r\n", b"\n")
        except OSError as error:
            self._report("copy-not-searched", "error", name, messages.UNREADABLE(reason=error.strerror))
            return None
        if first_marker_line(content) and (not name.endswith(".go") or syntax.parse(content).has_error):
            self._report("copy-not-searched", "warning", name, messages.HAS_MARKERS())
            return None
        return content

    def _searched(self, go_mod: Path) -> list[History]:
        try:
            return [self._history(each, go_mod) for each in searched_requirements(go_mod, self._root, self._accepts)]
        except KforkError as error:
            name = os.path.relpath(go_mod, self._root)
            self._report("copy-not-searched", "error", name, messages.NOT_SEARCHED(cause=error.cause))
            return []

    def _history(self, requirement: Requirement, go_mod: Path) -> History:
        if requirement not in self._histories:
            history = self._histories[requirement] = History(requirement, self._progress)
            self._places[history] = os.path.relpath(go_mod, self._root)
        return self._histories[requirement]

    def _available(self, histories: Sequence[History]) -> list[History]:
        """Download modules, and return those that could be had."""
        self._unavailable |= download_all(each for each in dict.fromkeys(histories) if each not in self._unavailable)
        return [history for history in dict.fromkeys(histories) if history not in self._unavailable]

    def _report(self, rule: str, severity: Severity, name: str, note: Note) -> None:
        self._problems.append(Finding(rule, severity, name, 1, str(note)))
