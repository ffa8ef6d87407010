"""The blocks of a file, such as functions, list entries, YAML documents and paragraphs, going by its layout alone."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile

from .lines import Lines, is_code, is_property, is_significant

_NEW_DOCUMENT = b"---"
# These start a part of a file that is not indented: a YAML document, a Dockerfile's stage, or a section of TOML or INI.
_NEW_PART = re.compile(rb"---(?:\s+#.*|\s*)$|FROM \S|\[\[?[A-Za-z][^][]*\]\]?\s*(?:[#;].*)?$")
# These go on with the block above, as in `} else {` or the end of a long signature.
_CLOSERS = (b")", b"}", b"]")
# The directives of a template may have any indentation.
_DIRECTIVES = (b"{{", b"{%")
# A name is a quoted string or a value of YAML, and never an expression.
_FIELD = re.compile(rb"""kind:|namespace:|"?[nN]ame"?\s*[:=]\s*["']|name: +\S.*(?<!,)$""")
_NAMED_ENTRY = b"- name:"
# The name that a line declares, in most languages.
_DECLARED = re.compile(rb"(?:(?:func|def|function|type|class)\b(?: \(.*?\))?|FROM .* (?i:AS)) ([\w-]+)")
# The key of a map's entry that is a block itself, the image of a stage that has no name, or the values of a `case`.
_KEYED = re.compile(rb""""?([\w./ -]+)"?: \{$|FROM (?:--\S+ )*([\w./-]+)\S*$|case (["\w].*):$""")
_LABEL_PART = re.compile(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# Each side's changes are followed through the same four versions, which have most lines in common.
_CACHED_FILES = 8
_CACHED_LINES = 8192
_GO_LABEL = re.compile(rb"\w+:")
WORD = re.compile(rb"[\w-]+")


def name_parts(name: bytes) -> set[bytes]:
    """Return the words that a name is made of, in lower case and in the singular."""
    return {part.lower().removesuffix(b"s") for part in _LABEL_PART.findall(name)} - {b"name", b""}


def are_related(first: bytes, second: bytes) -> bool:
    """Return whether two names share a word, so that one may be a new form of the other."""
    return first == second or not name_parts(first).isdisjoint(name_parts(second))


class Block:
    """A line of code with the comments above it and the lines indented below it. No line has its indentation."""

    is_paragraph = False

    def __init__(self, heading: bytes, depth: int, parent: "Block | None", source: Lines, start: int) -> None:
        """Its lines are those of `source` from `start` to `stop`."""
        self.heading = heading
        self.depth = depth
        self.parent = parent
        self.start = start
        self.stop = len(source) + 1
        # A block for each line of code directly in it.
        self.items: list[Block] = []
        self.follows_blank = False
        # The single line of code just above it, which may say what it is for.
        self.lead = b""
        self._source = source
        self._fields: dict[bytes, bytes] = {}

    def note_field(self, line: bytes) -> None:
        """Take note of a `name` field of its own or, in a document, of its `kind` or `namespace`."""
        key = line.partition(b":")[0] if line.startswith((b"kind:", b"namespace:")) else b"name"
        if self.heading == _NEW_DOCUMENT or (key == b"name" and not self.heading.startswith(_NAMED_ENTRY)):
            # A block with several names is a list of things, and none of them is its own.
            self._fields[key] = b"" if key in self._fields else line

    @cached_property
    def lines(self) -> tuple[bytes, ...]:
        """Its comments and its code."""
        return tuple(self._source[self.start : self.stop])

    @property
    def preamble(self) -> tuple[bytes, ...]:
        """The comments and the directives of a template above its heading."""
        return tuple(takewhile(lambda line: line != self.heading, self.lines))

    @property
    def body(self) -> tuple[bytes, ...]:
        """The lines below its heading."""
        return self.lines[len(self.preamble) + 1 :]

    @cached_property
    def pairs(self) -> Lines:
        """A line for each pair of successive lines. In these, a new order is a change."""
        return [b"%b (above %b)" % pair for pair in pairwise(self.lines)]

    @cached_property
    def counts(self) -> Counter[bytes]:
        """How often it has each line."""
        return Counter(self.lines)

    @cached_property
    def pair_counts(self) -> Counter[bytes]:
        """How often it has each pair."""
        return Counter(self.pairs)

    @cached_property
    def words(self) -> frozenset[bytes]:
        """The words of its lines."""
        return frozenset(WORD.findall(b" ".join(self.lines)))

    @cached_property
    def name(self) -> bytes:
        """Its naming fields and its heading."""
        heading = b"" if self.heading == _NEW_DOCUMENT else self.heading
        return b" ".join(filter(None, (*map(self._fields.get, (b"name", b"namespace", b"kind")), heading)))

    @cached_property
    def label(self) -> bytes:
        """The name that its author gave it, if it has one: that of a function, a type, an object or an entry."""
        if declared := not self.is_paragraph and _DECLARED.match(self.heading):
            return declared[1]
        if keyed := not self.is_paragraph and _KEYED.match(self.heading):
            return b"".join(keyed.groups(b""))
        is_named = self.heading.startswith(_NAMED_ENTRY) and not self.is_paragraph
        # The name of a document that is no Kubernetes object, such as a workflow's, is only a title.
        is_titled = self.heading == _NEW_DOCUMENT and b"kind" not in self._fields
        return self.heading if is_named else b"" if is_titled else self._fields.get(b"name", b"")

    @property
    def title(self) -> bytes:
        """What shows a person which block it is: the names of the blocks around it, and its own."""
        return b" > ".join(filter(None, (self.parent.title if self.parent else b"", self.name)))

    @cached_property
    def children(self) -> "list[Block]":
        """The blocks directly in it that hold any code, and then its paragraphs."""
        starts = [at for at, item in enumerate(self.items) if item.follows_blank or not at]
        runs = (self.items[start:stop] for start, stop in pairwise((*starts, len(self.items))))
        paragraphs = (_Paragraph(run) for run in runs if len(run) > 1 or not run[0].items)
        return [*(item for item in self.items if item.items), *(one for one in paragraphs if one.stop > one.start + 1)]

    def descendants(self) -> "Iterator[Block]":
        """Yield the blocks in it, at any depth."""
        waiting = list(self.children)
        for block in waiting:
            yield block
            waiting += block.children

    def overlaps(self, other: "Block") -> bool:
        """Return whether two blocks share a line of one file."""
        return self._source is other._source and self.start < other.stop and other.start < self.stop


class _Paragraph(Block):
    """The lines of a block from one blank line to the next."""

    is_paragraph = True

    def __init__(self, items: list[Block]) -> None:
        first = items[0]
        super().__init__(first.heading, first.depth, first.parent, first._source, first.start)
        self.stop = items[-1].stop


@lru_cache(_CACHED_FILES)
def outline(lines: tuple[bytes, ...]) -> Block:
    """Return a file as a block, whose children are its parts. Most files have one part."""
    source: list[bytes] = []
    whole = Block(b"", -2, None, source, 0)
    open_blocks = [whole]
    # Where the comments above the next line of code start.
    start = 0
    follows_blank = False
    for line, depth in filter(None, map(_with_depth, (_NEW_DOCUMENT, *lines))):
        follows_blank = follows_blank or not line
        is_label = (
            depth == 0 and any(block.heading.endswith(b"{") for block in open_blocks) and _GO_LABEL.fullmatch(line)
        )
        if depth is None or is_label:
            source += [line] if line else []
            continue
        is_closer = line.startswith(_CLOSERS)
        while open_blocks[-1].depth >= depth + is_closer:
            open_blocks.pop().stop = start
        if not is_closer:
            open_blocks.append(_add(open_blocks[-1], Block(line, depth, open_blocks[-1], source, start), follows_blank))
        source.append(line)
        start, follows_blank = len(source), False
    for block in open_blocks:
        block.stop = len(source)
    whole.children = [part for part in whole.items if part.items]
    return whole


def _add(parent: Block, block: Block, follows_blank: bool) -> Block:
    """Make a block the last item of another, and return it."""
    block.follows_blank = follows_blank
    if parent.items and not (follows_blank or parent.items[-1].items):
        block.lead = parent.items[-1].heading
    parent.items.append(block)
    if _FIELD.match(block.heading):
        # A Kubernetes object has its name in `metadata`.
        is_metadata = parent.heading == b"metadata:" and not parent.depth
        (parent.parent if is_metadata and parent.parent else parent).note_field(block.heading)
    return block


@lru_cache(_CACHED_LINES)
def _with_depth(line: bytes) -> tuple[bytes, int | None] | None:
    """Return a line of text without its indentation, and how deep it is. That is None for a line that is no code."""
    text = line.strip()
    if _NEW_PART.match(line):
        return _NEW_DOCUMENT if text.startswith(_NEW_DOCUMENT) else text, -1
    if is_property(line):
        return None
    if not text or text.startswith(_DIRECTIVES) or (not is_code(line) and is_significant(line)):
        return text, None
    # The entries of a YAML list need not be indented below their key.
    return text, len(line) - len(line.lstrip()) + text.startswith(b"- ")
