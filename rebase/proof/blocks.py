"""The named blocks of a file, such as functions, list entries and YAML documents, going by indentation alone."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from .lines import Lines, common_length, is_code, is_property, is_significant

_NEW_DOCUMENT = b"---"
# These go on with the block above, as in `} else {` or the end of a long signature.
_CLOSERS = (b")", b"}", b"]")
_NAME_FIELD = re.compile(rb'"?name"?\s*[:=]\s*\S', re.IGNORECASE)
_TOKEN = re.compile(rb"\w+|\S")


class Block:
    """A line that opens a block, and the code in it. No line has its indentation."""

    def __init__(self, heading: bytes, depth: int) -> None:
        self.heading = heading
        self.depth = depth
        self.lines: list[bytes] = []
        self._name_field = heading if _NAME_FIELD.match(heading.removeprefix(b"- ")) else b""
        self._kind = b""
        self._inner_depth: int | None = None

    def add(self, line: bytes, depth: int) -> None:
        """Add the next line of code."""
        self.lines.append(line)
        if self._inner_depth is None:
            self._inner_depth = depth
        # A Kubernetes object has its name in `metadata`, which follows `kind`.
        if not self._name_field and (self._kind or depth <= self._inner_depth) and _NAME_FIELD.match(line):
            self._name_field = line
        if self.heading == _NEW_DOCUMENT and not depth and line.startswith(b"kind:"):
            self._kind = line

    @cached_property
    def name(self) -> bytes:
        """What tells it from its neighbours: its `kind` and `name` fields, if it has any, and its heading."""
        return b" ".join(dict.fromkeys(filter(None, (self._kind, self._name_field, self.heading))))

    @cached_property
    def counts(self) -> Counter[bytes]:
        """How often it has each line."""
        return Counter(self.lines)

    def likeness(self, other: "Block") -> tuple[bool, int, int]:
        """Return a score of how alike two names are. The start of a name says most, as a function's does."""
        own, others = _TOKEN.findall(self.name), _TOKEN.findall(other.name)
        return self.name == other.name, common_length(own, others), len({*own} & {*others})


def blocks(lines: Lines) -> list[Block]:
    """Return the blocks of a file that hold any code."""
    found: list[Block] = [Block(_NEW_DOCUMENT, -1)] if _NEW_DOCUMENT in lines else []
    open_blocks = list(found)
    for line, depth in _with_depths(lines):
        closing = depth + 1 if line.startswith(_CLOSERS) else depth
        while open_blocks and open_blocks[-1].depth >= closing:
            open_blocks.pop()
        if depth >= 0 and is_significant(line):
            for block in open_blocks:
                block.add(line, depth)
        if closing == depth:
            found.append(Block(line, depth))
            open_blocks.append(found[-1])
    return [block for block in found if block.lines]


def by_name(found: list[Block]) -> dict[bytes, Block]:
    """Return the blocks whose name no other has."""
    counts = Counter(block.name for block in found)
    return {block.name: block for block in found if counts[block.name] == 1}


def _with_depths(lines: Lines) -> Iterator[tuple[bytes, int]]:
    """Yield each line of code or of brackets, without its indentation, and how deep it is."""
    for line in lines:
        text = line.strip()
        if line == _NEW_DOCUMENT:
            yield line, -1
        elif text and not is_property(line) and (is_code(line) or not is_significant(line)):
            # The entries of a YAML list need not be indented below their key.
            yield text, len(line) - len(line.lstrip()) + text.startswith(b"- ")
