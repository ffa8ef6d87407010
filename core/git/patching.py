"""Diffs as text: writing a commit's, and applying one to a tree."""

from pathlib import Path

from .commits import Commit
from .process import Git

# All that personal configuration could change in a diff's text.
_STEADY = ("-c", "core.quotePath=true", "-c", "diff.suppressBlankEmpty=false", "-c", "diff.indentHeuristic=true")
_DIFF = ("diff-tree", "-r", "-p", "-U3", "--binary", "--full-index", "-M", "-l32767", "--ignore-submodules=none")
_APPLY = ("-c", "apply.ignoreWhitespace=no", "apply", "--cached", "--whitespace=nowarn", "-")


class ApplyError(Exception):
    """A diff does not apply. The text is git's."""


class Patching:
    def __init__(self, git: Git, scratch: Path) -> None:
        self._git = git
        self._index = {"GIT_INDEX_FILE": str(scratch / "patching-index")}
        self._in_index: str | None = None

    def diff(self, old: str, new: str) -> bytes:
        return self._git.run(*_STEADY, *_DIFF, old, new)

    def applied(self, diff: bytes, tree: str) -> str:
        """No file is written, and git refuses paths that leave the repository or enter .git."""
        if not diff:
            return tree
        if self._in_index != tree:
            self._git.run("read-tree", tree, env=self._index)
            self._in_index = tree
        done = self._git.attempt(*_APPLY, stdin=diff, env=self._index)
        if done.code:
            lines = done.stderr.decode(errors="replace").strip().split("\n")
            raise ApplyError("; ".join(line.removeprefix("error: ") for line in lines[:4]))
        self._in_index = self._git.text("write-tree", env=self._index)
        return self._in_index

    def range_diff(self, old: Commit, new: Commit, *left_out: str) -> str:
        """How the diff of one commit differs from that of another, less the paths that fit the globs."""
        ranges = (f"{commit.parents[0]}..{commit.id}" if commit.parents else commit.id for commit in (old, new))
        options = ("--no-color", "--no-notes", "--creation-factor=100000")
        paths = (":(top)", *(f":(top,exclude,glob){glob}" for glob in left_out))
        output = self._git.run("--no-literal-pathspecs", *_STEADY, "range-diff", *options, *ranges, "--", *paths)
        return "\n".join(line[4:] for line in output.decode(errors="replace").split("\n") if line.startswith("    "))
