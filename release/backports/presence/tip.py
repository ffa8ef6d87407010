"""The last check of a change that seems present. It can only object.

It reads the two trees of the change and that of the tip, for what git's merge of one file does not see: deleted lines
that live on elsewhere or in an adapted copy, new code inside a comment, a change that only an alike block or
file has, a Go module that a `replace` overrides, and a vendored file that a bump holds back.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Set
from functools import cached_property
from posixpath import basename

from ....core.file_kinds import ending
from ....core.git import Change, Changes, Commit, Entry, Hunk, Repository
from ....core.go.derived import MODULE_FILES, SUM_FILES, vendoring_folder
from ....core.go.vendor_originals import VendorOriginals
from ....rebase.internal import (
    LineReader,
    Route,
    deleted_textless_files,
    is_only_in_alike_block,
    passed_over,
    textless_file_on,
    under_other_names,
)
from .adapted_copies import AdaptedCopies, Remains
from .go_modules import keeps_deleted_directive, overridden_modules
from .hand_edits import lost_hand_edits
from .text import TERM, Text
from .verdicts import Verdict

# Lines that both trees have in more places than this, such as `return err`, do not tell one piece of code from another.
_MAX_SHARED = 3

# Lines that follow each other.
_Run = tuple[bytes, ...]


class Tip:
    """The tree of a branch's tip, against which any number of changes are checked."""

    def __init__(self, repo: Repository, diff: Callable[[str, str], list[Hunk]], tip: str) -> None:
        self.repo = repo
        self.commit = tip
        self.tree = repo.objects.commit(tip).tree
        self.originals = VendorOriginals(repo)
        self.reader = LineReader(repo)
        self._diff = diff
        self._texts: dict[str, Text] = {}

    def confirm(self, change: Commit, verdict: Verdict) -> Verdict:
        """Return the verdict, with what the tip says against the files of the change that seem to need nothing."""
        objection = _Check(self, change, {*verdict.unapplied, *verdict.conflicts}).objection()
        return verdict if objection is None else Verdict.of_parts([objection, verdict])

    def text(self, entry: Entry | None) -> Text:
        """Return the lines of a file. Anything else has none."""
        if not (entry and entry.is_file):
            return Text((), ())
        if entry.id not in self._texts:
            self._texts[entry.id] = Text.of(self.repo.objects.read(entry.id))
        return self._texts[entry.id]

    def hunks(self, old: _Run, new: _Run) -> list[Hunk]:
        """Return the hunks between two lists of lines."""
        if old == new:
            return []
        contents = (b"".join(line + b"\n" for line in lines) for lines in (old, new))
        return self._diff(*(self.repo.objects.write("blob", content) for content in contents))


class _Check:
    """One change and the tip. The change's own tree is its result."""

    def __init__(self, tip: Tip, change: Commit, picked: Set[str]) -> None:
        """`picked` are the files to which picking brings the change. Only copies are looked for in them."""
        self._tip = tip
        self._repo = tip.repo
        self._change = change
        self._picked = picked
        # The files in which the tip differs: `old` is the result's, and `new` the tip's.
        self._differing = tip.repo.diffs.between(change.tree, tip.tree)
        self._changes = {
            path: sides
            for path, sides in _changes_across_renames(tip.repo, change).items()
            if path not in picked and self._name_on_tip(path) not in picked
        }
        # Go's own files are judged by what they mean.
        self._hunks = {
            path: tip.hunks(tip.text(old).code, tip.text(new).code)
            for path, (old, new) in self._changes.items()
            if basename(path) not in (*MODULE_FILES, *SUM_FILES)
        }

    def objection(self) -> Verdict | None:
        """Return why the change is not present, or None if the tip has it."""
        for path in (path for path in self._changes if basename(path) == "go.mod"):
            if modules := overridden_modules(self._repo, self._change, path, self._tip.tree, self._name_on_tip(path)):
                return Verdict(lacking=(path,), overridden=modules)
        if commented_out := tuple(filter(self._is_commented_out, self._hunks)):
            return Verdict(lacking=commented_out, commented_out=commented_out)
        moved = tuple(
            sorted(
                {
                    *self._files_with_removed_lines(),
                    *self._renamed_deleted_files(),
                    *self._files_with_deleted_directives(),
                }
            )
        )
        if moved:
            return Verdict(lacking=moved, moved=moved)
        if left := self._left_of_copies():
            return left
        if held_back := self._files_not_held_back():
            return Verdict(lacking=held_back, held_back=held_back)
        elsewhere = (*filter(self._is_in_another_block, self._hunks), *self._files_taken_for_others())
        return Verdict(lacking=elsewhere) if elsewhere else None

    def _files_not_held_back(self) -> tuple[str, ...]:
        """Return the vendored files whose update the change holds back, unless picking gives the change's own file."""
        lost = lost_hand_edits(self._tip.originals, self._change, self._changes, self._differing, self._tip.tree)
        file, picked = self._repo.objects.file, self._picked_tree() if lost else ""
        return tuple(path for path in lost if file(picked, path) != file(self._change.tree, path))

    def _left_of_copies(self) -> Verdict | None:
        """Return where picking leaves some of the branch's copy of a commit that the change takes back."""
        tip = self._tip
        found = AdaptedCopies(self._repo, tip.text, tip.hunks, self._change).remains(tip.commit, self._picked_tree)
        left = [(one.copy.id, path) for one in found for path in (*one.left_in, *self._files_with_moved_copy(one))]
        paths = tuple(sorted({path for _, path in left}))
        copies = tuple(dict.fromkeys(copy for copy, _ in left))
        return Verdict(lacking=paths, copy_left_in=paths, left_copies=copies) if left else None

    def _picked_tree(self) -> str:
        """Return the tip's tree once the change is picked, with the change's side of each conflict."""
        repo, tree = self._repo, self._tip.tree
        if not self._picked:
            return tree
        changes = repo.diffs.between(tree, repo.merges.take_side(repo.merges.pick(self._change, tree), "theirs"))
        return repo.objects.edit_tree(tree, {path: new for path, (_, new) in changes.items() if path in self._picked})

    def _files_with_moved_copy(self, remains: Remains) -> Iterator[str]:
        """Yield the files to which the branch has moved a copy's lines, where git's revert does not follow them."""
        tip, file = self._tip, self._repo.objects.file
        parent = self._repo.objects.parent_tree(remains.copy)
        for path, lines in remains.lines.items():
            own = self._name_on_tip(path)
            for name, (in_result, on_tip) in self._alike(path) if lines else ():
                if name in self._picked or lines.isdisjoint(on_tip.code):
                    continue
                before = tip.text(file(parent, path if name == own else name))
                left = lines & (Counter(on_tip.code) - (Counter(before.code) | Counter(in_result.code))).keys()
                # One line may be there by chance, most of all in another file.
                if left == lines or (name == own and not left.isdisjoint(remains.marked)):
                    yield name

    def _renamed_deleted_files(self) -> Iterator[str]:
        """Yield the tip's names for the files that the change deletes, where those are other names."""
        repo, tip, parents = self._repo, self._tip.commit, self._change.parents
        changes = repo.diffs.of(self._change.id)
        names: dict[str, str | None] = {**(under_other_names(repo, changes, Route(parents[0], tip)) if parents else {})}
        for path in deleted_textless_files(repo, changes, tip):
            names[path] = textless_file_on(repo, path, parents[0], tip)
        for path, name in names.items():
            is_renamed = path in self._changes and name != path
            if name and is_renamed and name not in self._picked and not repo.objects.file(self._change.tree, name):
                yield name

    def _files_with_deleted_directives(self) -> Iterator[str]:
        """Yield the tip's module files that have a directive which the change deletes."""
        objects = self._repo.objects
        for path in (path for path in self._changes if basename(path) in MODULE_FILES):
            old, new = (objects.read(side.id) if side and side.is_file else b"" for side in self._changes[path])
            name = self._name_on_tip(path)
            if keeps_deleted_directive(old, new, objects.read_file(self._tip.tree, name)):
                yield name

    def _is_in_another_block(self, path: str) -> bool:
        """Return whether a file only seems to have the change, because a block that looks like its own has it."""
        return path in self._differing and is_only_in_alike_block(
            self._repo, self._tip.reader, self._change, path, self._tip.tree, self._name_on_tip(path)
        )

    def _files_taken_for_others(self) -> Iterator[str]:
        """Yield the files that only seem to have the change, because git takes a look-alike on the tip for them."""
        repo, tip, parents = self._repo, self._tip, self._change.parents
        edits = {path: one for path, one in self._changes.items() if all(one) and not repo.objects.file(tip.tree, path)}
        if edits and parents:
            route = Route(parents[0], tip.commit)
            yield from (path for path, *_ in passed_over(repo, tip.reader, edits, parents[0], route, tip.tree))

    def _is_commented_out(self, path: str) -> bool:
        """Return whether the tip has code that the change adds to a file as a comment."""
        tip, added = self._tip, [line for hunk in self._hunks[path] for line in hunk.added]
        if not added or path not in self._differing:
            return False
        now = tip.text(self._repo.objects.file(tip.tree, self._name_on_tip(path)))
        return now.comments_out(added, tip.text(self._changes[path].new))

    def _files_with_removed_lines(self) -> set[str]:
        """Return the files that have lines which the change removes, more often than the result has them there."""
        removed: dict[tuple[str, bool], tuple[str, set[_Run]]] = {}
        for path in self._hunks:
            removed.setdefault(_kind(path), (path, set()))[1].update(self._removed_runs(path))
        shared: Counter[_Run] = Counter()
        left: dict[_Run, set[str]] = {}
        for path, runs in removed.values():
            first_lines = {run[0] for run in runs}
            for name, texts in self._alike(path) if runs else ():
                in_result, on_tip = (_count(text, runs, first_lines) for text in texts)
                shared += in_result & on_tip
                for run in on_tip - in_result:
                    left.setdefault(run, set()).add(name)
        common = {run for run, count in shared.items() if count > _MAX_SHARED}
        lines = {run for _, runs in removed.values() for run in runs if len(run) == 1}
        # If common lines are all that the change is about, they are all there is to go by.
        if lines <= common and not any(hunk.added for hunks in self._hunks.values() for hunk in hunks):
            common.clear()
        return {name for run, names in left.items() if run not in common for name in names}

    def _removed_runs(self, path: str) -> set[_Run]:
        """Return the lines that a file has fewer of after the change, alone and with the lines next to them.

        A rewritten line is proven by its new form, so the old form elsewhere is other code that looks alike.
        """
        old, new = map(self._tip.text, self._changes[path])
        runs = {
            old.code[max(at - before, 0) : at + 1 + after]
            for hunk in self._hunks[path]
            if not _rewrites(hunk)
            for at in hunk.old
            for before in (0, 1)
            for after in (0, 1)
        }
        if len(new.comments) < len(old.comments):
            runs.update((_as_comment(line),) for line in old.comments)
        first_lines = {run[0] for run in runs}
        return set(_count(old, runs, first_lines) - _count(new, runs, first_lines))

    def _alike(self, path: str) -> Iterator[tuple[str, tuple[Text, Text]]]:
        """Yield each file to which a file's code may have gone, with its text in the result and on the tip."""
        for name, (in_result, on_tip) in self._differing.items():
            if on_tip and _kind(name) == _kind(path):
                yield name, (self._tip.text(in_result or self._before_renaming.get(name)), self._tip.text(on_tip))

    def _name_on_tip(self, path: str) -> str:
        return path if self._repo.objects.file(self._tip.tree, path) else self._renames.get(path, path)

    @cached_property
    def _renames(self) -> dict[str, str]:
        return self._repo.diffs.renames(self._change.tree, self._tip.tree)

    @cached_property
    def _before_renaming(self) -> dict[str, Entry | None]:
        """The result's version of each file that has another name on the tip, by that name."""
        return {new: self._differing[old].old for old, new in self._renames.items()}


def _changes_across_renames(repo: Repository, change: Commit) -> Changes:
    """Return what a commit changes, with a renamed file as one change under its new name."""
    changes = dict(repo.diffs.of(change.id))
    if any(new is None for _, new in changes.values()):
        for old, new in repo.diffs.renames(repo.objects.parent_tree(change), change.tree).items():
            changes[new] = Change(changes.pop(old).old, changes[new].new)
    return changes


def _kind(path: str) -> tuple[str, bool]:
    """Return what the files have in common between which code moves: their ending, and whether they are vendored."""
    return ending(path), vendoring_folder(path) is not None


def _as_comment(line: bytes) -> bytes:
    """Mark a line of comment, so that no line of code equals it."""
    return b" " + line


def _count(text: Text, runs: set[_Run], first_lines: set[bytes]) -> Counter[_Run]:
    """Count how often a text has each of some runs of up to three lines."""
    code = text.code
    starts = (at for at, line in enumerate(code) if line in first_lines)
    found = [code[at:stop] for at in starts for stop in range(at + 1, min(at + 3, len(code)) + 1)]
    found += ((_as_comment(line),) for line in text.comments)
    return Counter(run for run in found if run in runs)


def _rewrites(hunk: Hunk) -> bool:
    """Return whether each line that a hunk removes gives way to another, and these can be told by a new term."""
    old, new = (Counter(TERM.findall(b" ".join(lines))) for lines in (hunk.removed, hunk.added))
    return len(hunk.added) >= len(hunk.removed) and bool(new - old)
