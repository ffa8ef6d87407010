"""Changes that went into a new block that only looks like their own.

Say one side changes a block, and the other writes an alike block beside it, or in its place. A diff may take the new
block for the old one, and git's merge is then clean and wrong. So here a block is followed by its name, with no diff.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache
from posixpath import dirname, splitext
from typing import NamedTuple

from ...core.git import Commit, Objects
from .blocks import Block, blocks, by_name
from .lines import LineReader, Lines, delta, is_code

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
    """Return the changed lines that their own block lacks and a new one has, each below the name of either block.

    `moved_in` gives the blocks that are new in other files. If the file `has_all_changes`, it is also wrong that a
    line is missing because the new block was written with it. What a person has `decided` may be anywhere.
    """
    if not may_confuse(versions.base, versions.other):
        return []
    base, changing, other, result = map(blocks, versions)
    known = {block.name for block in (*base, *changing)}
    strangers = [block for block in result if block.name not in known]
    before, after, theirs, now = map(by_name, (base, changing, other, result))
    decided = {line.strip() for line in decided}
    found: dict[bytes, dict[tuple[str, bytes], None]] = {}
    for name, old in before.items() if strangers else ():
        new = after.get(name, old)
        for line, count in delta(old.lines, new.lines).items() if new.lines != old.lines else ():
            if line in decided:
                continue
            change = _Change(old, new, line, 1 if count > 0 else -1)
            takers = [
                block
                for block in strangers
                if change.is_made_in(block, theirs.get(block.name)) or (has_all_changes and change.seems_made_in(block))
            ]
            if not takers:
                continue
            # A function that became a wrapper keeps its name, but no longer has the place for the change.
            rivals = [now[name]] if name in now else [*strangers, *moved_in()]
            own = max((*takers, *filter(change.fits, rivals)), key=old.likeness)
            if own not in takers and not (change.is_made_in(own, old) or change.is_made_in(own, theirs.get(own.name))):
                lacks, has = "-+" if count > 0 else "+-"
                found.setdefault(own.name, {})[lacks, line] = None
                found.setdefault(takers[0].name, {})[has, line] = None
    return [signed for name, lines in found.items() for signed in ((" ", name), *lines)]


def is_only_in_alike_block(
    objects: Objects, reader: LineReader, change: Commit, path: str, tree: str, name: str
) -> bool:
    """Return whether `tree` has a commit's change to a file, which is called `name` there, only in another block."""
    parent = objects.parent_tree(change)
    now = reader.at(tree, name)
    versions = Versions(reader.at(parent, path), reader.at(change.tree, path), now, now)
    moved_in = cache(lambda: list(blocks_moved_beside(objects, reader, name, parent, tree)))
    return bool(in_alike_blocks(versions, moved_in, has_all_changes=True, decided=frozenset()))


def blocks_moved_beside(objects: Objects, reader: LineReader, path: str, base: str, result: str) -> Iterator[Block]:
    """Yield the blocks that the result has and the base has not, in the files of a file's folder with its ending."""
    for name, entry in objects.files_in(result, dirname(path)).items():
        if name != path and splitext(name)[1] == splitext(path)[1] and entry != objects.file(base, name):
            known = {block.name for block in blocks(reader.at(base, name))}
            yield from (block for block in blocks(reader.of(name, entry)) if block.name not in known)


def may_confuse(base: Lines, other: Lines) -> bool:
    """Return whether a side may have a block with a new name. This is far quicker than finding the blocks."""
    return any(map(is_code, {*other}.difference(base)))


class _Change(NamedTuple):
    """One line that a side adds to a block, or removes from it."""

    old: Block
    new: Block
    line: bytes
    # 1 if it is added, and -1 if it is removed.
    sign: int

    def is_made_in(self, block: Block, earlier: Block | None) -> bool:
        """Return whether a block has the change, compared with an earlier version of it."""
        return earlier is not None and (block.counts[self.line] - earlier.counts[self.line]) * self.sign > 0

    def seems_made_in(self, block: Block) -> bool:
        """Return whether a block has the added line and its surroundings, so that git would find nothing to do."""
        return not self.old.counts[self.line] and bool(block.counts[self.line]) and self.fits(block)

    def fits(self, block: Block) -> bool:
        """Return whether a block has most of the code around the change, by length."""
        lines = (self.new if self.sign > 0 else self.old).lines
        lines = [line for line in lines if line == self.line or self.old.counts[line]]
        for at in (at for at, line in enumerate(lines) if line == self.line):
            around = {*lines[max(at - _CONTEXT_LINES, 0) : at + _CONTEXT_LINES + 1]} & self.old.counts.keys()
            if 2 * sum(len(line) for line in around if block.counts[line]) > sum(map(len, around)):
                return True
        return False
