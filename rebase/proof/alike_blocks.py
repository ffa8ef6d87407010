"""Changes that went into a block that only looks like their own.

Say one side changes a block, and the other adds, removes or reorders alike blocks around it. A diff may take one block
for another, and git's merge is then clean and wrong. So here each block is followed by its words, with no diff.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, partial
from typing import NamedTuple

from ...core.file_kinds import ending
from ...core.git import Commit, Repository
from ...core.go.derived import is_derived
from .block_pairs import BlockPairs
from .blocks import Block, are_related, outline
from .lines import Delta, LineReader, Lines, delta, is_significant, telling_words
from .marked_fields import on_other_fields

_CONTEXT_LINES = 3
# The share of that context, by length, which makes a place look like the change's own.
_CONTEXT_SHARE = 1 / 3
# By how much one block must be more alike than another. One word that no sibling has is enough.
_MARGIN = 0.6

# Gives the blocks with some label that are new in the result's other files.
MovedBlocks = Callable[[bytes], Iterable[Block]]


class Versions(NamedTuple):
    """The versions of a file in a merge."""

    base: Lines
    # That of the side whose changes are followed.
    changing: Lines
    other: Lines
    result: Lines


def in_alike_blocks(
    versions: Versions, moved: MovedBlocks, *, has_all_changes: bool, decided: Set[bytes]
) -> list[tuple[str, bytes]]:
    """Return the changed lines that their own block lacks and another has, each below the title of either block.

    If the file `has_all_changes`, it is also wrong that a change is missing because the other block was like that
    already. What a person has `decided` may be anywhere.
    """
    search = _Search(versions, moved, has_all_changes)
    decided = {line.strip() for line in decided}
    found: dict[Block, dict[tuple[str, bytes], None]] = {}
    # The blocks inside one would only say the same again.
    shown: dict[bytes, list[Block]] = {}
    for change in search.changes():
        if change.touches(decided) or any(map(change.old.overlaps, shown.get(change.line, ()))):
            continue
        if wrong := search.wrong_place(change):
            shown.setdefault(change.line, []).append(change.old)
            for block, sign in zip(wrong, "-+" if change.sign > 0 else "+-", strict=True):
                found.setdefault(block, {})[sign, change.line] = None
    in_blocks = [signed for block, lines in found.items() for signed in ((" ", block.title), *lines)]
    return in_blocks or list(on_other_fields(*versions, decided=decided))


def is_only_in_alike_block(
    repo: Repository, reader: LineReader, change: Commit, path: str, tree: str, name: str
) -> bool:
    """Return whether `tree` has a commit's change to a file, which is called `name` there, only in another block."""
    parent = repo.objects.parent_tree(change)
    now = reader.at(tree, name)
    versions = Versions(reader.at(parent, path), reader.at(change.tree, path), now, now)
    moved = moved_blocks(repo, reader, parent, tree, name)
    return bool(in_alike_blocks(versions, moved, has_all_changes=True, decided=frozenset()))


def moved_blocks(repo: Repository, reader: LineReader, base: str, result: str, path: str) -> MovedBlocks:
    """Return a function that finds the blocks with a label that are new in the other files with a path's ending."""

    @cache
    def find(label: bytes) -> list[Block]:
        found: list[Block] = []
        changes = repo.diffs.between(base, result)
        files = {
            name: new
            for name, (_, new) in changes.items()
            if new and new.is_file and name != path and ending(name) == ending(path) and not is_derived(name)
        }
        holding = [label in data for data in repo.objects.read_many(new.id for new in files.values())]
        for name in (name for name, has_label in zip(files, holding, strict=True) if has_label):
            old, new = (
                [block for block in outline(tuple(reader.of(name, side))).descendants() if block.label == label]
                for side in changes[name]
            )
            found += (block for block in new if all(block.name != known.name for known in old))
        return found

    return find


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

    def is_still_due_in(self, block: Block) -> bool:
        """Return whether it removes a line that its named block had once, and that a block of that name still has."""
        is_same = bool(self.old.label) and block.label == self.old.label
        is_single = self.count_in(self.old) == 1 == self.count_in(block)
        return self.sign < 0 and not self.is_pair and is_same and is_single and len(telling_words([self.line])) > 1

    def has_place_in(self, first: Block, second: Block, together: Block) -> bool:
        """Return whether two blocks both have a good part of the code around the change.

        A block that is split in two, or joined from two, has no second place. So a line counts only if the two have it
        more often than the block that they may be `together`.
        """
        if not self.old.label and 2 * len(self.old.words & first.words & second.words) < len(self.old.words):
            # Without a name, only blocks that are alike as a whole can be told from the parts of one.
            return False
        changed = self.new if self.sign > 0 else self.old
        lines = changed.pairs if self.is_pair else changed.lines
        lines = [line for line in lines if line == self.line or self.count_in(self.old, line)]

        def is_in_both(line: bytes) -> bool:
            counts = self.count_in(first, line), self.count_in(second, line)
            return all(counts) and sum(counts) > self.count_in(together, line)

        for at in (at for at, line in enumerate(lines) if line == self.line):
            near = {*lines[max(at - _CONTEXT_LINES, 0) : at + _CONTEXT_LINES + 1]}
            around = [line for line in near if is_significant(line) and self.count_in(self.old, line)]
            is_enough = len({*around} - {self.line}) > 1
            if is_enough and sum(map(len, filter(is_in_both, around))) > _CONTEXT_SHARE * sum(map(len, around)):
                return True
        return False


class _Search:
    """Follows a block of the base into the changing side, and through the other side into the result."""

    def __init__(self, versions: Versions, moved: MovedBlocks, has_all_changes: bool) -> None:
        self._moved = moved
        self._has_all_changes = has_all_changes
        base, changing, other, result = (outline(tuple(lines)) for lines in versions)
        self._changing, self._other = BlockPairs(base, changing), BlockPairs(base, other)
        self._merged = BlockPairs(other, result)

    def changes(self) -> Iterator[_Change]:
        """Yield what the followed side changes in each block, the outer blocks first."""
        waiting: list[tuple[Block, Delta | None]] = [(part, None) for part in self._changing.old.children]
        for old, outer in waiting:
            new, merged = self._changing.new_of(old), self._merged.new_of(self._other.new_of(old))
            if new is None or new.lines == old.lines or (merged and merged.lines == new.lines):
                continue
            lines = delta(old.lines, new.lines)
            for line, count in (lines or delta(old.pairs, new.pairs)).items():
                # A paragraph also gains lines when a blank line goes, and so does a block that is paired wrongly.
                is_certain = old.label or outer is None or not lines or outer.get(line, 0) * count > 0
                if is_certain and is_significant(line):
                    yield _Change(old, new, line, 1 if count > 0 else -1, is_pair=not lines)
            waiting += ((child, lines) for child in old.children)

    def wrong_place(self, change: _Change) -> tuple[Block, Block] | None:
        """Return a change's own block and the one that has it instead, if it is in the wrong one."""
        old, own = change.old, self._other.new_of(change.old)
        if own and not self._merged.new_of(own):
            # The changing side has joined it to another, or made it too different to follow.
            return None
        if own and self._has(own, change):
            if not (old.label and own.label != old.label):
                return None
            return self._better_place(change, [own]) or (None if self._may_be_renamed(old, own) else (old, own))
        # If the change has left the block around its own, that block's check finds it.
        parent = self._other.new_of(old.parent)
        siblings = [one for one in (parent.children if parent else ()) if not (own and own.overlaps(one))]
        siblings = [one for one in siblings if one.is_paragraph == old.is_paragraph]
        takers = [block for block in siblings if self._has_gained(block, change)]
        if taker := next((block for block in takers if self._is_another(block, change)), None):
            return own or old, taker
        if own and takers and change.is_still_due_in(own):
            return own, takers[0]
        if own is None and (stand_in := self._stand_in(change, siblings if self._has_all_changes else takers)):
            return self._better_place(change, [stand_in]) or (old, stand_in)
        if self._has_all_changes and own:
            # Git may have found nothing to do there.
            takers += (block for block in siblings if change.count_in(block) == change.count_in(change.new))
        return self._better_place(change, takers)

    def _stand_in(self, change: _Change, candidates: list[Block]) -> Block | None:
        """Return a new block with a wholly other label that has the change of a block which is gone."""
        old = change.old
        if not old.label:
            return None
        body = {*filter(is_significant, change.new.body)}

        def has_it(block: Block) -> bool:
            # If the block came with the line, only a like body shows that git took it for the old one.
            is_alike = 2 * len(body.intersection(block.body)) >= len(body)
            return self._has_gained(block, change) or (
                is_alike and change.count_in(block) == change.count_in(change.new)
            )

        new = (block for block in candidates if not (self._other.old_of(block) or self._may_be_renamed(old, block)))
        found = next(filter(has_it, new), None)
        return None if found and any(self._has(block, change) for block in self._successors(old)) else found

    def _better_place(self, change: _Change, takers: list[Block]) -> tuple[Block, Block] | None:
        """Return a block that lacks a change and is more like its own than any of the `takers`, and one of those."""
        old = change.old
        successors = list(self._successors(old)) if takers else []
        if any(self._has(block, change) for block in successors if block not in takers):
            return None
        likeness = partial(self._other.likeness, old)
        for block in successors:
            alike = [taker for taker in takers if change.has_place_in(block, taker, old)]
            if alike and likeness(block) > max(map(likeness, alike)) + _MARGIN:
                return block, max(alike, key=likeness)
        return None

    def _may_be_renamed(self, old: Block, new: Block) -> bool:
        """Return whether a block's label may be a new form of another's, or is the changing side's too."""
        changed = self._changing.new_of(old)
        return (
            not new.label or are_related(old.label, new.label) or (changed is not None and changed.label == new.label)
        )

    def _successors(self, old: Block) -> Iterator[Block]:
        """Yield a block's partner on the other side and, if that has another label, those that have its own."""
        own = self._other.new_of(old)
        yield from [own] if own else []
        if old.label and not (own and own.label == old.label):
            namesakes = (block for block in self._other.new.descendants() if block.label == old.label)
            yield from (block for block in namesakes if not self._other.old_of(block))
            yield from self._moved(old.label)

    def _has(self, block: Block, change: _Change) -> bool:
        """Return whether the result's version of one of the other side's blocks has a change."""
        merged = self._merged.new_of(block) or block
        return change.is_made_in(merged, change.old) or change.is_made_in(merged, block)

    def _has_gained(self, block: Block, change: _Change) -> bool:
        """Return whether the merge gave one of the other side's blocks a change that was not made in it."""
        if not change.is_made_in(self._merged.new_of(block), block):
            return False
        origin = self._other.old_of(block)
        return not change.is_made_in(self._changing.new_of(origin), origin)

    def _is_another(self, block: Block, change: _Change) -> bool:
        """Return whether a block stems from another of the base, which was like a change's own."""
        origin, likeness = self._other.old_of(block), self._other.likeness
        return (
            origin is not None
            and change.has_place_in(change.old, origin, block)
            and likeness(origin, block) > likeness(change.old, block) + _MARGIN
        )
