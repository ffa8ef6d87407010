"""Three-way merges of trees, by git's own merge-tree."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from .objects import Entry, Objects
from .process import Git, GitError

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

    @property
    def paths(self) -> tuple[str, ...]:
        """The conflicted paths. A file that clashes with a folder has its own name here, not git's stand-in."""
        return tuple(dict.fromkeys(_STAND_IN.sub("", path) for path in self.conflicts))


class Merges:
    def __init__(self, git: Git, objects: Objects, scratch: Path) -> None:
        self._git = git
        self._objects = objects
        self._scratch = scratch

    def merge(self, base: str, ours: str, theirs: str) -> Merge:
        if base == ours:
            return Merge(theirs)
        if theirs in (base, ours):
            return Merge(ours)
        # Git 2.39 has no --merge-base, so the trees get a history of their own in which `base` is the merge base.
        root = self._objects.scaffold(base)
        sides = (self._objects.scaffold(ours, root), self._objects.scaffold(theirs, root))
        finished = self._git.attempt("merge-tree", "--write-tree", "-z", *sides)
        if finished.code not in (0, 1) or not finished.stdout:
            raise GitError("merge-tree", finished.stderr)
        listing, _, messages = os.fsdecode(finished.stdout).partition("\0\0")
        tree, *rows = listing.removesuffix("\0").split("\0")
        conflicts: dict[str, Stages] = {}
        for row in rows:
            info, _, path = row.partition("\t")
            mode, blob, stage = info.split(" ")
            side = Stages._fields[int(stage) - 1]
            conflicts[path] = conflicts.get(path, Stages())._replace(**{side: Entry(mode, blob)})
        if finished.code == 1 and not conflicts:
            # Some conflicts, such as a folder that was split in two, leave no unmerged file.
            conflicts = {path: Stages() for path in _conflicted_paths(messages)}
        return Merge(tree, conflicts)

    def settle(self, merge: Merge, side: Literal["ours", "theirs"]) -> str:
        """The merge's tree with each conflicting hunk taken from one side. For looking ahead, never for a result."""
        edits = {path: self._settle_file(stages, side) for path, stages in merge.conflicts.items() if any(stages)}
        return self._objects.edit_tree(merge.tree, edits) if edits else merge.tree

    def _settle_file(self, stages: Stages, side: Literal["ours", "theirs"]) -> Entry | None:
        chosen = stages.ours if side == "ours" else stages.theirs
        if chosen is None or not all(entry and entry.is_file for entry in stages):
            return chosen
        files = [self._scratch / name for name in Stages._fields]
        for file, entry in zip(files, stages, strict=True):
            assert entry is not None
            file.write_bytes(self._objects.read(entry.id))
        base, ours, theirs = map(str, files)
        merged = self._git.attempt("merge-file", "-p", f"--{side}", ours, base, theirs)
        # merge-file refuses binary files.
        return chosen if merged.code else Entry(chosen.mode, self._objects.write("blob", merged.stdout))


def _conflicted_paths(messages: str) -> list[str]:
    """Each message is a count, that many paths, a type and a text."""
    fields = iter(messages.split("\0"))
    conflicted: list[str] = []
    for count in fields:
        if not count.isdigit():
            break
        paths = [next(fields) for _ in range(int(count))]
        kind, _ = next(fields), next(fields)
        if kind.startswith("CONFLICT"):
            conflicted += paths
    return conflicted or ["."]
