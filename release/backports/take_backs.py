"""Finding the lines of a branch that some picks change although their net change does not, and who brought them.

That happens where one pick takes back what an earlier one tried, and the branch has the same lines. Only git's replays
say which lines those are. The branch's history then says where each came from.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cache, reduce
from typing import NamedTuple

from ...core.git import Commit, Entry, Hunk, Repository

# Beyond this many commits to a file, a line's origin counts as unknown.
_MAX_VERSIONS = 200
_PLAIN_MODE = "100644"


class TakenBack(NamedTuple):
    """One line that the picks remove from the branch, or bring back to it."""

    # The names that its file has before, among and after the picks, and on the branch.
    names: tuple[str, ...]
    # The branch's change, behind a + or a - as in a diff. The picks do the opposite.
    line: bytes
    # The picks that make the same change. Without any, the line is only in their way, and git sees a conflict.
    writers: tuple[Commit, ...]
    # The branch's commit that made the change, after the merges that brought that commit. Empty if none did.
    origins: tuple[str, ...]


def opposite(line: bytes) -> bytes:
    """Return a signed line with the other sign."""
    return (b"+" if line.startswith(b"-") else b"-") + line[1:]


def is_telling(line: bytes) -> bool:
    """Return whether a line has more than spacing and punctuation, so that it can be followed through a history."""
    return any(character.isalnum() for character in line.decode(errors="replace"))


class Branch:
    """A branch on which picks are tried, each winning its conflicts. No pick or comparison is made twice."""

    def __init__(self, repo: Repository, tip: str) -> None:
        self._repo = repo
        self._tip = tip
        self._tree = repo.objects.tree_id(tip)
        self._pick = cache(self._picked)
        self._diff = repo.diffs.blob_hunks
        self._renames = cache(repo.diffs.renames)
        self._changes = cache(repo.diffs.between)

    def after(self, picks: Sequence[Commit]) -> str:
        """Return the branch's tree after some picks."""
        return reduce(lambda tree, pick: self._pick(tree, pick)[0], picks, self._tree)

    def paths(self, commit: Commit) -> Set[str]:
        """Return the paths that a commit changes."""
        return self._changes(self._repo.objects.parent_tree(commit), commit.tree).keys()

    def changed_lines(self, commit: Commit, names: Sequence[str]) -> Counter[bytes]:
        """Return the signed lines by which a commit changes a file that has any of these names."""
        return _signed(self.hunks(self._repo.objects.parent_tree(commit), commit.tree, names))

    def hunks(self, before: str, after: str, names: Sequence[str]) -> list[Hunk]:
        """Return the hunks of a file between two trees. The last has a line for its mode, and one if it is not text."""
        old, new = self.entry(before, names), self.entry(after, names)
        (old_text, old_facts), (new_text, new_facts) = self._parts(old), self._parts(new)
        facts = Hunk(range(0), range(0), tuple(sorted(old_facts - new_facts)), tuple(sorted(new_facts - old_facts)))
        return [*(self._diff(old_text, new_text) if old_text != new_text else ()), facts]

    def files(self, picks: Sequence[Commit]) -> dict[tuple[str, ...], tuple[int, ...]]:
        """Return the names of each file that several picks change, with the places of those picks.

        Only in such a file can one take back what another did.
        """
        objects = self._repo.objects
        names = {path: {path} for pick in picks for path in self.paths(pick)}

        def join(moves: Iterable[tuple[str, str]]) -> None:
            for old, new in moves:
                if old in names:
                    joined = names[old] | names.get(new, {new})
                    names.update(dict.fromkeys(joined, joined))

        def reworked() -> dict[tuple[str, ...], tuple[int, ...]]:
            places: dict[tuple[str, ...], list[int]] = {}
            for at, pick in enumerate(picks):
                for file in {tuple(sorted(names[path])) for path in self.paths(pick)}:
                    places.setdefault(file, []).append(at)
            return {file: tuple(places[file]) for file in sorted(places) if len(places[file]) > 1}

        for pick in picks:
            parent = objects.parent_tree(pick)
            if any(new is None for _, new in self._changes(parent, pick.tree).values()):
                join(self._renames(parent, pick.tree).items())
        for file, places in reworked().items():
            start = objects.parent_tree(picks[places[0]])
            if self.entry(start, file) and not self.entry(self._tree, file):
                moves = self._renames(start, self._tree)
                join((name, moves[name]) for name in file if name in moves)
        return reworked()

    def taken_back(
        self,
        earlier: Sequence[Commit],
        picks: Sequence[Commit],
        net: Commit,
        files: Sequence[tuple[str, ...]],
        guessed: Set[str] = frozenset(),
    ) -> Iterator[TakenBack]:
        """Yield the lines of some files that the picks change beyond their `net` change, after the `earlier` picks.

        In the paths `guessed`, the net change is not exact.
        """
        if not files:
            return
        start, one_by_one = self.after(earlier), self.after([*earlier, *picks])
        as_one, conflicts = self._pick(start, net)
        for names in files:
            hunks = self.hunks(one_by_one, as_one, names)
            is_conflicted = not (conflicts.isdisjoint(names) and guessed.isdisjoint(names))
            found = _signed(hunks)
            if not (is_conflicted or found):
                continue
            changes = {pick: self.changed_lines(pick, names) for pick in picks if self.paths(pick) & set(names)}
            touched = {line for lines in changes.values() for line in lines}
            tried = {line for line in touched if opposite(line) in touched}
            # Git may tell a move by other lines than those that the first pick moved.
            written = _written(hunks, tried if is_conflicted else {opposite(line) for line in touched})
            if is_conflicted:
                # Winning a conflict, the net change may take the same lines with it, so neither result has them.
                undone = _written(self.hunks(one_by_one, start, names), set(filter(is_telling, tried)))
                undone -= Counter(map(opposite, self.changed_lines(net, names).elements()))
                found, written = found | undone, written | undone
            lines = [line for line in found.elements() if is_telling(line)] or list(found.elements())
            for line, origins in self._origins(lines, names, self._tip):
                writers = tuple(pick for pick in changes if line in changes[pick]) or tuple(changes)
                yield TakenBack(names, line, writers if line in written else (), origins)

    def _origins(self, lines: Sequence[bytes], names: Sequence[str], tip: str) -> list[tuple[bytes, tuple[str, ...]]]:
        """Return each of some signed lines with the last commit that made that change, behind the merges of it."""
        repo, left = self._repo, Counter(lines)
        found: dict[bytes, list[tuple[str, ...]]] = {line: [] for line in left}
        for commit in map(repo.objects.commit, repo.history.first_parents_changing(names, tip, _MAX_VERSIONS)):
            if not left:
                break
            brought = left & self.changed_lines(commit, names)
            left -= brought
            side = commit.parents[-1] if brought and len(commit.parents) > 1 else None
            merged = self._origins(list(brought.elements()), names, side) if side else []
            for line, inner in merged or ((line, ()) for line in brought.elements()):
                is_merged_here = bool(inner) and not repo.history.is_ancestor(inner[-1], f"{commit.id}^")
                found[line].append((commit.id, *inner) if is_merged_here else (commit.id,))
        return [(line, found[line].pop() if found[line] else ()) for line in lines]

    def entry(self, tree: str, names: Sequence[str]) -> Entry | None:
        """Return a tree's file that has any of these names."""
        return next(filter(None, (self._repo.objects.file(tree, name) for name in names)), None)

    def _parts(self, entry: Entry | None) -> tuple[str, set[bytes]]:
        """Return the blob with a file's text, and a line for each other fact about it."""
        objects = self._repo.objects
        facts = {f"(mode {entry.mode})".encode()} if entry and entry.mode != _PLAIN_MODE else set[bytes]()
        content = objects.read(entry.id) if entry and entry.is_file else b""
        if entry and content and b"\0" not in content:
            return entry.id, facts
        return objects.empty_blob, facts | {f"(content {entry.id})".encode()} if entry else facts

    def _picked(self, tree: str, pick: Commit) -> tuple[str, frozenset[str]]:
        """Return the tree after a pick, and the paths in which it won a conflict."""
        objects, merges = self._repo.objects, self._repo.merges
        # A pick's tree or parents may differ from those of the commit with its id.
        merge = merges.pick(objects.commit(objects.write_commit(pick)), tree)
        return merges.take_side(merge, "theirs"), frozenset(merge.paths)


def _signed(hunks: Iterable[Hunk]) -> Counter[bytes]:
    sides = ((sign, lines) for hunk in hunks for sign, lines in ((b"-", hunk.removed), (b"+", hunk.added)))
    return Counter(sign + line for sign, lines in sides for line in lines)


def _written(hunks: Iterable[Hunk], by_picks: Set[bytes]) -> Counter[bytes]:
    """Return the signed lines of the hunks that are among `by_picks`, except where the branch has only other lines."""
    alike = (hunk for hunk in hunks if not hunk.added or any(b"+" + line in by_picks for line in hunk.added))
    return Counter(line for line in _signed(alike).elements() if line in by_picks)
