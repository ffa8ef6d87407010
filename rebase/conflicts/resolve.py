"""Trying the rules on each conflicted file of a merge."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from posixpath import basename, dirname
from typing import NamedTuple

from ...core.git import Changes, Commit, Entry, Merge, Repository, Stages
from ...core.go import derived
from ...core.go.mod_merge import UndecidedError, merge_module_file
from ...core.sources import fits_glob
from ...core.text import listing
from ..model import Automatic, Rule

# A line this long is unlikely to be written twice by chance.
_RARE_LENGTH = 20
_BOILERPLATE = (b"//", b"#", b"package ", b"import ", b'"')


class Settled(NamedTuple):
    # With only the conflicts that are left.
    merge: Merge
    automatic: tuple[Automatic, ...] = ()
    notes: tuple[str, ...] = ()


class _Answer(NamedTuple):
    rule: Rule
    entry: Entry | None


class Rules:
    def __init__(self, repo: Repository, outputs: Sequence[str]) -> None:
        """`outputs` are the globs of what the regeneration steps make."""
        self._repo = repo
        self._outputs = outputs

    def settle(self, merge: Merge, ours: str, patch: Commit) -> Settled:
        """`ours` is the tree that the patch was merged into."""
        mended = dict(self._mended_imports(merge, ours, patch))
        merge = self._repo.merges.resolved(merge, mended)
        merge, automatic, notes = self._settle_conflicts(merge, ours, patch) if merge.conflicts else Settled(merge)
        return Settled(merge, (*(Automatic(path, "imports") for path in mended), *automatic), notes)

    def _mended_imports(self, merge: Merge, ours: str, patch: Commit) -> Iterator[tuple[str, Entry]]:
        objects = self._repo.objects
        for path in merge.interleaved:
            if not path.endswith(".go") or path in merge.conflicts or derived.is_derived(path):
                continue
            change = self._repo.diffs.of(patch.id).get(path)
            if not (change and change.old and change.new):
                continue
            base, theirs = objects.read(change.old.id), objects.read(change.new.id)
            if _opening(base) == _opening(theirs) and not _package_uses(theirs) - _package_uses(base):
                continue
            mine = objects.peek(ours, path)
            if _opening(base) == _opening(mine) == _opening(theirs):
                continue
            from ...core.go.import_merge import mend_go_file

            entry = objects.entry(merge.tree, path)
            if entry and (text := mend_go_file(base, mine, theirs, objects.read(entry.id))):
                yield path, Entry(entry.mode, objects.write("blob", text))

    def _settle_conflicts(self, merge: Merge, ours: str, patch: Commit) -> Settled:
        changes = self._repo.diffs.of(patch.id)
        removed = self._removed_folders(patch, changes)
        answers: dict[str, _Answer] = {}
        notes: list[str] = []
        tangled = _tangled(merge, changes)
        # A sum file follows its module file, which sorts before it.
        for path, stages in sorted(merge.conflicts.items()):
            try:
                if any(stages) and all(side is None or side.is_file for side in stages) and path in merge.paths:
                    is_deleted = _deletes(changes, path) or path.startswith(removed)
                    is_deleted = is_deleted and stages.base and stages.ours and not stages.theirs
                    if is_deleted and (home := self._moved_into(path, stages, changes)):
                        notes.append(f"It moves lines of {path}, which upstream changed, into {home}.")
                        continue
                    answer = _Answer("deleted", None) if is_deleted else None
                    answer = answer or self._vendored(path, stages, ours, changes)
                    if answer is None and path not in tangled:
                        answer = self._own(path, stages)
                    answers |= {path: answer} if answer else {}
            except UndecidedError as why:
                notes.append(f"{path} is not merged by directive: {why}.")
        if not answers:
            return Settled(merge, (), tuple(notes))
        edits = {path: answer.entry for path, answer in answers.items()}
        settled = self._repo.merges.resolved(merge, edits)
        unneeded = {
            path: merge.conflicts[path].ours
            for path, answer in answers.items()
            if answer.rule == "go-sum" and self._keeps_module_file(path, ours, settled.tree)
        }
        if removed and (left := set(self._repo.objects.paths(settled.tree, *removed)) - settled.conflicts.keys()):
            notes.append(f"It removes {listing(removed)}, where upstream's new files stay: {listing(sorted(left))}.")
        automatic = tuple(Automatic(path, answer.rule) for path, answer in answers.items())
        return Settled(self._repo.merges.resolved(settled, unneeded), automatic, tuple(notes))

    def _moved_into(self, path: str, stages: Stages, changes: Changes) -> str | None:
        """The file to which a patch adds a deleted file's code, where upstream's change to that may be needed."""
        if derived.is_derived(path) or basename(path) in derived.MODULE_FILES:
            return None
        base, ours = self._telling_lines(stages.base), self._telling_lines(stages.ours)
        reworked = {line for line in base - ours if len(line) >= _RARE_LENGTH}
        for other, (old, new) in changes.items():
            if new and not derived.is_derived(other):
                added = self._telling_lines(new) - self._telling_lines(old)
                if added & reworked or len(added & base) * 2 >= max(len(base), 1):
                    return other
        return None

    def _telling_lines(self, file: Entry | None) -> set[bytes]:
        lines = self._repo.objects.read(file.id).split(b"\n") if file and file.is_file else []
        return {line for line in map(bytes.strip, lines) if len(line) > 3 and not line.startswith(_BOILERPLATE)}

    def _removed_folders(self, patch: Commit, changes: Changes) -> tuple[str, ...]:
        """The highest folders that a patch removes altogether, each with a closing slash."""
        gone = {path for path, change in changes.items() if change.new is None}
        above = {str(folder) for path in gone for folder in PurePosixPath(path).parents[:-1]}
        removed = {folder for folder in above if not self._repo.objects.entry(patch.tree, folder)}
        return tuple(sorted(f"{folder}/" for folder in removed if dirname(folder) not in removed))

    def _keeps_module_file(self, sums: str, ours: str, tree: str) -> bool:
        """Then the patch's sums would only be litter, and would keep a patch alive that has nothing left to do."""
        path = sums.removesuffix(".sum") + (".mod" if basename(sums) == "go.sum" else "")
        entry = self._repo.objects.entry(tree, path)
        return entry is not None and entry == self._repo.objects.entry(ours, path)

    def _vendored(self, path: str, stages: Stages, ours: str, changes: Changes) -> _Answer | None:
        folder = derived.vendoring_folder(path)
        if folder is None or not derived.is_go_vendor(self._repo, ours, folder):
            return None
        if _deletes(changes, path) or derived.is_hand_edit(self._repo, changes, path):
            return None
        return _Answer("vendor", stages.ours)

    def _own(self, path: str, stages: Stages) -> _Answer | None:
        objects, name = self._repo.objects, basename(path)
        if stages.theirs is None or derived.vendoring_folder(path) is not None:
            return None
        base, ours, theirs = (objects.read(side.id) if side else b"" for side in stages)
        if name in derived.SUM_FILES:
            lines = sorted({*ours.splitlines(), *theirs.splitlines()} - {b""})
            return _Answer("go-sum", stages.ours and self._file(stages, b"".join(line + b"\n" for line in lines)))
        if name in derived.MODULE_FILES:
            return stages.ours and _Answer("go-mod", self._file(stages, merge_module_file(base, ours, theirs)))
        sides = (ours if stages.ours else base, theirs)
        if any(fits_glob(path, glob) for glob in self._outputs) or all(derived.says_generated(path, s) for s in sides):
            return _Answer("generated", stages.ours)
        if name.endswith(".go") and all(stages):
            # tree-sitter is loaded only by a rebase that needs it.
            from ...core.go.import_merge import merge_go_file

            merged = merge_go_file(base, ours, theirs, self._repo.merges.merge_cleanly)
            return _Answer("imports", self._file(stages, merged)) if merged else None
        return None

    def _file(self, stages: Stages, content: bytes) -> Entry:
        base, ours, theirs = (side.mode if side else "" for side in stages)
        return Entry(theirs if ours == base else ours, self._repo.objects.write("blob", content))


def _opening(source: bytes) -> bytes:
    """Roughly a Go file's imports. This only spares parsing the files in which nobody touched them."""
    start = source.find(b"\nimport ")
    return source[start : source.find(b"\n)", start)] if start >= 0 else b""


def _package_uses(source: bytes) -> Counter[bytes]:
    """Roughly, and for the same purpose: a patch that adds no use of a package can't lack its import."""
    words = set(re.findall(rb"\w+", _opening(source)))
    return Counter(name for name in re.findall(rb"\b(\w+)\.", source if words else b"") if name in words)


def _deletes(changes: Changes, path: str) -> bool:
    return path in changes and changes[path].new is None


def _tangled(merge: Merge, changes: Changes) -> set[str]:
    """Files that a side moved into a conflict. Their stages do not tell the whole story."""
    return {
        path
        for path, (base, ours, theirs) in merge.conflicts.items()
        if not (ours and theirs) and not (base and (ours or theirs) and path in changes and changes[path].old)
    }
