"""Queries about ancestry and logs."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from signal import SIGABRT
from typing import NamedTuple

from .prefetch import Prefetcher
from .process import Git, GitError

_COMMITS = ("rev-list", "--topo-order", "--reverse")
_LOG = ("rev-list", "--no-commit-header", "--format=%x00%H%n%s%n%B")
_ID = re.compile(r"\^?(?:[0-9a-f]{40}|[0-9a-f]{64})")
_CACHED_ANSWERS = 32


class LogEntry(NamedTuple):
    """A commit's id, subject and whole message, decoded for display."""

    id: str
    subject: str
    message: str


class History:
    """Walks a repository's commit graph. Revisions are full commit ids, with a leading ^ to exclude one's history."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._prefetcher = Prefetcher(git)
        self._remembered = lru_cache(_CACHED_ANSWERS)(self._prefetcher.run)

    def close(self) -> None:
        """End the git processes."""
        self._prefetcher.close()

    def forget(self) -> None:
        """Forget all answers, because a shallow clone's history has grown."""
        self._remembered.cache_clear()

    def _ask(self, command: Sequence[str], revisions: Sequence[str], ok: tuple[int, ...] = (0,)) -> bytes:
        """Run a command on revisions. The answer is remembered if they are ids, whose history does not change."""
        run = self._remembered if all(map(_ID.fullmatch, revisions)) else self._prefetcher.run
        return run(*_arguments(command, revisions), ok=ok)

    def commits(self, *revisions: str) -> list[str]:
        """List the commits of the revisions, parents before their children."""
        return self._ask(_COMMITS, revisions).decode().split()

    def first_parents(self, *revisions: str) -> list[str]:
        """List the commits of the first-parent line, oldest first."""
        return self._ask((*_COMMITS, "--first-parent"), revisions).decode().split()

    def count(self, *revisions: str) -> int:
        """Count the commits of the revisions."""
        return int(self._ask(("rev-list", "--count"), revisions))

    def log(self, *revisions: str) -> list[LogEntry]:
        """List the commits of the revisions with their messages, newest first."""
        output = self._ask(_LOG, revisions)
        return [LogEntry(*record.split("\n", 2)) for record in output.decode(errors="replace").split("\0")[1:]]

    def prefetch_log(self, *revisions: str) -> None:
        """Start reading what `log` gives for these revisions, which may name no ref."""
        self._prefetcher.start(*_arguments(_LOG, revisions))

    def merge_bases(self, first: str, second: str) -> list[str]:
        """List the best common ancestors of two commits. Unrelated commits have none."""
        return self._ask(("merge-base", "--all"), (first, second), ok=(0, 1)).decode().split()

    def common_ancestor(self, commits: Iterable[str]) -> str | None:
        """Return the best ancestor that all the commits share, or None if they share none."""
        first, *others = commits
        return (self._git.text("merge-base", "--octopus", first, *others, ok=(0, 1)) or None) if others else first

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        """Return whether `descendant` contains `ancestor`. A commit counts as its own ancestor."""
        return ancestor == descendant or not self._ask(("rev-list", "-1"), (ancestor, f"^{descendant}"))

    def tags(self, *, merged_into: str, containing: str | None = None) -> list[str]:
        """List the tags in the history of `merged_into`, or only those that contain the commit `containing`."""
        contains = [f"--contains={containing}"] if containing else []
        options = ("--format=%(refname:strip=2)", f"--merged={merged_into}", *contains)
        return self._git.text("for-each-ref", *options, "refs/tags").split()

    def commits_changing(self, path: str, *revisions: str) -> list[str]:
        """List the non-merge commits that changed a path, newest first."""
        return self._git.text("rev-list", "--no-merges", "--full-history", *revisions, "--", path).split()

    def commits_changing_any(self, paths: Iterable[str], *revisions: str) -> list[str]:
        """List the non-merge commits that changed any of the paths, parents before their children."""
        # The paths go through stdin, since there may be too many for a command line.
        request = os.fsencode("".join(f"{line}\n" for line in ("--", *paths)))
        options = ("--no-merges", "--full-history", "--topo-order", "--reverse", "--stdin")
        return self._git.text("rev-list", *options, *revisions, stdin=request).split()

    def first_parents_changing(self, paths: Iterable[str], tip: str, max_count: int) -> list[str]:
        """List the commits of the first-parent line of `tip` that changed any of the paths, newest first."""
        return self._git.text("rev-list", "--first-parent", f"--max-count={max_count}", tip, "--", *paths).split()

    def commits_changing_lines(self, path: str, lines: Iterable[range], *revisions: str) -> list[str]:
        """List the non-merge commits that changed these lines of a file, newest first.

        Exactly one of the revisions must be included, and the line numbers refer to it. If git can't follow the lines,
        these are all the commits that changed the file.
        """
        ranges = [f"-L{span.start + 1},{span.stop}:{path}" for span in lines]
        code, output, errors = self._git.attempt(
            "log", "--no-color", "--no-patch", "--format=%x00%H %P", *ranges, *revisions
        )
        if code == -SIGABRT:
            # Git fails an assertion where two ranges come to overlap on their way back.
            return self.commits_changing(path, *revisions)
        if code:
            raise GitError("log", errors)
        rows = [record.split(b"\n")[0].decode().split() for record in output.split(b"\0")[1:]]
        return [commit for commit, *parents in rows if len(parents) < 2]


def _arguments(command: Sequence[str], revisions: Sequence[str]) -> tuple[str, ...]:
    """Return git's arguments. The final `--` keeps a revision from being taken for a path."""
    return (*command, *revisions, "--")
