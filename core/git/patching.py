"""Diffs as text: writing a commit's, and applying one to a tree."""

import os
from pathlib import Path
from typing import NamedTuple

from .commits import Commit
from .process import Git, GitResult

# The settings by which personal configuration could change a diff's text.
_PINNED = ("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false", "-c", "diff.indentHeuristic=true")
_DIFF = ("diff-tree", "-r", "-p", "-U3", "--binary", "--full-index", "-M", "-l32767", "--ignore-submodules=none")
_APPLY = ("-c", "apply.ignoreWhitespace=no", "apply", "--cached", "--whitespace=nowarn")
_MAX_ERROR_LINES = 4


class ApplyError(Exception):
    """Git cannot read a diff, or the diff does not apply. The message is git's."""


class ApplyOptions(NamedTuple):
    """How a diff is to be read and applied."""

    # How many leading folders to take off each path. By default git takes one, if there is one.
    strip: int | None = None
    reverse: bool = False
    # Whether hunks may have no context. Otherwise git takes such a hunk to be at the end of its file.
    zero_context: bool = False
    # Whether one matching line of context on each side of a hunk is enough, as it is for `patch`.
    fuzzy: bool = False

    def arguments(self) -> list[str]:
        """Return the options of `git apply`."""
        chosen = {
            f"-p{self.strip}": self.strip is not None,
            "--reverse": self.reverse,
            "--unidiff-zero": self.zero_context,
            "-C1": self.fuzzy,
        }
        return [option for option, is_chosen in chosen.items() if is_chosen]


class FileCount(NamedTuple):
    """A file of a diff, and how many lines the diff adds to it and removes from it. A binary file has none."""

    path: str
    lines: int


class Patching:
    """Writes and applies diffs, using a scratch index in place of the user's."""

    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        self._index = {"GIT_INDEX_FILE": str(scratch / "patching-index")}
        # The tree that the scratch index holds, which a run of patches need not read again.
        self._indexed_tree: str | None = None

    def diff(self, old: str, new: str) -> bytes:
        """Return the diff between two trees, with renames and binary files, in a form that `apply` accepts."""
        return self._git.run(*_PINNED, *_DIFF, old, new)

    def count(self, diff: bytes, strip: int | None = None, *, by_old_names: bool = False) -> list[FileCount]:
        """Return the files that git finds in a diff, in order, or raise ApplyError if it finds the diff corrupt."""
        options = (*ApplyOptions(strip).arguments(), *(["--reverse"] if by_old_names else []), "--numstat", "-z")
        records = os.fsdecode(self._run_apply(diff, *options).stdout).split("\0")[:-1]
        # Git reverses the order of the files too.
        rows = (row.split("\t", 2) for row in (reversed(records) if by_old_names else records))
        return [FileCount(path, 0 if added == "-" else int(added) + int(removed)) for added, removed, path in rows]

    def apply(self, diff: bytes, tree: str, options: ApplyOptions | None = None) -> str:
        """Apply a diff to a tree and return the new tree, or raise ApplyError.

        No file is written, and git refuses paths that leave the repository or enter .git.
        """
        if not diff:
            return tree
        if self._indexed_tree != tree:
            self._git.run("read-tree", tree, env=self._index)
            self._indexed_tree = tree
        self._run_apply(diff, *(options or ApplyOptions()).arguments())
        self._indexed_tree = self._git.text("write-tree", env=self._index)
        return self._indexed_tree

    def _run_apply(self, diff: bytes, *options: str) -> GitResult:
        # A binary diff ends in an empty line, which editors trim.
        if diff.rfind(b"\nGIT binary patch\n") > diff.rfind(b"\n@@ "):
            diff += b"\n"
        result = self._git.attempt(*_APPLY, *options, "-", stdin=diff, env=self._index)
        if result.code:
            lines = result.stderr.decode(errors="replace").strip().split("\n")
            raise ApplyError("; ".join(line.removeprefix("error: ") for line in lines[:_MAX_ERROR_LINES]))
        return result

    def range_diff(self, old: Commit, new: Commit, *excluded: str) -> str:
        """Show how the diff of one commit differs from that of another, without the paths that match the globs."""
        ranges = (f"{commit.parents[0]}..{commit.id}" if commit.parents else commit.id for commit in (old, new))
        options = ("--no-color", "--no-notes", "--creation-factor=100000")
        paths = (":(top)", *(f":(top,exclude,glob){glob}" for glob in excluded))
        output = self._git.run("--no-literal-pathspecs", *_PINNED, "range-diff", *options, *ranges, "--", *paths)
        # The indented lines are the comparison. The others name the commits.
        return "\n".join(line[4:] for line in output.decode(errors="replace").split("\n") if line.startswith("    "))
