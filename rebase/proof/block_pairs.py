"""Which block of one version of a file became which of another, going by their words and never by their places."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import repeat

from .blocks import WORD, Block, name_parts

# How much a word counts in a block's label and in its heading, where one in its body counts 1.
_LABEL_WEIGHT = 12
_HEADING_WEIGHT = 4
# Code gains words more often than it loses them, so a new word counts for little against a block.
_NEW_WORD_WEIGHT = 0.05
# The share of its weight that a block must keep to count as the same one.
_KEPT_SHARE = 0.3
# A word that more blocks than this have is no use in finding one.
_COMMON = 30

# A word, and its weight. One word may count once for each place in which a block has it.
_Word = tuple[bytes, int]


class BlockPairs:
    """Pairs the blocks of two outlines, from the outside in and only as far as is asked for."""

    def __init__(self, old: Block, new: Block) -> None:
        self.old, self.new = old, new
        self._partners: dict[Block, Block] = {old: new}
        self._origins: dict[Block, Block] = {new: old}
        self._opened: set[Block] = set()
        self._words = cache(_words)
        self._holders = cache(self._count_holders)

    def new_of(self, old: Block | None) -> Block | None:
        """Return what a block became, if it is still in the same block."""
        if old and old.parent and old.parent not in self._opened and self.new_of(old.parent):
            self._open(old.parent)
        return self._partners.get(old) if old else None

    def old_of(self, new: Block | None) -> Block | None:
        """Return the block that became this one, if there is one."""
        if new and new.parent and new not in self._origins and (parent := self.old_of(new.parent)):
            self._open(parent)
        return self._origins.get(new) if new else None

    def likeness(self, old: Block, new: Block) -> float:
        """Return the weight of the words that two blocks share, less a little for the new one's other words."""
        before, after = self._words(old), self._words(new)
        return self._weight(old, before & after) - _NEW_WORD_WEIGHT * self._weight(old, after - before)

    def _weight(self, old: Block, words: Iterable[_Word]) -> float:
        """Return how much some words say. One that several of a block's siblings have says less."""
        holders = self._holders(old.parent, old.is_paragraph)
        # Rounding keeps the order of a set from deciding between equal sums.
        return round(sum(word[1] / (holders[word] or 1) for word in words), 6)

    def _count_holders(self, parent: Block | None, is_paragraph: bool) -> Counter[_Word]:
        return Counter(word for block in _children(parent, is_paragraph) for word in self._words(block))

    def _open(self, parent: Block) -> None:
        """Pair the children of a block that has a partner."""
        if parent in self._opened:
            return
        self._opened.add(parent)
        for is_paragraph in (False, True):
            olds, news = (_children(block, is_paragraph) for block in (parent, self._partners[parent]))
            if len(olds) == 1 == len(news) and is_paragraph:
                self._pair(zip(olds, news, strict=True))
                continue
            if not is_paragraph:
                self._pair(_with_unique(olds, news, lambda block: block.name))
                self._pair(_with_unique(olds, news, lambda block: block.label or block))
            self._pair(_with_unique(olds, news, lambda block: (block.lead, block.lines)))
            self._pair(self._renamed([one for one in olds if one not in self._partners], news))
            olds = [block for block in olds if block not in self._partners]
            self._pair(self._by_likeness(olds, [block for block in news if block not in self._origins]))

    def _renamed(self, olds: Sequence[Block], news: Sequence[Block]) -> Iterator[tuple[Block, Block]]:
        """Yield each block with the only unpaired one that has its body, and all the words of its label."""
        labelled = [(new, name_parts(new.label)) for new in news if olds and new.label and new not in self._origins]
        for old in olds:
            own = name_parts(old.label)
            found = [new for new, parts in labelled if own and own <= parts and new.body == old.body]
            yield from [(old, found[0])] if len(found) == 1 else ()

    def _by_likeness(self, olds: Sequence[Block], news: Sequence[Block]) -> Iterator[tuple[Block, Block]]:
        """Yield the pairs of blocks that have enough in common, the most alike first and else in their order."""
        by_word: dict[_Word, list[int]] = {}
        for at, new in enumerate(news if olds else ()):
            for word in self._words(new):
                by_word.setdefault(word, []).append(at)
        scored: list[tuple[float, int, int]] = []
        for old_at, old in enumerate(olds if news else ()):
            least = _KEPT_SHARE * self._weight(old, self._words(old))
            holders = (by_word.get(word, ()) for word in self._words(old))
            for at in {at for found in holders if len(found) <= _COMMON for at in found}:
                if (score := self.likeness(old, news[at])) >= least:
                    scored.append((-score, old_at, at))
        return ((olds[old_at], news[at]) for _, old_at, at in sorted(scored))

    def _pair(self, pairs: Iterable[tuple[Block, Block]]) -> None:
        for old, new in pairs:
            if old not in self._partners and new not in self._origins:
                self._partners[old], self._origins[new] = new, old


def _children(parent: Block | None, is_paragraph: bool) -> list[Block]:
    return [block for block in (parent.children if parent else ()) if block.is_paragraph == is_paragraph]


def _with_unique(
    olds: Sequence[Block], news: Sequence[Block], key: Callable[[Block], Hashable]
) -> Iterator[tuple[Block, Block]]:
    """Yield the pairs of blocks with a key that no other block of either version has."""
    old_counts, new_counts = Counter(map(key, olds)), Counter(map(key, news))
    by_key = {key(block): block for block in news}
    return ((old, by_key[key(old)]) for old in olds if old_counts[key(old)] == 1 == new_counts[key(old)])


def _words(block: Block) -> frozenset[_Word]:
    # A block without a name of its own, such as a test case or a chapter, is mostly named by its first words.
    heading = b" ".join((block.name, next(filter(WORD.search, block.lines), b"")))
    texts = ((block.label, _LABEL_WEIGHT), (heading, _HEADING_WEIGHT), (block.lead, 1))
    named = ((word, weight) for text, weight in texts for word in WORD.findall(text))
    return frozenset((*named, *zip(block.words, repeat(1))))
