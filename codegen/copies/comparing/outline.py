"""Reading a file as declarations and lines, without what changes when code merely moves to another package.

That is the licence, the package clause, the imports, the `pkg.` before a name, and white space outside strings. Where
each name comes from is kept apart, so that a change of package can still be seen.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from tree_sitter import Node

from ....core.files import Edit, apply_edits
from ....core.go import syntax
from ....core.go.declarations import REPEATABLE_NAMES
from ..go_tree import alias_of, descendants, local_names, qualifier_of
from ..parts import spans

# A shorter line, such as `return nil`, says nothing about where a file came from.
_SIGNIFICANT_BYTES = 12
_CONSTRAINT = "//go:build "
# A comment that the compiler reads is code.
_DIRECTIVE = re.compile(r"//(go:(?!generate )|export )")
# Within a string, white space and commas are not layout. They are compared as bytes that nothing strips.
_LITERAL = bytes.maketrans(b" \t,", b"\x01\x02\x03")


class Use(NamedTuple):
    """A name that code takes from an import."""

    path: str
    name: str


@dataclass(frozen=True)
class Line:
    """A line that is not blank."""

    number: int
    # As it is written, without its indentation.
    text: bytes
    # What is compared: with its comment, and without.
    key: bytes
    code: bytes
    uses: frozenset[Use] = frozenset()


@dataclass(frozen=True, eq=False)
class Declaration:
    """A top-level declaration with its comments. A file that is not Go is one declaration without a name.

    An import for its side effects is one too, with no names, as are a build constraint and cgo's C code.
    """

    names: tuple[str, ...]
    lines: list[Line]
    node: Node | None

    @cached_property
    def identity(self) -> frozenset[str]:
        """Those of its names that no other declaration can have."""
        return frozenset(self.names) - REPEATABLE_NAMES

    @property
    def is_constraint(self) -> bool:
        """Whether it is the file's build constraint, which holds for any part that is copied."""
        return bool(self.node and self.node.type == "comment" and syntax.text(self.node).startswith(_CONSTRAINT))

    @cached_property
    def uses(self) -> Counter[Use]:
        """On how many lines it takes each name from an import."""
        return Counter(use for line in self.lines for use in line.uses)

    @cached_property
    def keys(self) -> Counter[bytes]:
        """How often it has each line."""
        return Counter(line.key for line in self.lines)

    @cached_property
    def code(self) -> list[Line]:
        """The lines that are not only comments."""
        return [line for line in self.lines if line.code]

    @cached_property
    def token_pairs(self) -> set[tuple[str, str]]:
        """Its successive tokens, by which it can be recognised under another name."""
        tokens = syntax.tokens(self.node) if self.node else ()
        return set(pairwise(syntax.text(token) for token in tokens if token.type != "comment"))


Outline = tuple[Declaration, ...]


def is_significant(key: bytes) -> bool:
    """Return whether a line is long enough for it to matter that two files share it."""
    return len(key) >= _SIGNIFICANT_BYTES


@lru_cache(maxsize=64)
def read_outline(source: bytes, *, is_go: bool = True) -> Outline:
    """Return the declarations of a file."""
    if not is_go:
        return (Declaration(("",), [line for line in _lines(source, source, source, {}) if line.key], None),)
    root = syntax.parse(source)
    imported = {name: path for _, path, spec in syntax.imports(root) for name in local_names(spec, path)}
    qualifiers: list[Edit] = []
    comments: list[Edit] = []
    strings: list[Edit] = []
    uses: dict[int, set[Use]] = {}
    for node in descendants(root):
        if node.type == "comment" and not _DIRECTIVE.match(syntax.text(node)):
            comments.append(_blank(source, node.start_byte, node.end_byte))
        elif node.type in syntax.STRINGS or node.type == "rune_literal":
            strings.append(Edit(node.start_byte, node.end_byte, (node.text or b"").translate(_LITERAL)))
        elif (qualifier := qualifier_of(node)) and not qualifier.child_count and syntax.text(qualifier) in imported:
            qualifiers.append(_blank(source, node.start_byte, node.children[1].end_byte))
            use = Use(imported[syntax.text(qualifier)], syntax.text(node.named_children[-1]))
            uses.setdefault(node.end_point.row + 1, set()).add(use)
    unqualified = apply_edits(source, [*qualifiers, *strings])
    lines = _lines(source, unqualified, apply_edits(unqualified, comments), uses)
    outline = [_blank_import(spec, path) for _, path, spec in syntax.imports(root) if alias_of(spec) == "_"]
    outline += _comments_for_the_compiler(root)
    row, offset = 0, 0
    for span in spans(root):
        # A span starts at the end of the line before it.
        first = row + source.count(b"\n", offset, span.start) + 1
        row, offset = row + source.count(b"\n", offset, span.end), span.end
        outline.append(Declaration(span.names, [line for line in lines[first : row + 1] if line.key], span.node))
    return tuple(outline)


def _blank_import(spec: Node, path: str) -> Declaration:
    text = f'import _ "{path}"'.encode()
    return Declaration((), [Line(spec.start_point.row + 1, text, _key(text), _key(text))], spec)


def _comments_for_the_compiler(root: Node) -> Iterator[Declaration]:
    """Yield a file's build constraint, and the C code above its import of "C"."""
    for comment in takewhile(lambda node: node.type == "comment", root.named_children):
        if syntax.text(comment).startswith(_CONSTRAINT):
            yield Declaration((), _as_code(comment), comment)
    for spec in (spec for _, path, spec in syntax.imports(root) if path == "C"):
        node, comments = spec, _comments_above(spec)
        while not comments and node.parent:
            node, comments = node.parent, _comments_above(node.parent)
        if comments:
            yield Declaration((), [line for comment in comments for line in _as_code(comment)], comments[0])


def _comments_above(node: Node) -> list[Node]:
    comments: list[Node] = []
    while (previous := node.prev_named_sibling) and previous.type == "comment":
        comments.insert(0, node := previous)
    return comments


def _as_code(comment: Node) -> list[Line]:
    rows = enumerate((comment.text or b"").split(b"\n"), comment.start_point.row + 1)
    return [Line(number, text.strip(), _key(text), _key(text)) for number, text in rows if text.strip()]


def _blank(source: bytes, start: int, end: int) -> Edit:
    """Return the edit that makes a range white space, and keeps every offset and line number."""
    return Edit(start, end, b"\n".join(b" " * len(line) for line in source[start:end].split(b"\n")))


def _lines(source: bytes, with_comments: bytes, code: bytes, uses: dict[int, set[Use]]) -> list[Line]:
    rows = zip(source.split(b"\n"), with_comments.split(b"\n"), code.split(b"\n"), strict=True)
    return [
        Line(number, text.strip(), _key(full), _key(bare), frozenset(uses.get(number, ())))
        for number, (text, full, bare) in enumerate(rows, 1)
    ]


def _key(line: bytes) -> bytes:
    return b"".join(line.split()).replace(b"interface{}", b"any")
