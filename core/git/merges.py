"""Three-way merges of trees and of texts, all by git's own `merge-tree`."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from .commits import Commit
from .diffs import Changes, Diffs
from .empty_files import follow_deletions
from .merge_tree import Merge, MergeTree, Stages, merge_command, read_merge
from .objects import SCAFFOLD_MESSAGE, Entry, Objects
from .prefetch import Prefetcher
from .process import Git
from .text_merges import Region, TextMerges


class Merges:
    """Merges in a repository's object store. Nothing here touches a ref, the index or a worktree."""

    def __init__(self, git: Git, objects: Objects, diffs: Diffs, scratch: Path) -> None:
        self._git = git
        self._diffs = diffs
        self._objects = objects
        self._scratch = scratch
        self._merge_tree = MergeTree(git, objects)
        self._texts = TextMerges(git, scratch)
        # The arguments of the last `use_attributes`, and its work that is left for the next merge.
        self._attributes_source: object = None
        self._before_merging: Callable[[], None] | None = None
        self._plain = Prefetcher(self._git_in(Path(tempfile.mkdtemp(dir=scratch))))

    def close(self) -> None:
        """End the git processes."""
        self._plain.close()
        self._texts.close()
        self._merge_tree.close()

    def use_attributes(self, base: str, fork: Changes) -> None:
        """Make merges obey the .gitattributes of `base` with the fork's changes, not those that are checked out."""
        changed = {path: change.new for path, change in fork.items() if path.endswith(".gitattributes")}
        if self._attributes_source == (base, changed):
            return
        self._attributes_source = (base, changed)
        # The caller can plan while the tree is listed.
        self._objects.prefetch_paths(base)
        self._before_merging = lambda: self._restart_with_attributes(base, changed)

    def _restart_with_attributes(self, base: str, changed: dict[str, Entry | None]) -> None:
        """Restart `merge-tree` in a worktree of only the attribute files, since git 2.39 reads them from disk alone."""
        self._before_merging = None
        self._merge_tree.close()
        paths = self._objects.paths_ending(base, ".gitattributes")
        files = {path: self._objects.entry(base, path) for path in paths} | changed
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for path, entry in files.items():
            stays_inside = {"", ".."}.isdisjoint(path.split("/"))
            if entry and entry.is_file and stays_inside:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(self._objects.read(entry.id))
        self._merge_tree = MergeTree(self._git_in(folder), self._objects)

    def _git_in(self, folder: Path) -> Git:
        """Return a runner whose worktree is `folder`, and whose index is empty."""
        location = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(self._scratch / "no-index")}
        return self._git.elsewhere(folder, location)

    def plain(self, base: str, ours: str, theirs: str) -> Merge:
        """Merge three trees with no attributes and no merge drivers. A new file never follows a renamed folder."""
        if base in (ours, theirs) or ours == theirs:
            return Merge(theirs if base == ours else ours)
        # A process that has merged large trees holds on to their memory, so only one is left running at a time.
        self._merge_tree.close()
        sides = self._scaffolds(base, ours, theirs)
        return _only_merge(self._plain.run(*self._plain_command, stdin=_request(sides)), sides)

    def prefetch_plain(self, base: str, ours: str, theirs: str, then: Callable[[Merge], None]) -> None:
        """Start the merge that `plain` makes of these trees. Another thread calls `then` with its result."""
        if base not in (ours, theirs) and ours != theirs:
            sides = self._scaffolds(base, ours, theirs)
            self._plain.start(
                *self._plain_command, stdin=_request(sides), then=lambda out: then(_only_merge(out, sides))
            )

    def _scaffolds(self, base: str, ours: str, theirs: str) -> tuple[str, str]:
        """Return a commit for each of two trees, whose merge base has the tree `base`."""
        root = self._objects.scaffold(base)
        return self._objects.scaffold(ours, root), self._objects.scaffold(theirs, root)

    @cached_property
    def _plain_command(self) -> tuple[str, ...]:
        # Nothing turns .git/info/attributes off, so any driver that it may name is made to report a conflict.
        drivers = self._git.text("config", "--name-only", "--get-regexp", r"^merge\..*\.driver$", ok=(0, 1))
        return merge_command([*(f"{driver}=false" for driver in drivers.splitlines()), "merge.directoryRenames=false"])

    def pick(self, commit: Commit, ours: str, base: str | None = None) -> Merge:
        """Apply a commit's change to the tree `ours`. The merge base is the tree `base`, by default its parent's."""
        objects = self._objects
        parent_tree = objects.parent_tree(commit)
        base = base or parent_tree
        if base == ours:
            return Merge(commit.tree)
        if commit.tree in (base, ours):
            return Merge(ours)
        if self._before_merging:
            self._before_merging()
        # Git 2.39 has no --merge-base, so both sides must be commits whose history gives the right one.
        if base == parent_tree and len(commit.parents) == 1:
            # A sibling with the same date lets git find their parent without walking further back.
            sibling = objects.write_commit(replace(commit, tree=ours, message=SCAFFOLD_MESSAGE))
            merge, changes = self._merge_tree.merge(sibling, commit.id), self._diffs.of(commit.id)
        else:
            merge = self._merge_tree.merge(*self._scaffolds(base, ours, commit.tree))
            changes = self._diffs.between(base, commit.tree)
        return follow_deletions(objects, self._merge_tree, merge, changes, base=base, sides=(ours, commit.tree))

    def take_side(self, merge: Merge, side: Literal["ours", "theirs"]) -> str:
        """Return the merge's tree with each conflicting hunk taken from one side.

        This discards changes, so it is for looking ahead and never for a result.
        """
        edits = {path: self._take_side(stages, side) for path, stages in merge.conflicts.items() if any(stages)}
        return self._objects.edit_tree(merge.tree, edits) if edits else merge.tree

    def _take_side(self, stages: Stages, side: Literal["ours", "theirs"]) -> Entry | None:
        """Resolve one file's conflicting hunks in favour of a side, or take that side whole if it has no hunks."""
        chosen = stages.ours if side == "ours" else stages.theirs
        if chosen is None or not all(entry and entry.is_file for entry in stages):
            return chosen
        text = self._texts.take_side(*(self._objects.read(entry.id) for entry in stages if entry), side=side)
        return chosen if text is None else Entry(chosen.mode, self._objects.write("blob", text))

    def resolved(self, merge: Merge, edits: Mapping[str, Entry | None]) -> Merge:
        """Return the merge with these files replaced, or deleted for None, and counted as resolved."""
        if not edits:
            return merge
        conflicts = {path: stages for path, stages in merge.conflicts.items() if path not in edits}
        unresolved = {*conflicts, *Merge("", conflicts).paths}
        remarks = {remark: paths for remark, paths in merge.remark_paths.items() if unresolved.intersection(paths)}
        tree = self._objects.edit_tree(merge.tree, edits)
        return replace(
            merge, tree=tree, conflicts=conflicts, remarks=tuple(remarks), interleaved=(), remark_paths=remarks
        )

    def merge_cleanly(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """Merge three texts, or return None if they conflict."""
        regions = self.regions(base, ours, theirs)
        # Git sees no conflict where two different sets of hunks lead to the same lines.
        if regions is None or any(isinstance(part, Region) and part.ours != part.theirs for part in regions):
            return None
        return self._texts.take_side(base, ours, theirs, side="ours")

    def with_markers(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        """Merge three texts, showing all three sides of each conflict. The result is empty for binary files."""
        return self._texts.with_markers(base, ours, theirs)

    def regions(self, base: bytes, ours: bytes, theirs: bytes) -> list[bytes | Region] | None:
        """Merge three texts into their clean runs of lines and their conflicts, in order. Binary files give None."""
        return self._texts.regions(base, ours, theirs)


def _request(sides: tuple[str, str]) -> bytes:
    return f"{' '.join(sides)}\n".encode()


def _only_merge(output: bytes, sides: tuple[str, str]) -> Merge:
    """Read the output of a `merge-tree` that has made one merge and ended, and so needed no padding."""
    return read_merge(iter(os.fsdecode(output).split("\0")), *sides)
