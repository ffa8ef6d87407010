"""Questions about ancestry and logs. Revisions are full commit ids, with a leading ^ to exclude one."""

from collections.abc import Iterable
from typing import NamedTuple

from .process import Git


class LogEntry(NamedTuple):
    id: str
    subject: str
    message: str


class History:
    def __init__(self, git: Git) -> None:
        self._git = git

    def commits(self, *revisions: str) -> list[str]:
        """Parents before their children."""
        return self._git.text("rev-list", "--topo-order", "--reverse", *revisions, "--").split()

    def first_parents(self, *revisions: str) -> list[str]:
        """Oldest first."""
        return self.commits("--first-parent", *revisions)

    def count(self, *revisions: str) -> int:
        return int(self._git.text("rev-list", "--count", *revisions, "--"))

    def log(self, *revisions: str) -> list[LogEntry]:
        """Newest first."""
        output = self._git.run("rev-list", "--no-commit-header", "--format=%x00%H%n%s%n%B", *revisions, "--")
        return [LogEntry(*record.split("\n", 2)) for record in output.decode(errors="replace").split("\0")[1:]]

    def merge_bases(self, first: str, second: str) -> list[str]:
        return self._git.text("merge-base", "--all", first, second, ok=(0, 1)).split()

    def common_ancestor(self, commits: Iterable[str]) -> str | None:
        return self._git.text("merge-base", "--octopus", *commits, ok=(0, 1)) or None

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return ancestor == descendant or not self._git.run("rev-list", "-1", ancestor, f"^{descendant}", "--")

    def tags(self, *, merged_into: str, containing: str | None = None) -> list[str]:
        contains = [f"--contains={containing}"] if containing else []
        options = ("--format=%(refname:strip=2)", f"--merged={merged_into}", *contains)
        return self._git.text("for-each-ref", *options, "refs/tags").split()

    def changing(self, path: str, *revisions: str) -> list[str]:
        """The non-merge commits that changed a path, newest first."""
        return self._git.text("rev-list", "--no-merges", "--full-history", *revisions, "--", path).split()

    def line_changing(self, paths: Iterable[str], tip: str, most: int) -> list[str]:
        """The commits of the first-parent line at which any of the paths changed, newest first."""
        return self._git.text("rev-list", "--first-parent", f"--max-count={most}", tip, "--", *paths).split()

    def changing_lines(self, path: str, lines: Iterable[range], *revisions: str) -> list[str]:
        """The non-merge commits that changed these lines of the one included revision, newest first."""
        ranges = [f"-L{span.start + 1},{span.stop}:{path}" for span in lines]
        output = self._git.run("log", "--no-color", "--no-patch", "--format=%x00%H %P", *ranges, *revisions)
        rows = [record.split(b"\n")[0].decode().split() for record in output.split(b"\0")[1:]]
        return [commit for commit, *parents in rows if len(parents) < 2]
