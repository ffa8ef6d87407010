"""Three-way merges of trees, by git's own merge-tree."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from .commits import Commit
from .diffs import Changes
from .objects import Entry, Objects
from .process import Conversation, Finished, Git

# Each name is 1,000 bytes long and is reported five times, which makes more than 64 KiB.
_PADDING_FILES = 14
# Its last message ends in a line feed, and then the report ends.
_END_OF_PADDING = b"\n\0\0"
_MERGE_TREE = ("merge-tree", "--stdin", "--messages")
_STAND_IN = re.compile(r"~[0-9a-f]{40,64}$")


class Stages(NamedTuple):
    base: Entry | None = None
    ours: Entry | None = None
    theirs: Entry | None = None


@dataclass(frozen=True)
class Merge:
    """`tree` holds conflict markers where there are conflicts."""

    tree: str
    conflicts: dict[str, Stages] = field(default_factory=dict[str, Stages])
    # Git's words on the conflicts that markers do not show.
    remarks: tuple[str, ...] = field(default=(), compare=False)
    # The files that both sides changed, and that were merged line by line.
    interleaved: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """The conflicted paths. A file that clashes with a folder has its own name here, not git's stand-in."""
        return tuple(dict.fromkeys(_STAND_IN.sub("", path) for path in self.conflicts))


class Merges:
    def __init__(self, git: Git, objects: Objects, scratch: Path) -> None:
        self._git = git
        self._objects = objects
        self._scratch = scratch
        # Starting git costs several times as much as a merge.
        self._merger = Conversation(git, *_MERGE_TREE)
        self._padded = False
        self._attributes_of: object = None
        self._lister = ThreadPoolExecutor(1)
        self._before_merging: Callable[[], None] | None = None

    def take_attributes(self, base: str, fork: Changes) -> None:
        """Obey the .gitattributes of `base` with the fork's changes to them, not those of whatever is checked out."""
        changed = {path: change.new for path, change in fork.items() if path.endswith(".gitattributes")}
        if self._attributes_of == (base, changed):
            return
        self._attributes_of = base, changed
        # Listing a large tree takes a while, in which the caller can plan.
        listing = self._lister.submit(self._git.run, "ls-tree", "-r", "-z", "--name-only", "--full-tree", base)
        self._before_merging = lambda: self._obey_attributes(base, b"\0" + listing.result(), changed)

    def _obey_attributes(self, base: str, listing: bytes, changed: dict[str, Entry | None]) -> None:
        self._before_merging = None
        self._merger.close()
        ends = (found.end() for found in re.finditer(rb"\.gitattributes(?=\0)", listing))
        paths = (os.fsdecode(listing[listing.rfind(b"\0", 0, end) + 1 : end]) for end in ends)
        files = {path: self._objects.entry(base, path) for path in paths} | changed
        # Git 2.39 reads attributes from files alone, so it is given a work tree that holds nothing else.
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for path, entry in files.items():
            if entry and entry.is_file and not {"", ".."} & set(path.split("/")):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(self._objects.read(entry.id))
        location = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(self._scratch / "no-index")}
        self._merger = Conversation(self._git.elsewhere(folder, location), *_MERGE_TREE)
        self._padded = False

    def pick(self, commit: Commit, ours: str, base: str | None = None) -> Merge:
        """Apply a commit's change to the tree `ours`. The merge base is its parent's tree, unless given."""
        own_base = self._objects.parent_tree(commit)
        base = base or own_base
        if base == ours:
            return Merge(commit.tree)
        if commit.tree in (base, ours):
            return Merge(ours)
        if self._before_merging:
            self._before_merging()
        if base == own_base and len(commit.parents) == 1:
            sides = f"{self._sibling(commit, ours)} {commit.id}"
        else:
            sides = self._sides(base, ours, commit.tree)
        # Git 2.39 holds its answer in a buffer until more output comes, so a long answer is made to follow it.
        self._merger.say(f"{sides}\n{self._padding}".encode())
        if self._padded:
            self._merger.read_until(_END_OF_PADDING)
        self._padded = True
        return self._answer(sides)

    def close(self) -> None:
        self._lister.shutdown()
        self._merger.close()

    def _sibling(self, commit: Commit, tree: str) -> str:
        """Git 2.39 has no --merge-base, but a commit and its sibling have their parent for one."""
        # With the same date, git finds that parent without walking further back.
        return self._objects.write_commit(replace(commit, tree=tree, message=b"kfork scaffold\n"))

    def _sides(self, base: str, ours: str, theirs: str) -> str:
        """Two commits with a history of their own, in which `base` is the merge base."""
        root = self._objects.scaffold(base)
        return f"{self._objects.scaffold(ours, root)} {self._objects.scaffold(theirs, root)}"

    @cached_property
    def _padding(self) -> str:
        """A cheap merge whose report overflows any stdio buffer: long names, each changed and deleted."""
        objects = self._objects

        def tree(content: bytes) -> str:
            entry = Entry("100644", objects.write("blob", content))
            return objects.edit_tree(objects.empty_tree, {f"{n:01000}": entry for n in range(_PADDING_FILES)})

        return self._sides(tree(b"old"), tree(b"new"), objects.empty_tree)

    def _answer(self, sides: str) -> Merge:
        fields = iter(lambda: os.fsdecode(self._merger.read_until(b"\0")), None)
        # What a merge driver prints comes ahead of the status.
        clean, tree = next(fields).endswith("1"), next(fields)
        conflicts: dict[str, Stages] = {}
        while row := next(fields):
            info, _, path = row.partition("\t")
            mode, blob, stage = info.split(" ")
            side = Stages._fields[int(stage) - 1]
            conflicts[path] = conflicts.get(path, Stages())._replace(**{side: Entry(mode, blob)})
        reported: list[str] = []
        remarks: list[str] = []
        interleaved: list[str] = []
        # Git 2.39 ends with advice about submodules in place of the empty field.
        while (count := next(fields)).isdigit():
            *paths, kind, text = islice(fields, int(count) + 2)
            interleaved += paths if kind == "Auto-merging" else []
            reported += paths if kind.startswith("CONFLICT") else []
            if kind.startswith("CONFLICT") and kind != "CONFLICT (contents)":
                remarks.append(text.strip().removeprefix("warning: "))
        if not clean and not conflicts:
            # Some conflicts, such as a folder that was split in two, leave no unmerged file.
            conflicts = dict.fromkeys(reported or ["."], Stages())
        ours, theirs = sides.split()
        named = (remark.replace(ours, "HEAD").replace(theirs, "the patch") for remark in remarks)
        return Merge(tree, conflicts, tuple(dict.fromkeys(named)), tuple(interleaved))

    def settle(self, merge: Merge, side: Literal["ours", "theirs"]) -> str:
        """The merge's tree with each conflicting hunk taken from one side. For looking ahead, never for a result."""
        edits = {path: self._settle_file(stages, side) for path, stages in merge.conflicts.items() if any(stages)}
        return self._objects.edit_tree(merge.tree, edits) if edits else merge.tree

    def _settle_file(self, stages: Stages, side: Literal["ours", "theirs"]) -> Entry | None:
        chosen = stages.ours if side == "ours" else stages.theirs
        if chosen is None or not all(entry and entry.is_file for entry in stages):
            return chosen
        merged = self._merge_file([self._objects.read(entry.id) for entry in stages if entry], f"--{side}")
        # merge-file refuses binary files.
        return chosen if merged.code else Entry(chosen.mode, self._objects.write("blob", merged.stdout))

    def resolved(self, merge: Merge, edits: Mapping[str, Entry | None]) -> Merge:
        """The merge with these files put in, and no longer in conflict."""
        if not edits:
            return merge
        left = {path: stages for path, stages in merge.conflicts.items() if path not in edits}
        paths = Merge("", left).paths
        remarks = tuple(remark for remark in merge.remarks if any(path in remark for path in paths))
        return Merge(self._objects.edit_tree(merge.tree, edits), left, remarks)

    def merge_cleanly(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """Three texts merged, or None if they conflict."""
        merged = self._merge_file((base, ours, theirs))
        return None if merged.code else merged.stdout

    def with_markers(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        """Three texts merged, with all three sides of each conflict. Empty for binary files."""
        return self._merge_file((base, ours, theirs), "--diff3", "-L", "HEAD", "-L", "base", "-L", "patch").stdout

    def _merge_file(self, texts: Sequence[bytes], *options: str) -> Finished:
        files = [self._scratch / name for name in Stages._fields]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text)
        base, ours, theirs = map(str, files)
        return self._git.attempt("-c", "merge.conflictStyle=merge", "merge-file", "-p", *options, ours, base, theirs)
