"""Running `git merge-tree`, and reading its result."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .batch import BatchProcess
from .merge_padding import FIRST_FLUSHING_GIT, MergePadding
from .objects import Entry, Objects
from .process import Git

# Git moves a file that clashes with a folder aside, to its name followed by this.
_MOVED_ASIDE = re.compile(r"~[0-9a-f]{40,64}$")
# Compressing takes much of a merge's time and gains little, since it writes mostly trees. `git gc` compresses them.
_SETTINGS = ("merge.conflictStyle=merge", "core.looseCompression=0")


class Stages(NamedTuple):
    """The three versions of a conflicted file, in the order of git's index stages. None is a side that lacks it."""

    base: Entry | None = None
    ours: Entry | None = None
    theirs: Entry | None = None


@dataclass(frozen=True)
class Merge:
    """The result of merging two trees."""

    # Conflicted files hold conflict markers here.
    tree: str
    conflicts: dict[str, Stages] = field(default_factory=dict[str, Stages])
    # Git's messages about the conflicts that markers do not show, such as a deletion or a rename.
    remarks: tuple[str, ...] = field(default=(), compare=False)
    # The files that both sides changed, and that were merged line by line.
    interleaved: tuple[str, ...] = field(default=(), compare=False)
    # The paths that each remark is about.
    remark_paths: dict[str, list[str]] = field(default_factory=dict[str, list[str]], compare=False)
    # The files that one side added to a folder that the other renamed: the path that each had, by its new one.
    relocated: dict[str, str] = field(default_factory=dict[str, str], compare=False)
    # Likewise the empty files that one side deleted from such a folder. Git keeps those, but `tree` is without them.
    deleted_after_move: dict[str, str] = field(default_factory=dict[str, str], compare=False)

    @property
    def own_names(self) -> dict[str, str]:
        """The real path of each conflicted file, by the path that it has in `conflicts`."""
        return {path: _MOVED_ASIDE.sub("", path) for path in self.conflicts}

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """The conflicted paths. A file that clashes with a folder has its own name here, not the one git gives it."""
        return tuple(dict.fromkeys(self.own_names.values()))


class MergeTree:
    """A `git merge-tree --stdin` process. It stays running, since starting git costs several times a merge's time."""

    def __init__(self, git: Git, objects: Objects, settings: Sequence[str] = ()) -> None:
        self._process = BatchProcess(git, *merge_command(settings))
        self._padding = MergePadding(self._process, objects) if git.version < FIRST_FLUSHING_GIT else None

    def close(self) -> None:
        """End the process. The next merge starts another."""
        self._process.close()
        if self._padding:
            self._padding.reset()

    def merge(self, ours: str, theirs: str) -> Merge:
        """Merge two commits."""
        request = f"{ours} {theirs}"
        if self._padding:
            self._padding.send(request)
        else:
            self._process.send(request.encode())
        return read_merge(iter(lambda: os.fsdecode(self._process.read_until(b"\0")), None), ours, theirs)


def merge_command(settings: Sequence[str]) -> tuple[str, ...]:
    """Return git's arguments for merging each pair of commits on its input."""
    options = (word for setting in (*_SETTINGS, *settings) for word in ("-c", setting))
    return (*options, "merge-tree", "--stdin", "--messages")


def read_merge(fields: Iterator[str], ours: str, theirs: str) -> Merge:
    """Read the result of merging two commits, and no field beyond it."""
    # Whatever a merge driver prints comes ahead of the status, in the same field.
    is_clean = next(fields).endswith("1")
    tree = next(fields)
    conflicts = _read_conflicts(fields)
    interleaved: list[str] = []
    reported: list[str] = []
    remarks: dict[str, list[str]] = {}
    relocated: dict[str, str] = {}
    # An empty field ends the messages. Git 2.39 may put advice about submodules in it.
    while (path_count := next(fields)).isdigit():
        paths = [next(fields) for _ in range(int(path_count))]
        kind = next(fields)
        text = next(fields)
        if kind == "Auto-merging":
            interleaved += paths
        elif kind.startswith("CONFLICT"):
            reported += paths
            if kind == "CONFLICT (directory rename suggested)":
                relocated[paths[0]] = paths[1]
            if kind != "CONFLICT (contents)":
                remark = text.strip().removeprefix("warning: ").replace(ours, "HEAD").replace(theirs, "the patch")
                remarks[remark] = paths
    if not is_clean and not conflicts:
        # Some conflicts, such as a folder that was split in two, leave no unmerged file.
        conflicts = dict.fromkeys(reported or ["."], Stages())
    return Merge(tree, conflicts, tuple(remarks), tuple(interleaved), remarks, relocated)


def _read_conflicts(fields: Iterator[str]) -> dict[str, Stages]:
    """Read the unmerged index entries of a result, which end at an empty field."""
    conflicts: dict[str, Stages] = {}
    while row := next(fields):
        info, _, path = row.partition("\t")
        mode, blob, stage = info.split(" ")
        side = Stages._fields[int(stage) - 1]
        conflicts[path] = conflicts.get(path, Stages())._replace(**{side: Entry(mode, blob)})
    return conflicts
