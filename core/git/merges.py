"""Three-way merges of trees and of files, by git's own `merge-tree` and `merge-file`."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from .batch import BatchProcess
from .commits import Commit
from .diffs import Changes
from .merge_padding import FIRST_FLUSHING_GIT, MergePadding
from .objects import SCAFFOLD_MESSAGE, Entry, Objects
from .process import Git, GitResult

# Git moves a file that clashes with a folder aside, to its name followed by this.
_MOVED_ASIDE = re.compile(r"~[0-9a-f]{40,64}$")
# So long that no file's own content is taken for a conflict marker.
_MARKER_SIZE = 173
_LONG_MARKER = re.compile(rb"^[<|=>]{%d}(?: ours| base| theirs)?\r?\n" % _MARKER_SIZE, re.MULTILINE)


class Region(NamedTuple):
    """The three versions of the lines of one conflict."""

    base: bytes
    ours: bytes
    theirs: bytes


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

    @property
    def own_names(self) -> dict[str, str]:
        """The real path of each conflicted file, by the path that it has in `conflicts`."""
        return {path: _MOVED_ASIDE.sub("", path) for path in self.conflicts}

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """The conflicted paths. A file that clashes with a folder has its own name here, not the one git gives it."""
        return tuple(dict.fromkeys(self.own_names.values()))


class Merges:
    """Merges in a repository's object store. Nothing here touches a ref, the index or a worktree."""

    def __init__(self, git: Git, objects: Objects, scratch: Path) -> None:
        self._git = git
        self._objects = objects
        self._scratch = scratch
        self._merge_tree = _MergeTree(git, objects)
        # The arguments of the last `use_attributes`, and its work that is left for the next merge.
        self._attributes_source: object = None
        self._before_merging: Callable[[], None] | None = None
        self._background = ThreadPoolExecutor(1)

    def close(self) -> None:
        """End the git processes."""
        self._background.shutdown()
        self._merge_tree.close()

    def use_attributes(self, base: str, fork: Changes) -> None:
        """Make merges obey the .gitattributes of `base` with the fork's changes, not those that are checked out."""
        changed = {path: change.new for path, change in fork.items() if path.endswith(".gitattributes")}
        if self._attributes_source == (base, changed):
            return
        self._attributes_source = (base, changed)
        # Listing a large tree takes a while, in which the caller can plan.
        listing = self._background.submit(self._git.run, "ls-tree", "-r", "-z", "--name-only", "--full-tree", base)
        self._before_merging = lambda: self._restart_with_attributes(base, listing.result(), changed)

    def _restart_with_attributes(self, base: str, listing: bytes, changed: dict[str, Entry | None]) -> None:
        """Restart `merge-tree` in a worktree of only the attribute files, since git 2.39 reads them from disk alone."""
        self._before_merging = None
        self._merge_tree.close()
        files = {path: self._objects.entry(base, path) for path in _attribute_files(listing)} | changed
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        for path, entry in files.items():
            stays_inside = {"", ".."}.isdisjoint(path.split("/"))
            if entry and entry.is_file and stays_inside:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(self._objects.read(entry.id))
        self._merge_tree = _MergeTree(self._git_in(folder), self._objects)

    def _git_in(self, folder: Path, **variables: str) -> Git:
        """Return a runner whose worktree is `folder`, and whose index is empty."""
        location = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(self._scratch / "no-index")}
        return self._git.elsewhere(folder, location | variables)

    def plain(self, base: str, ours: str, theirs: str) -> Merge:
        """Merge three trees with no attributes and no merge drivers. A new file never follows a renamed folder."""
        if base in (ours, theirs) or ours == theirs:
            return Merge(theirs if base == ours else ours)
        # A process that has merged large trees holds on to their memory, so only one is left running at a time.
        self._merge_tree.close()
        scaffold = self._objects.scaffold
        root = scaffold(base)
        with closing(self._plain_merge_tree):
            return self._plain_merge_tree.merge(scaffold(ours, root), scaffold(theirs, root))

    @cached_property
    def _plain_merge_tree(self) -> "_MergeTree":
        # Nothing turns .git/info/attributes off, so any driver that it may name is made to report a conflict.
        drivers = self._git.text("config", "--name-only", "--get-regexp", r"^merge\..*\.driver$", ok=(0, 1))
        settings = [f"{driver}=false" for driver in drivers.splitlines()]
        settings += [f"core.attributesFile={os.devnull}", "merge.default=text", "merge.directoryRenames=false"]
        git = self._git_in(Path(tempfile.mkdtemp(dir=self._scratch)), GIT_ATTR_NOSYSTEM="1")
        return _MergeTree(git, self._objects, settings)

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
            return self._merge_tree.merge(sibling, commit.id)
        root = objects.scaffold(base)
        return self._merge_tree.merge(objects.scaffold(ours, root), objects.scaffold(commit.tree, root))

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
        merged = self._merge_file([self._objects.read(entry.id) for entry in stages if entry], f"--{side}")
        # merge-file refuses binary files.
        return chosen if merged.code else Entry(chosen.mode, self._objects.write("blob", merged.stdout))

    def resolved(self, merge: Merge, edits: Mapping[str, Entry | None]) -> Merge:
        """Return the merge with these files replaced, or deleted for None, and counted as resolved."""
        if not edits:
            return merge
        conflicts = {path: stages for path, stages in merge.conflicts.items() if path not in edits}
        unresolved = {*conflicts, *Merge("", conflicts).paths}
        remarks = {remark: paths for remark, paths in merge.remark_paths.items() if unresolved.intersection(paths)}
        tree = self._objects.edit_tree(merge.tree, edits)
        return Merge(tree, conflicts, tuple(remarks), remark_paths=remarks, relocated=merge.relocated)

    def merge_cleanly(self, base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
        """Merge three texts, or return None if they conflict."""
        merged = self._merge_file((base, ours, theirs))
        return None if merged.code else merged.stdout

    def with_markers(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        """Merge three texts, showing all three sides of each conflict. The result is empty for binary files."""
        return self._merge_file((base, ours, theirs), "--diff3", "-L", "HEAD", "-L", "base", "-L", "patch").stdout

    def regions(self, base: bytes, ours: bytes, theirs: bytes) -> list[bytes | Region] | None:
        """Merge three texts into their clean runs of lines and their conflicts, in order. Binary files give None."""
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        merged = self._merge_file((base, ours, theirs), "--diff3", f"--marker-size={_MARKER_SIZE}", *labels)
        if merged.code and not merged.stdout:
            return None
        first, *parts = _LONG_MARKER.split(merged.stdout)
        regions: list[bytes | Region] = [first]
        for at in range(0, len(parts), 4):
            our_text, base_text, their_text, following = parts[at : at + 4]
            regions += [Region(base_text, our_text, their_text), following]
        return regions

    def _merge_file(self, texts: Sequence[bytes], *options: str) -> GitResult:
        """Run `git merge-file` on the texts of the base, our side and their side."""
        files = [self._scratch / name for name in Stages._fields]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text)
        base, ours, theirs = map(str, files)
        return self._git.attempt("-c", "merge.conflictStyle=merge", "merge-file", "-p", *options, ours, base, theirs)


def _attribute_files(listing: bytes) -> list[str]:
    """Find the attribute files among NUL-terminated paths. Searching is much faster than splitting a long listing."""
    ends = (found.end() for found in re.finditer(rb"\.gitattributes(?=\0)", listing))
    return [os.fsdecode(listing[listing.rfind(b"\0", 0, end) + 1 : end]) for end in ends]


class _MergeTree:
    """A `git merge-tree --stdin` process. It stays running, since starting git costs several times a merge's time."""

    def __init__(self, git: Git, objects: Objects, settings: Sequence[str] = ()) -> None:
        options = (word for setting in settings for word in ("-c", setting))
        self._process = BatchProcess(git, *options, "merge-tree", "--stdin", "--messages")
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
        # Whatever a merge driver prints comes ahead of the status, in the same field.
        is_clean = self._read_field().endswith("1")
        tree = self._read_field()
        conflicts = self._read_conflicts()
        interleaved: list[str] = []
        reported: list[str] = []
        remarks: dict[str, list[str]] = {}
        relocated: dict[str, str] = {}
        # An empty field ends the messages. Git 2.39 may put advice about submodules in it.
        while (path_count := self._read_field()).isdigit():
            paths = [self._read_field() for _ in range(int(path_count))]
            kind = self._read_field()
            text = self._read_field()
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

    def _read_conflicts(self) -> dict[str, Stages]:
        """Read the unmerged index entries of a result, which end at an empty field."""
        conflicts: dict[str, Stages] = {}
        while row := self._read_field():
            info, _, path = row.partition("\t")
            mode, blob, stage = info.split(" ")
            side = Stages._fields[int(stage) - 1]
            conflicts[path] = conflicts.get(path, Stages())._replace(**{side: Entry(mode, blob)})
        return conflicts

    def _read_field(self) -> str:
        return os.fsdecode(self._process.read_until(b"\0"))
