"""Diffs as text: writing a commit's, and applying one to a tree."""

from pathlib import Path

from .commits import Commit
from .process import Git

# The settings by which personal configuration could change a diff's text.
_PINNED = ("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false", "-c", "diff.indentHeuristic=true")
_DIFF = ("diff-tree", "-r", "-p", "-U3", "--binary", "--full-index", "-M", "-l32767", "--ignore-submodules=none")
_APPLY = ("-c", "apply.ignoreWhitespace=no", "apply", "--cached", "--whitespace=nowarn", "-")
_MAX_ERROR_LINES = 4


class ApplyError(Exception):
    """A diff does not apply. The message is git's."""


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

    def apply(self, diff: bytes, tree: str) -> str:
        """Apply a diff to a tree and return the new tree, or raise ApplyError.

        No file is written, and git refuses paths that leave the repository or enter .git.
        """
        if not diff:
            return tree
        if self._indexed_tree != tree:
            self._git.run("read-tree", tree, env=self._index)
            self._indexed_tree = tree
        result = self._git.attempt(*_APPLY, stdin=diff, env=self._index)
        if result.code:
            lines = result.stderr.decode(errors="replace").strip().split("\n")
            raise ApplyError("; ".join(line.removeprefix("error: ") for line in lines[:_MAX_ERROR_LINES]))
        self._indexed_tree = self._git.text("write-tree", env=self._index)
        return self._indexed_tree

    def range_diff(self, old: Commit, new: Commit, *excluded: str) -> str:
        """Show how the diff of one commit differs from that of another, without the paths that match the globs."""
        ranges = (f"{commit.parents[0]}..{commit.id}" if commit.parents else commit.id for commit in (old, new))
        options = ("--no-color", "--no-notes", "--creation-factor=100000")
        paths = (":(top)", *(f":(top,exclude,glob){glob}" for glob in excluded))
        output = self._git.run("--no-literal-pathspecs", *_PINNED, "range-diff", *options, *ranges, "--", *paths)
        # The indented lines are the comparison. The others name the commits.
        return "\n".join(line[4:] for line in output.decode(errors="replace").split("\n") if line.startswith("    "))
