"""The named blocks of a file, such as functions, list entries and YAML documents, going by indentation alone."""

import re
from collections import Counter
from collections.abc import Iterator, Set
from functools import cached_property, lru_cache
from itertools import pairwise

from .lines import Lines, common_length, is_code, is_property, is_significant

_NEW_DOCUMENT = b"---"
# These start a part of a file that is not indented: a YAML document, or a Dockerfile's stage.
_NEW_PART = re.compile(rb"---(?:\s+#.*|\s*)$|FROM \S")
# These go on with the block above, as in `} else {` or the end of a long signature.
_CLOSERS = (b")", b"}", b"]")
# The directives of a template may have any indentation.
_DIRECTIVES = (b"{{", b"{%")
_FIELD = re.compile(rb'kind:|namespace:|"?[nN]ame"?\s*[:=]\s*\S')
# Each side's changes are followed through the same four versions.
_CACHED_FILES = 8
_GO_LABEL = re.compile(rb"\w+:")
_TOKEN = re.compile(rb"[\w-]+|\S")


class Block:
    """A line that opens a block, with the comments above it and the lines in it. No line has its indentation."""

    def __init__(self, heading: bytes, depth: int, parent: "Block | None", source: Lines, start: int) -> None:
        """Its lines are those of `source` from `start` to `stop`, without the heading."""
        self.heading = heading
        self.depth = depth
        # The part of the file that holds it.
        self.part: Block | None = parent.part or parent if parent else None
        self.stop = self._heading_at = len(source)
        # That of its first line of code, if it has one.
        self.inner_depth: int | None = None
        self._source, self._start = source, start
        self._fields: dict[bytes, bytes] = {}

    def note_field(self, line: bytes) -> None:
        """Take note of a `name` field of its own or, in a document, of its `kind` or `namespace`."""
        key = line.partition(b":")[0] if line.startswith((b"kind:", b"namespace:")) else b"name"
        if self.heading == _NEW_DOCUMENT or (key == b"name" and not self.heading.startswith(b"- name:")):
            self._fields.setdefault(key, line)

    @cached_property
    def lines(self) -> Lines:
        """Its comments and its code."""
        return [*self._source[self._start : self._heading_at], *self._source[self._heading_at + 1 : self.stop]]

    @cached_property
    def pairs(self) -> Lines:
        """A line for each pair of successive lines. In these, a new order is a change."""
        return [b"%b (above %b)" % pair for pair in pairwise(self.lines)]

    @cached_property
    def name(self) -> bytes:
        """What tells it from the others: the part of the file, its naming fields, and its heading."""
        part = self.part.name if self.part else b""
        heading = b"" if self.heading == _NEW_DOCUMENT else self.heading
        fields = (self._fields.get(key) for key in (b"name", b"namespace", b"kind"))
        return b" ".join(filter(None, (part, *fields, heading)))

    @cached_property
    def tokens(self) -> list[bytes]:
        """The words and signs of its name."""
        return _TOKEN.findall(self.name)

    @cached_property
    def counts(self) -> Counter[bytes]:
        """How often it has each line."""
        return Counter(self.lines)

    @cached_property
    def pair_counts(self) -> Counter[bytes]:
        """How often it has each pair."""
        return Counter(self.pairs)

    def is_nested_with(self, other: "Block") -> bool:
        """Return whether one of two blocks of a file holds the other, or they are the same."""
        return self._heading_at < other.stop and other._heading_at < self.stop

    def likeness(self, other: "Block", telling: Set[bytes]) -> tuple[bool, int, int, int]:
        """Return a score of how alike two names are. The `telling` words count most, and then the start."""
        shared = {*self.tokens} & {*other.tokens}
        return self.name == other.name, len(shared & telling), common_length(self.tokens, other.tokens), len(shared)


@lru_cache(_CACHED_FILES)
def blocks(lines: tuple[bytes, ...]) -> list[Block]:
    """Return the blocks of a file that hold any code."""
    source: list[bytes] = []
    open_blocks = [Block(_NEW_DOCUMENT, -1, None, source, 0)]
    found = list(open_blocks)
    source.append(_NEW_DOCUMENT)
    # Where the comments above the next line of code start.
    start = len(source)
    for line, depth in _with_depths(lines):
        is_label = (
            depth == 0 and any(block.heading.endswith(b"{") for block in open_blocks) and _GO_LABEL.fullmatch(line)
        )
        if depth is None or is_label:
            source.append(line)
            continue
        is_closer = line.startswith(_CLOSERS)
        while open_blocks and open_blocks[-1].depth >= depth + is_closer:
            open_blocks.pop().stop = start
        parent = open_blocks[-1] if open_blocks else None
        if parent and parent.inner_depth is None:
            parent.inner_depth = depth
        if parent and _FIELD.match(line):
            # A Kubernetes object has its name in `metadata`.
            is_metadata = parent.heading == b"metadata:" and not parent.depth
            (parent.part if is_metadata and parent.part else parent).note_field(line)
        if not is_closer:
            found.append(Block(line, depth, parent, source, start))
            open_blocks.append(found[-1])
        source.append(line)
        start = len(source)
    for block in open_blocks:
        block.stop = len(source)
    return [block for block in found if block.inner_depth is not None and block.name]


def by_name(found: list[Block]) -> dict[bytes, Block]:
    """Return the blocks whose name no other has."""
    counts = Counter(block.name for block in found)
    return {block.name: block for block in found if counts[block.name] == 1}


def _with_depths(lines: Lines) -> Iterator[tuple[bytes, int | None]]:
    """Yield each line without its indentation, and how deep it is. That is None for a comment or a directive."""
    for line in lines:
        text = line.strip()
        if _NEW_PART.match(line):
            yield _NEW_DOCUMENT if text.startswith(_NEW_DOCUMENT) else text, -1
        elif not text or is_property(line):
            continue
        elif text.startswith(_DIRECTIVES) or (not is_code(line) and is_significant(line)):
            yield text, None
        else:
            # The entries of a YAML list need not be indented below their key.
            yield text, len(line) - len(line.lstrip()) + text.startswith(b"- ")
