"""Finding where one side of a merge has moved the code that the other deletes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from posixpath import dirname
from typing import NamedTuple

from ...core.file_kinds import ending
from ...core.git import Changes
from .causes.trails import is_test_or_prose
from .deletions import Counts, Deletion, bare, code_of, deletions_in, has_most_words
from .ledger import Ledger
from .lines import NAME_LENGTH, words


class MergeSides(NamedTuple):
    """The trees of a merge in which one side may have moved what the other deletes."""

    base: str
    deleting: str
    moving: str
    # The revisions that select the commits of the moving side.
    history: Sequence[str]


class MoveSearch:
    """Looks for the lines that one side deletes from some files."""

    def __init__(self, ledger: Ledger, result: str, sides: MergeSides, changes: Changes) -> None:
        self._ledger = ledger
        self._repo = ledger.repo
        self._result = result
        self._sides = sides
        self._changes = changes
        self._histories: dict[str, list[str]] = {}
        self._rare: dict[tuple[bytes, str], bool] = {}
        self._counts: dict[tuple[str, str], Counts] = {}

    @cached_property
    def deletions(self) -> list[Deletion]:
        """The deletions in the changes of the deleting side."""
        return [found for path, change in self._changes.items() for found in deletions_in(self._ledger, path, change)]

    def had_effect(self, deletion: Deletion) -> bool:
        """Return whether the merge took a deletion's lines out of its file as often as the deleting side did.

        Any copies that the other side has moved away are then other code.
        """
        path, sides = deletion.path, self._sides
        name = self._file_names(path)[-1]
        deleted = self._count(sides.base, path) - self._count(sides.deleting, path)
        removed = self._count(sides.moving, name) - self._count(self._result, name)
        return all(removed[line] >= deleted[line] > 0 for line in deletion.code)

    def places(self, deletion: Deletion) -> Iterator[str]:
        """Yield the files of the result that have a deletion's code because the other side moved it."""
        path, sides = deletion.path, self._sides
        name = self._file_names(path)[-1]
        moved = self._count(sides.moving, name)
        base = self._count(sides.base, path)
        if deletion.is_lost(base, moved) and (files := list(self._other_files(deletion))):
            yield from files
            return
        if deletion.is_replaced or deletion.is_lost(base, moved):
            return
        wanted, expected, result = (
            self._count(tree, name) for tree in (sides.deleting, self._ledger.expected.tree, self._result)
        )
        if deletion.is_lost(moved, expected) or deletion.is_lost(moved, result) or not deletion.is_lost(result, wanted):
            return
        removal = self._removal(deletion)
        # If the other side made the deletion too, what it added later is a change of its own.
        if removal is None or not self._repo.objects.file(removal, path):
            yield name

    def places_by_name(self, deletion: Deletion) -> list[str]:
        """Return the files that have a form of a line which both sides took from its place, going by a rare name in it.

        That needs no history, so the code may have moved in parts or in several steps, and been reworded on its way.
        """
        own = self._file_names(deletion.path)[-1]
        base, moved = self._count(self._sides.base, deletion.path), self._count(self._sides.moving, own)
        named = [line for line in deletion.code if _names(line)]
        forms = [
            (line, path, gained)
            for line in named
            for word in (_names(line) if moved[line] < base[line] else ())
            for path in self._namers.get(word, ())
            if (is_test_or_prose(own) or not is_test_or_prose(path)) and not (path == own and deletion.is_replaced)
            for gained in self._count(self._result, path)
            if word in gained and has_most_words(line, words([gained]))
            if self._is_rare(word, own) and not self._had(word, path)
        ]
        if 2 * len({line for line, _, _ in forms}) <= len(named):
            # Of code that is mostly gone, only an exact line in a like file shows that a part has moved.
            forms = [(old, path, new) for old, path, new in forms if old == new and ending(path) == ending(own)]
            forms = [form for form in forms if form[1] != own]
        return sorted({path for _, path, _ in forms})

    def was_removed(self, deletion: Deletion) -> bool:
        """Return whether a commit of the moving side took a deletion's code out of its file, which once had it."""
        return self._removal(deletion) is not None

    def _had(self, word: bytes, path: str) -> bool:
        """Return whether the deleting side has a word in a file of the result, under any name."""
        deleting = self._sides.deleting
        return word in words(self._ledger.reader.at(deleting, self._ledger.first_name(deleting, self._result, path)))

    def _is_rare(self, word: bytes, own: str) -> bool:
        """Return whether the deleting side has a word in at most one of the files in which the result differs."""
        if (word, own) not in self._rare:
            files = (old.id for path, (old, _) in self._differing.items() if old and old.is_file and path != own)
            self._rare[word, own] = sum(word in data for data in self._repo.objects.read_many(files)) <= 1
        return self._rare[word, own]

    def _other_files(self, deletion: Deletion) -> Iterator[str]:
        """Yield the files that gained a deletion's code as it left its own or, if the code is rare, before that."""
        if not self._is_distinct(deletion):
            return
        holders = {name for line in deletion.code for name in self._holders.get(line, ())}
        gainers = [name for name in sorted(holders) if self._gains(deletion, self._sides.deleting, self._result, name)]
        removal = self._removal(deletion) if gainers else None
        if removal is None:
            return
        start = (
            self._sides.base if deletion.is_rare else self._repo.objects.parent_tree(self._repo.objects.commit(removal))
        )
        for name in gainers:
            earlier_name = self._ledger.first_name(removal, self._result, name)
            if self._gains(deletion, start, removal, earlier_name):
                yield name

    def _is_distinct(self, deletion: Deletion) -> bool:
        """Return whether a deletion's code can be told from other code of its file."""
        old = self._count(self._sides.base, deletion.path)
        return deletion.is_rare or any(old[line] == 1 for line in deletion.code)

    def _gains(self, deletion: Deletion, old_tree: str, new_tree: str, path: str) -> bool:
        """Return whether a file has gained a deletion's code between two trees, which a mere rename does not do."""
        new = self._count(new_tree, path)
        if not deletion.is_lost(new, self._count(old_tree, path)):
            return False
        return deletion.is_lost(new, self._count(old_tree, self._ledger.first_name(old_tree, new_tree, path)))

    def _removal(self, deletion: Deletion) -> str | None:
        """Return the first commit of the moving side that leaves a deletion's file without its code."""
        path = deletion.path
        names = self._file_names(path)
        if path not in self._histories:
            self._histories[path] = self._repo.history.commits_changing_any(names, *self._sides.history)
        for commit in self._histories[path]:
            parent = self._repo.objects.parent_tree(self._repo.objects.commit(commit))
            if all(
                deletion.is_lost(
                    *(sum((self._count(tree, name) for name in names), Counts()) for tree in (old, commit))
                )
                for old in (parent, self._sides.base)
            ):
                return commit
        return None

    def _file_names(self, path: str) -> list[str]:
        """Return a file's name in the base, and the one that the moving side has for it if that is another."""
        name = self._ledger.later_name(self._sides.base, self._sides.moving, path)
        return [path] if name == path else [path, name]

    def _count(self, tree: str, path: str) -> Counts:
        if (tree, path) not in self._counts:
            self._counts[tree, path] = Counter(code_of(path, self._ledger.reader.at(tree, path)))
        return self._counts[tree, path]

    @cached_property
    def _differing(self) -> Changes:
        """The files in which the result differs from the deleting side, of those like or beside one with a deletion."""
        paths = {deletion.path for deletion in self.deletions}
        endings, folders = {ending(path) for path in paths}, {*map(dirname, paths)}
        return {
            path: change
            for path, change in self._repo.diffs.between(self._sides.deleting, self._result).items()
            if ending(path) in endings or (dirname(path) in folders and not change.old)
            if self._ledger.is_source(path)
        }

    @cached_property
    def _holders(self) -> dict[bytes, list[str]]:
        """Those of these files that have a deleted line, by the line."""
        wanted = {line for deletion in self.deletions for line in deletion.code}
        holders: dict[bytes, list[str]] = {}
        for path, (_, entry) in self._differing.items():
            for line in wanted.intersection(map(bare, self._ledger.reader.of(path, entry))):
                holders.setdefault(line, []).append(path)
        return holders

    @cached_property
    def _namers(self) -> dict[bytes, list[str]]:
        """The files in which a name from a deleted line is new, by the name."""
        wanted = {word for deletion in self.deletions for line in deletion.code for word in _names(line)}
        namers: dict[bytes, list[str]] = {}
        for path, change in self._differing.items():
            old, new = (self._ledger.reader.of(path, side) for side in change)
            found = wanted & words({*new}.difference(old))
            for word in found - words([b"\n".join(old)]) if found else ():
                namers.setdefault(word, []).append(path)
        return namers


def _names(line: bytes) -> set[bytes]:
    """Return the words of a line that are long enough to be particular to it."""
    return {word for word in words([line]) if len(word) >= NAME_LENGTH}
