"""Comparing each copy with its base and with upstream. `check` is a `sync` that writes nothing."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ...core.config import Copy, project_root, project_settings
from ...core.errors import KforkError
from ...core.files import unified_diff, write_atomically
from ...core.findings import Checked, Finding, Severity
from .lock import Base, read_lock, write_lock
from .merging import Outcome, reconcile
from .origins import Origins
from .upstream import Upstream, declares, read_upstream


class Copies:
    """`base` is the revision that copies were made from: those with no entry in the lock, and any that are named."""

    def __init__(self, here: Path, *, write: bool, base: str | None = None, restore: bool = False) -> None:
        self._here, self._root = here, project_root(here)
        self._write, self._first_base, self._restore = write, base, restore
        self._lock = read_lock(self._root)
        self._asked: list[Path] = []
        self._result = Checked()

    def run(self, paths: Sequence[str]) -> Checked:
        declared = project_settings(self._root).codegen.copy
        if not declared and not self._lock:
            raise KforkError("kfork.toml declares no copy", "Add a [[codegen.copy]]; see docs/copies.md.")
        self._asked = [Path(os.path.normpath(self._here / path)) for path in paths]
        saved = dict(self._lock)
        with ExitStack() as stack:
            origins = Origins(self._root, stack)
            # Everything is fetched first, so that a source that can't be reached changes nothing.
            current = {copy: read_upstream(copy, origins.of(copy)) for copy in self._chosen(declared)}
            self._require_places([name for upstream in current.values() for name in upstream.files])
            self._follow_moves(current)
            if self._first_base:
                self._adopt(current, origins, self._first_base)
        try:
            for copy, upstream in current.items():
                self._copy(copy, upstream)
            for name in sorted(self._lock):
                if self._is_asked(name) and not any(declares(copy, name) for copy in declared):
                    self._drop(name)
        finally:
            # The files go first: a kill in between then repeats a merge, rather than losing upstream's change.
            if self._write and self._lock != saved:
                write_lock(self._root, self._lock)
        return self._result

    def _is_asked(self, name: str) -> bool:
        return not self._asked or any(map((self._root / name).is_relative_to, self._asked))

    def _chosen(self, declared: Sequence[Copy]) -> list[Copy]:
        def fits(copy: Copy, asked: Path) -> bool:
            return (self._root / copy.to).is_relative_to(asked) or asked.is_relative_to(self._root / copy.to)

        for asked in self._asked:
            if not any(fits(copy, asked) for copy in declared):
                raise KforkError(f"no copy is declared at {asked}", "Name the `to` of a [[codegen.copy]].")
        return [copy for copy in declared if not self._asked or any(fits(copy, asked) for asked in self._asked)]

    def _require_places(self, names: list[str]) -> None:
        for name in names:
            if names.count(name) > 1:
                raise KforkError(f"two copies are both written to {name}", "Change a `to`, or use `exclude`.")
            if not (self._root / name).resolve().is_relative_to(self._root.resolve()):
                raise KforkError(f"{name} is behind a link that leaves the project", "Remove the link.")
            if (self._root / name).is_dir():
                raise KforkError(f"{name} is a folder", "For one file, `to` must name the file itself.")

    def _follow_moves(self, current: dict[Copy, Upstream]) -> None:
        """A copy that was moved, in the tree and in kfork.toml, keeps its base."""
        wanted = {name: file.source for upstream in current.values() for name, file in upstream.files.items()}
        for name, source in wanted.items():
            if name not in self._lock and (self._root / name).exists():
                gone = (old for old in self._lock if old not in wanted and not (self._root / old).exists())
                if len(fitting := [old for old in gone if self._lock[old].source == source]) == 1:
                    self._lock[name] = self._lock.pop(fitting[0])

    def _adopt(self, current: dict[Copy, Upstream], origins: Origins, revision: str) -> None:
        locked = {name for name in self._lock if not self._asked}
        adopting = [copy for copy, upstream in current.items() if upstream.files.keys() - locked or not upstream.files]
        if not adopting:
            raise KforkError("--base: every copy has a base already", "To replace one, name its path too.")
        for copy in adopting:
            first = read_upstream(copy, origins.of(copy, revision))
            # A copy that is not made yet has no history to adopt.
            if any((self._root / name).exists() for name in first.files):
                for name, file in first.files.items():
                    if name not in locked and self._is_asked(name):
                        self._lock[name] = Base.of(first.revision, *file)

    def _copy(self, copy: Copy, upstream: Upstream) -> None:
        if upstream.unmatched:
            looked_for = ", ".join(f"`{subject}`" for subject in upstream.unmatched)
            said = f"A transform finds no {looked_for} in {copy.source} at {upstream.revision}. Correct kfork.toml."
            self._add("transform-unmatched", "error", copy.to, said)
            return
        for name, file in upstream.files.items():
            if self._is_asked(name):
                self._result.files += 1
                path, new = self._root / name, Base.of(upstream.revision, *file)
                stored = path.read_bytes() if path.exists() else None
                self._take(name, stored, new, reconcile(name, stored, self._lock.get(name), new, restore=self._restore))
        left = [name for name in sorted(self._lock) if declares(copy, name) and name not in upstream.files]
        for name in filter(self._is_asked, left if upstream.files else left or [copy.to]):
            if upstream.files and not (self._root / name).exists():
                self._drop(name)
                continue
            source = self._lock[name].source if copy.is_glob and name in self._lock else copy.source
            what = f"{copy.function} in {source}" if copy.function else f"file {source}"
            advice = "Point kfork.toml at its new place, or leave it out there. A folder is copied as FOLDER/**."
            self._add("source-gone", "error", name, f"There is no {what} at {upstream.revision}. {advice}")

    def _take(self, name: str, stored: bytes | None, new: Base, outcome: Outcome) -> None:
        if outcome.content is not None and outcome.content != stored:
            self._result.diffs[self._shown(name)] = unified_diff(self._shown(name), stored, outcome.content)
            if self._write:
                (self._root / name).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self._root / name, outcome.content)
        # The lock stays as it is while only the revision moves.
        if outcome.content is not None and (name not in self._lock or self._lock[name].data != new.data):
            self._lock[name] = new
        for rule, severity, message, line in outcome.findings(written=self._write):
            self._add(rule, severity, name, message, line, outcome.details)

    def _drop(self, name: str) -> None:
        del self._lock[name]
        said = "Dropped its base from the lock." if self._write else "`sync` drops its base from the lock."
        self._add("copy-undeclared", "note" if self._write else "warning", name, f"It is no longer a copy. {said}")

    def _add(
        self,
        rule: str,
        severity: Severity,
        name: str,
        message: str,
        line: int = 1,
        details: dict[str, object] | None = None,
    ) -> None:
        self._result.findings.append(Finding(rule, severity, self._shown(name), line, message, details or {}))

    def _shown(self, name: str) -> str:
        return os.path.relpath(self._root / name, self._here)
