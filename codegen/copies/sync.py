"""Comparing each copy with its base and with upstream. `check` is a `sync` that writes nothing."""

import difflib
import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ...core.config import project_root, project_settings
from ...core.errors import KforkError
from ...core.files import unified_diff, write_atomically
from ...core.findings import Checked, Finding, Severity
from ...core.git.process import Git, GitError
from ...core.settings import Copy
from .lock import FILE_NAME, Base, read_lock, write_lock
from .origins import Origins
from .upstream import Upstream, declares, read_upstream

_MARKERS = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)


class Copies:
    """`base` is the revision that copies with no entry in the lock were made from."""

    def __init__(self, here: Path, *, write: bool, base: str | None = None, restore: bool = False) -> None:
        self._here, self._root = here, project_root(here)
        self._write, self._first_base, self._restore = write, base, restore
        self._lock = read_lock(self._root)
        self._result = Checked()

    def run(self, paths: Sequence[str]) -> Checked:
        declared = project_settings(self._root).codegen.copy
        if not declared and not self._lock:
            raise KforkError("kfork.toml declares no copy", "Add a [[codegen.copy]]; see docs/copies.md.")
        with ExitStack() as stack:
            origins = Origins(self._root, stack)
            # Everything is fetched first, so that a source that can't be reached changes nothing.
            current = [(copy, read_upstream(copy, origins.of(copy))) for copy in self._chosen(declared, paths)]
            first = {
                copy: read_upstream(copy, origins.of(copy, self._first_base))
                for copy, upstream in current
                if self._first_base and upstream.files.keys() - self._lock.keys()
            }
        names = [name for _, upstream in current for name in upstream.files]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise KforkError(f"two copies are both written to {repeated[0]}", "Change a `to`, or use `exclude`.")
        for name in names:
            if not (self._root / name).resolve().is_relative_to(self._root.resolve()):
                raise KforkError(f"{name} is behind a link that leaves the project", "Remove the link.")
        for copy, upstream in current:
            self._copy(copy, upstream, first.get(copy))
        for name in sorted(self._lock.keys() - set(names)):
            self._leftover(name, current, declared)
        return self._result

    def _chosen(self, declared: Sequence[Copy], paths: Sequence[str]) -> list[Copy]:
        chosen: dict[Copy, None] = {} if paths else dict.fromkeys(declared)
        for path in paths:
            asked = Path(os.path.normpath(self._here / path))
            places = ((copy, self._root / copy.to) for copy in declared)
            fitting = [copy for copy, place in places if place.is_relative_to(asked) or asked.is_relative_to(place)]
            if not fitting:
                raise KforkError(f"no copy is declared at {path}", "Name the `to` of a [[codegen.copy]].")
            chosen |= dict.fromkeys(fitting)
        return list(chosen)

    def _copy(self, copy: Copy, upstream: Upstream, first: Upstream | None) -> None:
        if upstream.unmatched:
            looked_for = ", ".join(f"`{subject}`" for subject in upstream.unmatched)
            said = f"A transform finds no {looked_for} in {copy.source} at {upstream.revision}. Correct kfork.toml."
            return self._add("transform-unmatched", "error", copy.to, said)
        if not upstream.files and not any(declares(copy, name) for name in self._lock):
            return self._gone(copy.to, copy, copy.source, upstream)
        for name, pristine in upstream.files.items():
            self._result.files += 1
            old = first.files.get(name) if first else None
            base = self._lock.get(name) or (first and old and Base.of(first.revision, *old))
            self._file(name, base or None, Base.of(upstream.revision, *pristine))
        return None

    def _file(self, name: str, base: Base | None, new: Base) -> None:
        path = self._root / name
        if not path.exists():
            if name in self._lock and not self._restore:
                said = "It was deleted here. Leave it out in kfork.toml, or bring it back with `sync --restore`."
                return self._add("copy-deleted", "error", name, said)
            self._store(name, new, None, new.data)
            return self._done(name, "copy-missing", f"It is new at {new.revision}.", "Copied it.")
        stored = path.read_bytes()
        # A checkout may have changed the line ends.
        crlf = b"\r\n" not in new.data and stored.count(b"\r\n") == stored.count(b"\n") > 0
        ours = stored.replace(b"\r\n", b"\n") if crlf else stored
        if (marker := _MARKERS.search(ours)) and not _MARKERS.search(new.data):
            line = ours.count(b"\n", 0, marker.start()) + 1
            return self._add("copy-conflict", "error", name, "It still has conflict markers. Resolve them.", line)
        if base is None and ours != new.data:
            said = (
                "With no base, edits can't be told from drift. Run `sync --base` with the revision that it came from."
            )
            return self._add("copy-unlocked", "error", name, said)
        base = base or new
        edits = _size(base.data, ours) if ours != base.data else None
        if base.data == new.data:
            is_locked = name in self._lock
            self._store(name, new, stored, stored)
            if not is_locked:
                self._done(name, "copy-unlocked", f"{FILE_NAME} lacks it.", "Recorded its base.")
            return (
                self._add("copy-edited", "note", name, f"It is in step, with local edits ({edits}).") if edits else None
            )
        merged, conflicts = _merge(name, ours, base, new)
        self._store(name, new, stored, merged.replace(b"\n", b"\r\n") if crlf else merged)
        said = f"Upstream changed it ({_size(base.data, new.data)}) between {base.revision} and {new.revision}. "
        said += f"It has local edits ({edits})" if edits else "It has no local edits"
        said += f", with {conflicts} conflict{'s' * (conflicts > 1)}." if conflicts else "."
        details: dict[str, object] = {"edited": bool(edits), "conflicts": conflicts}
        if conflicts and self._write:
            line = merged.count(b"\n", 0, merged.find(b"<<<<<<< ")) + 1
            return self._add("copy-conflict", "error", name, f"{said} Resolve the markers.", line, details)
        return self._done(name, "copy-drifted", said, "Merged. Review what it now does.", details)

    def _store(self, name: str, new: Base, before: bytes | None, after: bytes) -> None:
        """The file goes first: a kill in between then repeats a merge, rather than losing upstream's change."""
        if after != before:
            self._result.diffs[self._shown(name)] = unified_diff(self._shown(name), before, after)
        if self._write and after != before:
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._root / name, after)
        if self._write and self._lock.get(name) != new:
            self._lock[name] = new
            write_lock(self._root, self._lock)

    def _leftover(self, name: str, current: list[tuple[Copy, Upstream]], declared: Sequence[Copy]) -> None:
        source = self._lock[name].source
        owner = next((copy for copy in declared if declares(copy, name)), None)
        upstream = dict(current).get(owner) if owner else None
        if owner and (upstream is None or upstream.unmatched):
            return
        if owner and upstream and ((self._root / name).exists() or not upstream.files):
            self._gone(name, owner, source if owner.is_glob else owner.source, upstream)
            return
        if self._write:
            del self._lock[name]
            write_lock(self._root, self._lock)
        said = "Dropped its base from the lock." if self._write else "`sync` drops its base from the lock."
        self._add("copy-undeclared", "note" if self._write else "warning", name, f"It is no longer a copy. {said}")

    def _gone(self, name: str, copy: Copy, source: str, upstream: Upstream) -> None:
        what = f"{copy.function} in {source}" if copy.function else source
        said = f"There is no {what} at {upstream.revision}. Point kfork.toml at its new place, or leave it out there."
        self._add("source-gone", "error", name, said)

    def _done(self, name: str, rule: str, said: str, did: str, details: dict[str, object] | None = None) -> None:
        if self._write:
            self._add("copy-synced", "note", name, f"{said} {did}", details=details)
        else:
            self._add(rule, "error", name, f"{said} Run `kfork codegen copies sync`.", details=details)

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


def _size(old: bytes, new: bytes) -> str:
    changes = difflib.SequenceMatcher(None, old.split(b"\n"), new.split(b"\n")).get_opcodes()
    spans = [(j2 - j1, i2 - i1) for kind, i1, i2, j1, j2 in changes if kind != "equal"]
    return f"+{sum(added for added, _ in spans)} -{sum(removed for _, removed in spans)}"


def _merge(name: str, ours: bytes, base: Base, new: Base) -> tuple[bytes, int]:
    """The merged text, and how many conflicts it has."""
    if ours in (base.data, new.data):
        return new.data, 0
    with tempfile.TemporaryDirectory() as folder:
        sides = {"ours": ours, "base": base.data, "theirs": new.data}
        for side, data in sides.items():
            Path(folder, side).write_bytes(data)
        labels = (word for label in (name, base.revision, new.revision) for word in ("-L", label))
        merged = Git(Path(folder)).attempt("merge-file", "--stdout", *labels, *sides)
    if not 0 <= merged.code < 128:
        raise GitError(f"merge-file of {name}", merged.stderr)
    return merged.stdout, merged.code
