"""The differences between two trees, by path and by line."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from . import messages
from .batch import REQUESTS_AT_ONCE, BatchProcess
from .objects import Entry, Objects
from .prefetch import Prefetcher
from .process import Git

_RAW = ("diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")
_PATCH = ("diff-tree", "-r", "-p", "--full-index", "--no-renames")
_MANY_PATHS = 50
_PATHS_PER_COMMAND = 500
# Few, since the difference between two releases has thousands of paths.
_CACHED_COMPARISONS = 8
_CACHED_BLOB_PAIRS = 512
_TEXT = "text"
# diff-tree repeats a line that is no object's id, and no line of a diff is like this one.
_END_OF_DIFF = b"kfork: the end of the diff"
_HUNK_HEADER = re.compile(rb"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class Change(NamedTuple):
    """The entries of one path before and after a change. None is a side that lacks the path."""

    old: Entry | None
    new: Entry | None

    def inverse(self) -> "Change":
        """Return the change that undoes this one."""
        return Change(self.new, self.old)


Changes = dict[str, Change]


class Hunk(NamedTuple):
    """A run of adjacent changed lines, without context. Ranges count from 0, and lines have no line feed."""

    old: range
    new: range
    removed: tuple[bytes, ...]
    added: tuple[bytes, ...]


def ranges_touch(first: range, second: range) -> bool:
    """Return whether two ranges of lines overlap or are adjacent, which is when git's merge sees a conflict."""
    return first.start <= second.stop and second.start <= first.stop


def signed_lines(hunks: Iterable[Hunk]) -> set[bytes]:
    """Return the changed lines, each prefixed with - or + as in a diff."""
    lines: set[bytes] = set()
    for hunk in hunks:
        lines.update(b"-" + line for line in hunk.removed)
        lines.update(b"+" + line for line in hunk.added)
    return lines


class Diffs:
    """Compares trees, commits and blobs. Only `renames` detects renames."""

    def __init__(self, git: Git, objects: Objects) -> None:
        self._git = git
        self._objects = objects
        self._cached_between = lru_cache(_CACHED_COMPARISONS)(self._between)
        self._by_commit: dict[str, Changes] = {}
        self._prefetcher = Prefetcher(git)
        self._text_differ = BatchProcess(git, *_PATCH, "-U0", "--histogram", "--stdin")
        self._tree_differ = BatchProcess(git, *_RAW, "--no-renames", "--stdin", "--root", "--always")
        # Git repeats this line too. Any fixed text could be part of a path.
        self._end_of_paths = f"kfork {os.urandom(16).hex()}"
        self._cached_blob_hunks = lru_cache(_CACHED_BLOB_PAIRS)(self._blob_hunks)

    def close(self) -> None:
        """End the git processes."""
        self._prefetcher.close()
        self._text_differ.close()
        self._tree_differ.close()

    def forget(self) -> None:
        """Forget what commits change, because a shallow clone's history has grown."""
        self._tree_differ.close()
        self._by_commit.clear()

    def prefetch(self, old_tree: str, new_tree: str) -> None:
        """Start the commands that `between` and `hunks` need for two trees. Any thread may call this."""
        self._prefetcher.start(*_RAW, "--no-renames", old_tree, new_tree)
        self._prefetcher.start(*_PATCH, "-U0", old_tree, new_tree)

    def between(self, old: str, new: str) -> Changes:
        """Return the paths that differ between two trees or commits."""
        trees = self._objects.tree_id(old), self._objects.tree_id(new)
        return {} if trees[0] == trees[1] else dict(self._cached_between(*trees))

    def _between(self, old: str, new: str) -> Changes:
        command = (*_RAW, "--no-renames", old, new)
        if self._prefetcher.has_started(*command):
            output = self._prefetcher.run(*command)
        else:
            # The answer starts with the question. Git only skips a tree that it can't read.
            asked, _, output = self._compare([f"{old} {new}"]).partition(b"\n")
            if not asked:
                raise messages.OBJECT_MISSING(name=f"{old} or {new}")
        fields = iter(os.fsdecode(output).split("\0")[:-1])
        # Each change is two records: a header, then the path.
        return {next(fields): _parse_change(header) for header in fields}

    def load(self, commits: Iterable[str]) -> None:
        """Read the changes of many non-merge commits at once, for `of` to return."""
        unread = iter(dict.fromkeys(commit for commit in commits if commit not in self._by_commit))
        while batch := list(islice(unread, REQUESTS_AT_ONCE)):
            fields = iter(os.fsdecode(self._compare(batch)).split("\0")[:-1])
            changes: Changes = {}
            # A commit's id is followed by its changes, each a header that starts with a colon and then a path.
            for field in fields:
                if field.startswith(":"):
                    changes[next(fields)] = _parse_change(field)
                else:
                    changes = self._by_commit[field] = {}

    def _compare(self, requests: Sequence[str]) -> bytes:
        """Return git's raw diffs for some commits or pairs of trees."""
        self._tree_differ.send("\n".join((*requests, self._end_of_paths)).encode())
        return self._tree_differ.read_until(f"{self._end_of_paths}\n".encode())

    def of(self, commit: str) -> Changes:
        """Return what a non-merge commit changes. The result is cached."""
        self.load([commit])
        return self._by_commit[commit]

    def renames(self, old: str, new: str, *, skipped_folder: str | None = None) -> dict[str, str]:
        """Return the new path of each renamed file, by its old path.

        Folders with the name `skipped_folder` are ignored, at any depth.
        """
        paths = ("--", f":(exclude,glob)**/{skipped_folder}/**") if skipped_folder else ()
        fields = self._git.records(
            "--no-literal-pathspecs", *_RAW, "-M", "-l32767", "--diff-filter=R", old, new, *paths
        )
        # Each rename is three records: a header, the old path and the new path.
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def hunks(self, old: str, new: str, changes: Changes) -> dict[str, list[Hunk]]:
        """Return the hunks of the given changes from tree `old` to tree `new`. Binary and mode changes have none."""
        by_blobs: dict[tuple[str, str], list[Hunk]] = {}
        # Git matches every path against every entry of the trees, so for many it is quicker to compare all the files.
        is_most = len(changes) > _MANY_PATHS and 2 * len(changes) > len(self.between(old, new))
        whole = (*_PATCH, "-U0", self._objects.tree_id(old), self._objects.tree_id(new))
        takes_whole = is_most or self._prefetcher.has_started(*whole)
        if takes_whole:
            by_blobs.update(_parse_patch(self._prefetcher.run(*whole)))
        paths = iter(() if takes_whole else changes)
        while batch := list(islice(paths, _PATHS_PER_COMMAND)):
            by_blobs.update(_parse_patch(self._git.run(*_PATCH, "-U0", old, new, "--", *batch)))
        return {
            path: by_blobs.get((change.old.id if change.old else "", change.new.id if change.new else ""), [])
            for path, change in changes.items()
        }

    def blob_hunks(self, old: str, new: str) -> list[Hunk]:
        """Return the hunks between two blobs."""
        return list(self._cached_blob_hunks(old, new))

    def _blob_hunks(self, old: str, new: str) -> list[Hunk]:
        # `git diff` would take a process for each pair. diff-tree stays running, but it compares only trees.
        objects = self._objects
        trees = (objects.edit_tree(objects.empty_tree, {_TEXT: Entry("100644", blob)}) for blob in (old, new))
        self._text_differ.send(" ".join(trees).encode() + b"\n" + _END_OF_DIFF)
        patch = self._text_differ.read_until(b"\n" + _END_OF_DIFF + b"\n")
        return [hunk for _, hunks in _parse_patch(patch) for hunk in hunks]

    def patch_ids(self, commits: Sequence[str]) -> dict[str, str]:
        """Return the stable patch id of each commit. Merges and empty commits have none."""
        patches = self._git.run(*_PATCH, "--stdin", "--root", stdin="".join(f"{c}\n" for c in commits).encode())
        rows = [line.split() for line in self._git.text("patch-id", "--stable", stdin=patches).splitlines()]
        return {commit: patch_id for patch_id, commit in rows}


def _parse_change(header: str) -> Change:
    """Parse the header of one change in git's raw diff format."""
    old_mode, new_mode, old_id, new_id, _ = header[1:].split(" ")
    # A mode of all zeros stands for a side that lacks the path.
    return Change(
        Entry(old_mode, old_id) if int(old_mode) else None, Entry(new_mode, new_id) if int(new_mode) else None
    )


def _parse_patch(patch: bytes) -> Iterator[tuple[tuple[str, str], list[Hunk]]]:
    """Yield each file's hunks from a diff without context, keyed by its blob ids, which need no unquoting."""
    for section in patch.split(b"\ndiff --git "):
        head, *bodies = re.split(rb"\n(?=@@ )", section)
        if blobs := re.search(rb"^index (?:0+|(\w+))\.\.(?:0+|(\w+))(?: |$)", head, re.MULTILINE):
            yield ((blobs[1] or b"").decode(), (blobs[2] or b"").decode()), [_parse_hunk(body) for body in bodies]


def _parse_hunk(body: bytes) -> Hunk:
    header = _HUNK_HEADER.match(body)
    assert header is not None
    lines = body.split(b"\n")[1:]
    return Hunk(
        _line_range(header[1], header[2]),
        _line_range(header[3], header[4]),
        tuple(line[1:] for line in lines if line.startswith(b"-")),
        tuple(line[1:] for line in lines if line.startswith(b"+")),
    )


def _line_range(first: bytes, count: bytes | None) -> range:
    """Convert the first line and the count of a hunk's header to a range that counts from 0."""
    size = 1 if count is None else int(count)
    # An empty range is written as the line before it.
    start = int(first) - 1 if size else int(first)
    return range(start, start + size)
