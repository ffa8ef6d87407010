"""Changes that went into a block that only looks like their own.

Say one side changes a block, and the other writes an alike block beside it or in its place, or removes it from beside
one. A diff may take one block for the other, and git's merge is then clean and wrong. So here a block is followed by
its name, with no diff.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, cached_property, partial
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from ...core.git import Commit, Repository
from .blocks import Block, blocks, by_name
from .lines import LineReader, Lines, delta, is_significant

_CONTEXT_LINES = 3


class Versions(NamedTuple):
    """The versions of a file in a merge."""

    base: Lines
    # That of the side whose changes are followed.
    changing: Lines
    other: Lines
    result: Lines


def in_alike_blocks(
    versions: Versions, moved_in: Callable[[], Iterable[Block]], *, has_all_changes: bool, decided: Set[bytes]
) -> list[tuple[str, bytes]]:
    """Return the changed lines that their own block lacks and another has, each below the name of either block.

    `moved_in` gives the blocks that are new in other files. If the file `has_all_changes`, it is also wrong that a
    line is missing because a new block was written with it. What a person has `decided` may be anywhere.
    """
    search = _Search(versions, moved_in, has_all_changes)
    decided = {line.strip() for line in decided}
    found: dict[bytes, dict[tuple[str, bytes], None]] = {}
    # The blocks inside one would only say the same again.
    shown: list[_Change] = []
    for change in search.changes():
        if not change.touches(decided) and (wrong := search.wrong_place(change)):
            if any(one.line == change.line and one.old.is_nested_with(change.old) for one in shown):
                continue
            shown.append(change)
            own, taker = wrong
            lacks, has = "-+" if change.sign > 0 else "+-"
            found.setdefault(own.name, {})[lacks, change.line] = None
            found.setdefault(taker.name, {})[has, change.line] = None
    return [signed for name, lines in found.items() for signed in ((" ", name), *lines)]


def is_only_in_alike_block(
    repo: Repository, reader: LineReader, change: Commit, path: str, tree: str, name: str
) -> bool:
    """Return whether `tree` has a commit's change to a file, which is called `name` there, only in another block."""
    parent = repo.objects.parent_tree(change)
    now = reader.at(tree, name)
    versions = Versions(reader.at(parent, path), reader.at(change.tree, path), now, now)
    moved_in = blocks_moved_in(repo, reader, (parent, path), (tree, name))
    return bool(in_alike_blocks(versions, moved_in, has_all_changes=True, decided=frozenset()))


def blocks_moved_in(
    repo: Repository, reader: LineReader, old: tuple[str, str], new: tuple[str, str]
) -> Callable[[], list[Block]]:
    """Return a function that finds the blocks which are new in the files to which a file's code may have gone.

    `old` and `new` are the tree and the path of the file in the base and in the result. The other files are those with
    its ending in either folder, and new ones with its name.
    """
    (base, old_path), (result, path) = old, new

    def find() -> Iterator[Block]:
        for name, (before, after) in repo.diffs.between(base, result).items():
            is_beside = dirname(name) in (dirname(old_path), dirname(path)) and splitext(name)[1] == splitext(path)[1]
            if name != path and (is_beside or (before is None and basename(name) == basename(old_path))):
                known = {block.name for block in blocks(tuple(reader.of(name, before)))}
                yield from (block for block in blocks(tuple(reader.of(name, after))) if block.name not in known)

    return cache(lambda: list(find()))


class _Change(NamedTuple):
    """One line that a side adds to a block or removes from it or, if it only reorders the block, one pair of lines."""

    old: Block
    new: Block
    line: bytes
    # 1 if it is added, and -1 if it is removed.
    sign: int
    is_pair: bool

    def touches(self, lines: Set[bytes]) -> bool:
        """Return whether the change is about any of some lines."""
        return any(line in self.line for line in lines if line) if self.is_pair else self.line in lines

    def count_in(self, block: Block, line: bytes | None = None) -> int:
        """Return how often a block has the changed line, or another."""
        return (block.pair_counts if self.is_pair else block.counts)[line or self.line]

    def is_made_in(self, block: Block | None, earlier: Block | None) -> bool:
        """Return whether a block has the change, compared with an earlier version of it."""
        return (
            block is not None
            and earlier is not None
            and (self.count_in(block) - self.count_in(earlier)) * self.sign > 0
        )

    def seems_made_in(self, block: Block) -> bool:
        """Return whether a block has the added line and its surroundings, so that git would find nothing to do."""
        return not self.count_in(self.old) and bool(self.count_in(block)) and self.fits(block)

    def fits(self, block: Block) -> bool:
        """Return whether a block has most of the code around the change, by length."""
        changed = self.new if self.sign > 0 else self.old
        lines = changed.pairs if self.is_pair else changed.lines
        lines = [line for line in lines if line == self.line or self.count_in(self.old, line)]
        for at in (at for at, line in enumerate(lines) if line == self.line):
            near = {*lines[max(at - _CONTEXT_LINES, 0) : at + _CONTEXT_LINES + 1]}
            around = [line for line in near if is_significant(line) and self.count_in(self.old, line)]
            if 2 * sum(len(line) for line in around if self.count_in(block, line)) > sum(map(len, around)):
                return True
        return False


class _Names:
    """Some blocks, indexed by the words of their names."""

    def __init__(self, found: Iterable[Block]) -> None:
        self.all = list(found)
        self.by_word: dict[bytes, list[Block]] = {}
        for block in self.all:
            for word in {*block.tokens}:
                self.by_word.setdefault(word, []).append(block)

    def with_any(self, words: Iterable[bytes]) -> list[Block]:
        """Return those whose name has any of some words."""
        return list(dict.fromkeys(block for word in sorted(words) for block in self.by_word.get(word, ())))


class _Search:
    """The blocks of each version of a file."""

    def __init__(self, versions: Versions, moved_in: Callable[[], Iterable[Block]], has_all_changes: bool) -> None:
        self._moved_in = moved_in
        self._has_all_changes = has_all_changes
        base, changing, _, result = found = [blocks(tuple(lines)) for lines in versions]
        self._base, self._changing, self._other, self._result = map(by_name, found)
        self._old_names = _Names(base)
        in_base = {block.name for block in base}
        self._renamed = _Names(block for block in changing if block.name not in in_base)
        known = in_base.union(block.name for block in changing)
        self._strangers = _Names(block for block in result if block.name not in known)

    def changes(self) -> Iterator[_Change]:
        """Yield what the followed side changes in the blocks that have a name of their own."""
        for old in self._base.values():
            new = self._changed(old)
            if new and new.lines != old.lines:
                lines = delta(old.lines, new.lines)
                for line, count in (lines or delta(old.pairs, new.pairs)).items():
                    if is_significant(line):
                        yield _Change(old, new, line, 1 if count > 0 else -1, is_pair=not lines)

    def wrong_place(self, change: _Change) -> tuple[Block, Block] | None:
        """Return a change's own block and the one that has it instead, if it is in the wrong one."""
        old = change.old
        same = self._result.get(change.new.name) or self._result.get(old.name)
        if same and self._has(same, change):
            return None
        gainers = [block for block in self._differing.get(change.line, ()) if self._has_gained(block, change)]
        for block in gainers:
            if self._is_another(block, change):
                return same or old, block
        takers = [block for block in gainers if block.name not in self._base]
        if self._has_all_changes:
            takers += filter(change.seems_made_in, self._holding.get(change.line, ()))
        if not takers:
            return None
        likeness = self._likeness_to(old)
        best = max(takers, key=likeness)
        # Without a telling word, no name beats one that has some.
        strangers = self._strangers.with_any(self._telling(old)) if likeness(best)[1] else self._strangers.all
        rivals = [same] if same else [*strangers, *self._moved_in()]
        # A function that became a wrapper keeps its name, but no longer has the place for the change.
        better = (
            block for block in rivals if (block is same or likeness(block) > likeness(best)) and change.fits(block)
        )
        own = max(better, key=likeness, default=None)
        return None if own is None or self._has(own, change) else (own, takers[0])

    def _changed(self, old: Block) -> Block | None:
        """Return the followed side's version of a block: by its name, or else the likest with most of its lines."""
        if old.name in self._changing:
            return self._changing[old.name]
        candidates = self._renamed.with_any(self._telling(old)) or self._renamed.all
        alike = (
            block
            for block in candidates
            if block.depth == old.depth and 2 * len(old.counts.keys() & block.counts.keys()) > len(old.counts)
        )
        return max(alike, key=self._likeness_to(old), default=None)

    def _has(self, block: Block, change: _Change) -> bool:
        return change.is_made_in(block, change.old) or self._has_gained(block, change)

    def _has_gained(self, block: Block, change: _Change) -> bool:
        return change.is_made_in(block, self._other.get(block.name))

    @cached_property
    def _differing(self) -> dict[bytes, list[Block]]:
        """The blocks of the result, by each line and pair in which they differ from the other side's."""
        found: dict[bytes, list[Block]] = {}
        for name, block in self._result.items():
            is_the_sides_own = name in self._changing and name not in self._base
            if (other := self._other.get(name)) and other.lines != block.lines and not is_the_sides_own:
                for line in (*delta(other.lines, block.lines), *delta(other.pairs, block.pairs)):
                    found.setdefault(line, []).append(block)
        return found

    @cached_property
    def _holding(self) -> dict[bytes, list[Block]]:
        """The result's blocks that neither the base nor the followed side has, by each of their lines and pairs."""
        found: dict[bytes, list[Block]] = {}
        for block in self._strangers.all:
            for line in (*block.counts, *block.pair_counts):
                found.setdefault(line, []).append(block)
        return found

    def _is_another(self, block: Block, change: _Change) -> bool:
        """Return whether a block stems from another of the base, where a change would fit but was not made."""
        origin = self._base.get(block.name)
        if origin is None:
            namesakes = self._old_names.with_any(word for word in block.tokens if self._is_telling(word))
            gone = (old for old in namesakes if old.name in self._base and old.name not in self._other)
            own = self._likeness_to(change.old)(block)
            scores = {old: self._likeness_to(old)(block) for old in gone if old.depth == block.depth}
            alike = [old for old, score in scores.items() if score[1] > own[1] and score[2] >= own[2]]
            origin = alike[0] if len(alike) == 1 else None
        if origin is None or origin.is_nested_with(change.old):
            return False
        return change.fits(origin) and not change.is_made_in(self._changed(origin), origin)

    def _likeness_to(self, old: Block) -> Callable[[Block], tuple[bool, int, int, int]]:
        """Return a function that scores names by their likeness to one of the base."""
        return partial(old.likeness, telling=self._telling(old))

    def _telling(self, old: Block) -> set[bytes]:
        return set(filter(self._is_telling, old.tokens))

    def _is_telling(self, word: bytes) -> bool:
        """Return whether just one name of the base has a word."""
        return len(self._old_names.by_word.get(word, ())) == 1
