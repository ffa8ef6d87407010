"""A change as lines that can be counted, and which commit of a series made each."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...core.git import Changes, Hunk, Repository
from ...core.go.derived import is_derived
from ..model import Patch

_NO_HUNK = Hunk(range(0), range(0), (), ())
WHOLE_FILE = b"+content "


class Piece(NamedTuple):
    """One hunk. Where a file has no lines to compare, its content or its mode is one."""

    path: str
    hunk: Hunk
    # Each behind its - or +. Blank lines and spacing do not count, since gofmt changes them.
    lines: list[bytes]

    @staticmethod
    def of(path: str, hunk: Hunk) -> "Piece":
        sides = ((b"-", hunk.removed), (b"+", hunk.added))
        return Piece(
            path, hunk, [sign + b" ".join(line.split()) for sign, lines in sides for line in lines if line.strip()]
        )

    @property
    def telling(self) -> list[bytes]:
        """Less lone braces, which diffs trade between hunks at will, unless it has nothing else."""
        return [line for line in self.lines if line[1:].translate(None, b" {}()[],;")] or self.lines


def pieces_of(repo: Repository, old: str, new: str, changes: Changes) -> list[Piece]:
    """Derived files are left out."""
    pieces: list[Piece] = []
    changes = {path: change for path, change in changes.items() if not is_derived(path)}
    for path, hunks in repo.diffs.hunks(old, new, changes).items():
        before, after = changes[path]
        pieces += (Piece.of(path, hunk) for hunk in hunks)
        if not hunks and (before and before.id) != (after and after.id):
            pieces.append(Piece(path, _NO_HUNK, [WHOLE_FILE + after.id.encode() if after else b"-the file"]))
        if after and after.mode != (before.mode if before else "100644"):
            pieces.append(Piece(path, _NO_HUNK, [f"+mode {after.mode}".encode()]))
    return pieces


class Pool:
    """Changed lines by file, each of which can account for one other."""

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._lines: dict[str, Counter[bytes]] = {}
        for piece in pieces:
            self._lines.setdefault(piece.path, Counter()).update(piece.lines)

    def take(self, path: str, line: bytes) -> bool:
        counts = self._lines.get(path)
        if not counts or counts[line] <= 0:
            return False
        counts[line] -= 1
        return True

    def left(self, path: str) -> list[bytes]:
        return list(+self._lines.get(path, Counter[bytes]()))

    def left_anywhere(self) -> set[bytes]:
        return {line for path in self._lines for line in self.left(path)}


class Authors:
    """Which patches of a series add or remove a line."""

    def __init__(self, repo: Repository, patches: list[Patch]) -> None:
        # By commit, its lines with their paths; and the other way round, oldest first.
        self.lines: dict[str, set[tuple[str, bytes]]] = {}
        self.by_line: dict[tuple[str, bytes], list[Patch]] = {}
        self._last_in_file: dict[str, Patch] = {}
        repo.diffs.load(patch.commit for patch in patches)
        for patch in patches:
            commit = repo.objects.commit(patch.commit)
            pieces = pieces_of(repo, repo.objects.parent_tree(commit), commit.tree, repo.diffs.of(patch.commit))
            self.lines[patch.commit] = {(piece.path, line) for piece in pieces for line in piece.telling}
            self._last_in_file |= dict.fromkeys((piece.path for piece in pieces), patch)
            for place in self.lines[patch.commit]:
                self.by_line.setdefault(place, []).append(patch)

    def split(self, path: str, lines: list[bytes]) -> dict[Patch | None, list[bytes]]:
        """Lines of one hunk by their last author. One that several patches have goes with the most of the hunk."""
        found = [self.by_line.get((path, line), []) for line in lines]
        votes = Counter(patch for patches in found for patch in reversed(patches))
        usual = next((patch for patch, _ in votes.most_common(1)), self._last_in_file.get(path))
        groups: dict[Patch | None, list[bytes]] = {}
        for line, patches in zip(lines, found, strict=True):
            # A drop is never blamed for a line that a carried patch has too.
            carried = [patch for patch in patches if patch.action != "drop"] or patches
            groups.setdefault(usual if usual in carried or not carried else carried[-1], []).append(line)
        return groups
