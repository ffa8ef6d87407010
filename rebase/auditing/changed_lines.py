"""Reading a diff as lines that can be counted, and finding the commit of a series that changed each line.

The audit works on signed lines: a line's text after a `+` if it was added, or after a `-` if it was removed.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...core.git import Changes, Hunk, Repository
from ...core.go.derived import is_derived

# Starts the signed line that stands for the content of a file with no lines to compare, such as a binary one.
WHOLE_FILE = b"+content "

_FILE_DELETED = b"-the file"
_NO_HUNK = Hunk(range(0), range(0), (), ())
_ORDINARY_MODE = "100644"
_PUNCTUATION = b" {}()[],;"


class SignedHunk(NamedTuple):
    """One hunk of a file, as signed lines. A change of mode, or to a file with no lines, counts as a hunk too."""

    path: str
    hunk: Hunk
    # Without blank lines and with single spaces, since gofmt changes both.
    lines: list[bytes]

    @staticmethod
    def from_hunk(path: str, hunk: Hunk) -> "SignedHunk":
        """Convert one of git's hunks."""
        removed = [b"-" + normalise_spacing(line) for line in hunk.removed if line.strip()]
        added = [b"+" + normalise_spacing(line) for line in hunk.added if line.strip()]
        return SignedHunk(path, hunk, removed + added)

    @property
    def significant_lines(self) -> list[bytes]:
        """The lines that hold more than punctuation, or all lines if there are none such.

        A diff may put a lone brace in either of two neighbouring hunks, so such a line says nothing about this one.
        """
        return [line for line in self.lines if line[1:].translate(None, _PUNCTUATION)] or self.lines


def normalise_spacing(line: bytes) -> bytes:
    """Strip a line, and replace each run of whitespace in it with one space."""
    return b" ".join(line.split())


def added_lines(lines: Iterable[bytes]) -> list[bytes]:
    """Return the signed lines that are additions."""
    return [line for line in lines if line.startswith(b"+")]


def removed_lines(lines: Iterable[bytes]) -> list[bytes]:
    """Return the signed lines that are removals."""
    return [line for line in lines if line.startswith(b"-")]


def inverse(line: bytes) -> bytes:
    """Return the signed line that undoes this one."""
    sign = b"-" if line.startswith(b"+") else b"+"
    return sign + line[1:]


def signed_hunks(repo: Repository, old: str, new: str, changes: Changes) -> list[SignedHunk]:
    """Return the hunks of `changes` from tree `old` to tree `new`, without those of derived files such as go.sum."""
    found: list[SignedHunk] = []
    changes = {path: change for path, change in changes.items() if not is_derived(path)}
    for path, hunks in repo.diffs.hunks(old, new, changes).items():
        before, after = changes[path]
        found += (SignedHunk.from_hunk(path, hunk) for hunk in hunks)
        if not hunks and after is None:
            found.append(SignedHunk(path, _NO_HUNK, [_FILE_DELETED]))
        if after is None:
            continue
        if not hunks and (before is None or before.id != after.id):
            found.append(SignedHunk(path, _NO_HUNK, [WHOLE_FILE + after.id.encode()]))
        old_mode = before.mode if before else _ORDINARY_MODE
        if after.mode != old_mode:
            found.append(SignedHunk(path, _NO_HUNK, [f"+mode {after.mode}".encode()]))
    return found


class UnmatchedLines:
    """A multiset of signed lines for each file, from which each line can be matched only once."""

    def __init__(self, hunks: Iterable[SignedHunk]) -> None:
        self._by_path: dict[str, Counter[bytes]] = {}
        for hunk in hunks:
            self._by_path.setdefault(hunk.path, Counter()).update(hunk.lines)

    def take(self, path: str, line: bytes) -> bool:
        """Remove one occurrence of a line from a file's set, and return whether there was one."""
        counts = self._by_path.get(path)
        if not counts or counts[line] <= 0:
            return False
        counts[line] -= 1
        return True

    def in_file(self, path: str) -> list[bytes]:
        """Return the distinct lines of a file that have not been taken."""
        counts = self._by_path.get(path, Counter[bytes]())
        return [line for line, count in counts.items() if count > 0]

    def in_any_file(self) -> set[bytes]:
        """Return the lines that have not been taken, whatever their file."""
        return {line for path in self._by_path for line in self.in_file(path)}


class SeriesBlame:
    """An index of which commits of a series add or remove which lines."""

    def __init__(self, repo: Repository, commits: Sequence[str], dropped: Collection[str] = ()) -> None:
        """Index `commits`, which are given oldest first. `dropped` holds those that the rebase does not carry."""
        self._dropped = dropped
        # The significant lines of each commit, with their paths.
        self.lines_of: dict[str, set[tuple[str, bytes]]] = {}
        self._commits_by_line: dict[tuple[str, bytes], list[str]] = {}
        self._last_commit_by_path: dict[str, str] = {}
        repo.diffs.load(commits)
        for commit in map(repo.objects.commit, commits):
            hunks = signed_hunks(repo, repo.objects.parent_tree(commit), commit.tree, repo.diffs.of(commit.id))
            self.lines_of[commit.id] = {(hunk.path, line) for hunk in hunks for line in hunk.significant_lines}
            for hunk in hunks:
                self._last_commit_by_path[hunk.path] = commit.id
            for path_and_line in self.lines_of[commit.id]:
                self._commits_by_line.setdefault(path_and_line, []).append(commit.id)

    def commits_with(self, path: str, line: bytes) -> list[str]:
        """Return the commits that have this signed line in this file, oldest first."""
        return self._commits_by_line.get((path, line), [])

    def group_by_commit(self, path: str, lines: list[bytes]) -> dict[str | None, list[bytes]]:
        """Group the lines of one hunk by the commit that last changed each. None stands for a merge commit.

        A line that several commits have goes to the one that has the most lines of the hunk, if that is among them.
        """
        candidates_by_line = [self.commits_with(path, line) for line in lines]
        # Of commits with equal votes, the first one counted wins, so count the newest first.
        votes = Counter(commit for candidates in candidates_by_line for commit in reversed(candidates))
        main_commit = votes.most_common(1)[0][0] if votes else self._last_commit_by_path.get(path)
        groups: dict[str | None, list[bytes]] = {}
        for line, candidates in zip(lines, candidates_by_line, strict=True):
            # A dropped commit is never blamed for a line that a carried one has too.
            suspects = [commit for commit in candidates if commit not in self._dropped] or candidates
            blamed = suspects[-1] if suspects and main_commit not in suspects else main_commit
            groups.setdefault(blamed, []).append(line)
        return groups
