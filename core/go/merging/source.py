"""A Go file as lines of tokens, so that the spaces with which gofmt aligns them make no difference."""

from typing import NamedTuple

from tree_sitter import Node

from .. import syntax

_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(NamedTuple):
    """One token of a line."""

    # Its type in the grammar. That of punctuation or a keyword is its text.
    kind: str
    text: bytes
    # The white space in front of it.
    space: bytes

    @property
    def is_name(self) -> bool:
        """Whether it is an identifier of any kind."""
        return self.kind.endswith("identifier")

    @property
    def is_word(self) -> bool:
        """Whether it is a name or a literal, which tell more about a line than punctuation and keywords do."""
        return self.is_name or self.kind.endswith("_literal")


class Line(NamedTuple):
    """One line of a file. A token of several lines is on the first of them."""

    text: bytes
    tokens: tuple[Token, ...]
    # Whether it has part of a raw string or a comment of several lines, in which all white space counts.
    is_verbatim: bool = False

    @property
    def indent(self) -> bytes:
        """The white space at its start."""
        return self.text[: len(self.text) - len(self.text.lstrip())] if self.text.strip() else b""

    @property
    def key(self) -> bytes:
        """What it is compared by."""
        return self.text if self.is_verbatim else self.indent + b" ".join(token.text for token in self.tokens)

    @property
    def depths(self) -> list[int]:
        """1 for each bracket that it opens, and -1 for each that it closes, in order."""
        return [_DEPTHS[token.kind] for token in self.tokens if token.kind in _DEPTHS]


class Source:
    """A parsed Go file."""

    def __init__(self, text: bytes) -> None:
        self.root = syntax.parse(text)
        rows = text.split(b"\n")
        tokens: list[list[Token]] = [[] for _ in rows]
        verbatim: set[int] = set()
        previous_end = 0
        for node in syntax.tokens(self.root):
            first, last = node.start_point.row, node.end_point.row
            space = text[previous_end : node.start_byte].rpartition(b"\n")[2]
            tokens[first].append(Token(node.type, text[node.start_byte : node.end_byte], space))
            verbatim.update(range(first, last + 1) if last > first else ())
            previous_end = node.end_byte
        self.lines = [Line(row, tuple(tokens[at]), at in verbatim) for at, row in enumerate(rows)]

    def siblings_at(self, rows: range) -> list[Node]:
        """Return the nodes of one parent that fill exactly these lines, without comments. Other lines give none."""
        code = [row for row in rows if any(token.kind != "comment" for token in self.lines[row].tokens)]
        parent = self.root
        while code:
            inside = [
                node for node in syntax.parts(parent) if node.start_point.row <= code[-1] and _last_row(node) >= code[0]
            ]
            if inside and inside[0].start_point.row == code[0] and _last_row(inside[-1]) == code[-1]:
                is_wrapper = len(inside) == 1 and inside[0].type == "statement_list"
                if not is_wrapper:
                    return inside
            if len(inside) != 1:
                break
            parent = inside[0]
        return []


def _last_row(node: Node) -> int:
    """Return the last line of a node, without the line feed that ends some."""
    return node.end_point.row - (node.end_point.column == 0)
