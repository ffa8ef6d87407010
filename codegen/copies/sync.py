"""Bringing every copy and the lock up to date with upstream. A check is a sync that writes nothing.

A file's `name` is its path from the project's root, which is also its key in the lock.
"""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ...core.config import Copy, Settings, project_root, project_settings
from ...core.files import unified_diff, write_atomically
from ...core.findings import Checked, Finding, Severity
from ...core.notes import Note
from . import messages
from .comparing.doubts import BaseJudge
from .comparing.moves import former_source
from .comparing.namesakes import namesakes
from .lock import UpstreamFile, read_lock, write_lock
from .merging import plan_sync
from .needed import needed_files
from .origins import FolderOrigin, Origin, Origins
from .packages import Packages
from .upstream import UpstreamCopy, adapt, is_destination_of, read_former, read_originals, read_upstream


class CopySync:
    """One run of `copies sync` or, without `write`, of `copies check`.

    `paths` limit the run, and are relative to the absolute folder `here`. `base` is the revision from which copies were
    made: those at `paths`, or else those that the lock lacks. `restore` copies locally deleted files again.
    `settings` are used in place of the project's kfork.toml.
    """

    def __init__(
        self,
        here: Path,
        paths: Sequence[str],
        *,
        write: bool,
        base: str | None = None,
        restore: bool = False,
        settings: Settings | None = None,
    ) -> None:
        self._here = here
        self._root = project_root(here)
        self._paths = [Path(os.path.normpath(here / path)) for path in paths]
        self._write = write
        self._base_revision = base
        self._restore = restore
        self._settings = settings
        self._lock = read_lock(self._root)
        self._packages = Packages(self._root)
        # The project's own files that a glob matches by chance.
        self._namesakes: set[str] = set()
        self._result = Checked()

    def run(self) -> Checked:
        """Sync or check the copies, and return the findings and the diffs."""
        declared = (self._settings or project_settings(self._root)).codegen.copy
        if not declared and not self._lock:
            raise messages.NONE_DECLARED()
        lock_before = dict(self._lock)
        with ExitStack() as stack:
            origins = Origins(self._root, stack)
            # Everything is fetched first, so that nothing changes if an origin can't be reached.
            upstreams = self._read_upstreams(self._select_copies(declared), origins)
            self._sync_copies(upstreams, origins, declared, lock_before)
        return self._result

    def _read_upstreams(self, copies: list[Copy], origins: Origins) -> dict[Copy, UpstreamCopy]:
        """Return upstream's side of each copy, and settle the base of each file."""
        originals = {copy: read_originals(copy, origins.open(copy), self._root) for copy in copies}
        self._require_valid_destinations([name for upstream in originals.values() for name in upstream.files])
        self._follow_moves(originals)
        self._leave_out_namesakes(originals)
        if self._base_revision:
            self._set_bases(originals, origins, self._base_revision)
        for copy, upstream in originals.items():
            for name in filter(self._is_selected, upstream.files):
                self._packages.expect(name, self._lock.get(name), upstream.files[name], copy.transforms)
        return {copy: adapt(copy, originals[copy], origins.open(copy), self._packages) for copy in copies}

    def _sync_copies(
        self,
        upstreams: dict[Copy, UpstreamCopy],
        origins: Origins,
        declared: Sequence[Copy],
        lock_before: dict[str, UpstreamFile],
    ) -> None:
        try:
            for copy, upstream in upstreams.items():
                others = {name for other in upstreams if other != copy for name in (other.to, *upstreams[other].files)}
                self._sync_copy(copy, upstream, origins.open(copy), others - {copy.to})
            for name in sorted(self._lock):
                if self._is_selected(name) and not any(is_destination_of(copy, name) for copy in declared):
                    self._drop_base(name)
        finally:
            # The lock is written after the files. A kill in between then repeats a merge, and loses no upstream change.
            if self._write and self._lock != lock_before:
                write_lock(self._root, self._lock)

    def _is_selected(self, name: str) -> bool:
        """Return whether a file is at or below one of the run's paths, or the run has none."""
        return not self._paths or any((self._root / name).is_relative_to(path) for path in self._paths)

    def _select_copies(self, declared: Sequence[Copy]) -> list[Copy]:
        """Return the copies whose destination holds, or lies below, one of the run's paths. Each path needs one."""

        def overlaps(copy: Copy, path: Path) -> bool:
            destination = self._root / copy.to
            return destination.is_relative_to(path) or path.is_relative_to(destination)

        for path in self._paths:
            if not any(overlaps(copy, path) for copy in declared):
                raise messages.NOT_DECLARED(path=path)
        return [copy for copy in declared if not self._paths or any(overlaps(copy, path) for path in self._paths)]

    def _require_valid_destinations(self, names: list[str]) -> None:
        counts = Counter(names)
        for name in names:
            if counts[name] > 1:
                raise messages.SAME_DESTINATION(path=name)
            if not (self._root / name).resolve().is_relative_to(self._root.resolve()):
                raise messages.OUTSIDE_PROJECT(path=name)
            if (self._root / name).is_dir():
                raise messages.DESTINATION_IS_FOLDER(path=name)

    def _follow_moves(self, upstreams: dict[Copy, UpstreamCopy]) -> None:
        """Move a base to its file's new name, if the file was moved both in the tree and in kfork.toml."""
        sources = {name: file.source for upstream in upstreams.values() for name, file in upstream.files.items()}
        for name, source in sources.items():
            if name in self._lock or not self._exists(name):
                continue
            old_names = [
                old
                for old, base in self._lock.items()
                if base.source == source and old not in sources and not self._exists(old)
            ]
            if len(old_names) == 1:
                self._lock[name] = self._lock.pop(old_names[0])

    def _leave_out_namesakes(self, upstreams: dict[Copy, UpstreamCopy]) -> None:
        """Drop the files that only share a name with one of upstream's, unless the user named them."""
        for copy, upstream in upstreams.items():
            for name in namesakes(copy, upstream.files, self._lock, self._root):
                if self._root / name not in self._paths:
                    self._namesakes.add(name)
                    del upstream.files[name]

    def _read_bases(
        self, copy: Copy, upstream: UpstreamCopy, origins: Origins, revision: str
    ) -> dict[str, UpstreamFile]:
        """Return a copy's files at `revision`, also those that its module has moved since."""
        required, earlier = origins.open(copy), origins.open(copy, revision)
        packages = Packages(self._root)
        bases = read_upstream(copy, earlier, packages).files
        if isinstance(required, FolderOrigin) and isinstance(earlier, FolderOrigin):
            for name in filter(self._exists, upstream.files.keys() - bases.keys()):
                former = former_source(upstream.files[name].source, required, earlier)
                if former and (base := read_former(copy, name, former, earlier, packages)):
                    bases[name] = base
        return {name: base for name, base in bases.items() if name not in self._namesakes}

    def _set_bases(self, upstreams: dict[Copy, UpstreamCopy], origins: Origins, revision: str) -> None:
        """Record upstream's text at `revision` as the base of the files that `--base` applies to."""
        # A base is replaced only if the user named a path.
        kept = set[str]() if self._paths else set(self._lock)
        copies = [copy for copy, upstream in upstreams.items() if not upstream.files or upstream.files.keys() - kept]
        if not copies:
            raise messages.BASE_NOT_NEEDED()
        judge = BaseJudge(self._root, revision)
        for copy in copies:
            bases = self._read_bases(copy, upstreams[copy], origins, revision)
            # A copy that has not been made yet did not come from any revision.
            if any(map(self._exists, bases)):
                chosen = {name: base for name, base in bases.items() if name not in kept and self._is_selected(name)}
                self._lock |= chosen
                for name in filter(self._exists, chosen):
                    self._result.findings += judge.doubts(copy, name, self._shown_path(name), chosen[name])
        self._result.findings += judge.gaps(self._shown_path)

    def _sync_copy(self, copy: Copy, upstream: UpstreamCopy, origin: Origin, others: set[str]) -> None:
        """Sync the files of one copy. `others` are those of other copies, which may lie in the folder of its glob."""
        if upstream.unmatched:
            subjects = [f"`{subject}`" for subject in upstream.unmatched]
            note = messages.TRANSFORM_UNMATCHED(subjects=subjects, source=copy.source, revision=upstream.revision)
            self._add("transform-unmatched", "error", copy.to, note)
            return
        if upstream.files and upstream.unknown:
            note = messages.PART_UNMATCHED(names=upstream.unknown, source=copy.source, revision=upstream.revision)
            self._add("copy-part-unmatched", "warning", copy.to, note)
        for name, file in upstream.files.items():
            if self._is_selected(name):
                self._sync_file(copy, name, file, origin)
        gone = [
            name for name in sorted(self._lock.keys() - upstream.files.keys() - others) if is_destination_of(copy, name)
        ]
        if not upstream.files and not gone:
            # The copy matches nothing and never did, so its destination stands in for its files.
            gone = [copy.to]
        for name in filter(self._is_selected, gone):
            if (upstream.files or (copy.existing and name in self._lock)) and not self._exists(name):
                # One file of a glob is gone on both sides, which settles it.
                self._drop_base(name)
            else:
                self._report_source_gone(copy, name, upstream.revision)

    def _sync_file(self, copy: Copy, name: str, new: UpstreamFile, origin: Origin) -> None:
        path = self._root / name
        shown = self._shown_path(name)
        stored = path.read_bytes() if path.exists() else None
        base = self._lock.get(name)
        plan = plan_sync(name, stored, base, new, restore=self._restore)
        if copy.is_glob and plan.rule == "copy-unlocked" and plan.content is None:
            plan = replace(plan, state=messages.NEEDS_BASE_OR_EXCLUDE(state=plan.state))
        self._result.files += 1
        if plan.content is not None:
            if plan.content != stored:
                self._result.diffs[shown] = unified_diff(shown, stored, plan.content)
                if self._write:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(path, plan.content)
            # A new revision with the same text leaves the lock as it is.
            if base is None or base.data != new.data:
                self._lock[name] = new
        if finding := plan.finding(shown, applied=self._write):
            self._result.findings.append(finding)
        if name.endswith(".go") and (content := plan.content or stored):
            self._result.findings += needed_files(name, shown, content, new, origin, self._packages)

    def _report_source_gone(self, copy: Copy, name: str, revision: str) -> None:
        source = self._lock[name].source if copy.is_glob and name in self._lock else copy.source
        if copy.function:
            note = messages.FUNCTION_GONE(function=copy.function, source=source, revision=revision)
        elif copy.only:
            note = messages.FUNCTION_GONE(function=" or ".join(copy.only), source=source, revision=revision)
        elif copy.existing and name not in self._lock:
            note = messages.NONE_EXISTING(source=source, revision=revision)
        else:
            note = messages.FILE_GONE(source=source, revision=revision)
        self._add("source-gone", "error", name, note)

    def _drop_base(self, name: str) -> None:
        del self._lock[name]
        if self._write:
            self._add("copy-undeclared", "note", name, messages.BASE_DROPPED())
        else:
            self._add("copy-undeclared", "warning", name, messages.UNDECLARED())

    def _add(self, rule: str, severity: Severity, name: str, note: Note) -> None:
        """Add a finding about a whole file to the result."""
        self._result.findings.append(Finding(rule, severity, self._shown_path(name), 1, str(note)))

    def _exists(self, name: str) -> bool:
        return (self._root / name).exists()

    def _shown_path(self, name: str) -> str:
        return os.path.relpath(self._root / name, self._here)
