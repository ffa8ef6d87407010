"""Settings that a merged file has twice, because both sides added one at different places. Only one of them counts."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from .blocks import Block, outline
from .deletions import bare
from .lines import Lines, delta
from .setting_syntax import Setting, Syntax, syntax_of

# The branches of a Makefile's or a template's conditions need not be indented, and may exclude each other.
_OTHER_BRANCH = re.compile(rb"^(?:\{[{%]-? *)?(?:el(?:se|if)\b|end(?:if)?\b(?s:.*)^(?:\{[{%]-? *)?if)", re.MULTILINE)


class _Repeat(NamedTuple):
    """Two items of one block that set the same thing."""

    key: bytes
    first: Block
    second: Block


def repeated_settings(path: str, base: Lines, upstream: Lines, fork: Lines, result: Lines) -> list[bytes]:
    """Return the lines of the result that set one thing twice in a block, if both sides have added that setting."""
    syntax = syntax_of(path)
    if syntax is None:
        return []
    keys = _added_keys(syntax, base, upstream) & _added_keys(syntax, base, fork)
    repeats = list(_repeats(syntax, keys, result)) if keys else []
    if not repeats:
        return []
    before, by_upstream, by_fork = (
        Counter(repeat.key for repeat in _repeats(syntax, keys, lines)) for lines in (base, upstream, fork)
    )
    new = Counter(repeat.key for repeat in repeats) - ((by_upstream + by_fork - before) | by_upstream | by_fork)
    return [item.heading for item in dict.fromkeys(item for key, *items in repeats if key in new for item in items)]


def _added_keys(syntax: Syntax, base: Lines, side: Lines) -> set[bytes]:
    added = (bare(line) for line, count in delta(base, side).items() if count > 0)
    return {setting.key for line in added for text in (line, line.removeprefix(b"- ")) for setting in syntax(text)}


def _repeats(syntax: Syntax, keys: set[bytes], lines: Lines) -> Iterator[_Repeat]:
    """Yield each item that overrides an earlier one of its block, or is overridden by that, for some keys."""
    for block in outline(tuple(lines)).descendants():
        by_key: dict[bytes, list[tuple[Block, Setting]]] = {}
        for item, setting in _settings(syntax, block):
            if setting.key in keys:
                by_key.setdefault(setting.key, []).append((item, setting))
        for key, found in by_key.items():
            for (first, _), (second, setting) in pairwise(found):
                is_same = not setting.is_unique and [*map(bare, first.lines)] == [*map(bare, second.lines)]
                # An item starts with the comments and the directives above it.
                between = block.lines[first.stop - block.start : second.start - block.start] + second.preamble
                if not (is_same or setting.builds_on or _OTHER_BRANCH.search(b"\n".join(between))):
                    yield _Repeat(key, first, second)


def _settings(syntax: Syntax, block: Block) -> Iterator[tuple[Block, Setting]]:
    """Yield what the items of a block set. The first key of a list's entry is on the entry's own line."""
    if block.heading.startswith(b"- ") and not block.is_paragraph:
        yield from ((block, setting) for setting in syntax(bare(block.heading[2:])))
    for item in block.items:
        yield from ((item, one) for one in syntax(bare(item.heading)) if item.items or not one.needs_body)
