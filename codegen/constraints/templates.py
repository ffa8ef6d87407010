"""Finding the Go source in a file: the file's own, or templates in its strings."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from . import lines
from .header import Header, skip_comments, source_start
from .lines import Line

if TYPE_CHECKING:
    from tree_sitter import Node

# What a constraint line holds, however it is quoted. It only spares a parse.
SIGNS = re.compile(rb"go:build|\+build")


class UnparsedError(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


class Unit(NamedTuple):
    """One Go file, or one template of one."""

    lines: list[Line]
    # The lines that gofmt takes for constraints, in groups that belong together.
    groups: list[list[Line]]
    producers: set[str]
    # None for a template, in which it can't be known what comes first.
    header: Header | None = None


def template(parts: list[Line]) -> Unit:
    groups: list[list[Line]] = [[]]
    in_block = False
    for line in parts:
        if not in_block and line.constraint and line.whole:
            groups[-1].append(line)
        elif line.text and not line.text.startswith("//"):
            # Code, or a template action that may choose between two constraints.
            groups.append([])
        in_block, _ = skip_comments(line.text, in_block)
    return Unit(parts, [group for group in groups if group], {name for line in parts if (name := line.producer)})


def go_units(data: bytes, header: Header) -> list[Unit]:
    producers = {name for line in header.lines if (name := line.producer)}
    groups = [header.constraints] if header.constraints else []
    # Searched for as bytes first, since this is all that most files need.
    if data.find(b"go:build", header.end) < 0 and data.find(b"+build", header.end) < 0:
        return [Unit(header.lines, groups, producers, header)]
    from ...core.go import syntax as gosyntax

    root = gosyntax.parse(data)
    everything = list(lines.split(data, source_start(data), len(data)))
    by_start = {line.text_start: line for line in everything}
    strays: list[Line] = []
    strings: dict[int, Node] = {}
    for sign in SIGNS.finditer(data, header.end):
        node = root.descendant_for_byte_range(sign.start(), sign.start() + 1)
        if node and node.type == "comment":
            if (line := by_start.get(node.start_byte)) and line.constraint:
                strays.append(line)
            continue
        if node and node.parent and node.parent.type in gosyntax.STRINGS:
            node = node.parent
        if node is None or node.type not in gosyntax.STRINGS:
            raise UnparsedError("it is not valid Go", data.count(b"\n", 0, sign.start()) + 1)
        while node.parent and node.parent.type == "binary_expression":
            node = node.parent
        strings[node.start_byte] = node
    own = Unit(everything, [*groups, *([strays] if strays else [])], producers, header)
    return [own, *(template(lines.joined(list(_go_string_lines(data, node)))) for node in strings.values())]


def _go_string_lines(data: bytes, expression: "Node") -> Iterator[Line | None]:
    pending = [expression]
    while pending:
        node = pending.pop()
        if node.type == "binary_expression":
            pending += reversed(node.named_children)
        elif node.type.endswith("_string_literal"):
            yield from lines.split(data, node.start_byte + 1, node.end_byte - 1, escapes=node.type[0] == "i")
        elif node.type != "comment":
            yield None


def python_units(data: bytes) -> list[Unit]:
    """`data` is UTF-8."""
    import libcst as cst

    try:
        module = cst.parse_module(data.decode())
    except cst.ParserSyntaxError as error:
        raise UnparsedError("it is not valid Python", error.raw_line) from error
    chains: list[list[Line | None]] = []

    class Strings(cst.CSTVisitor):
        # Literals and comments are met in the order of the file, so each is found by its text after the last.
        offset = 0
        depth = 0

        def on_visit(self, node: cst.CSTNode) -> bool:
            if _is_concatenation(node):
                chains.extend([] if self.depth else [[]])
                self.depth += 1
            elif isinstance(node, cst.Comment):
                self.skip(node.value)
            elif isinstance(node, cst.SimpleString | cst.FormattedString):
                start, quote = self.skip(module.code_for_node(node)), len(node.quote)
                chains.extend([] if self.depth else [[]])
                inside = start + len(node.prefix) + quote, self.offset - quote
                chains[-1] += lines.split(data, *inside, escapes="r" not in node.prefix)
                return False
            self.mark_other_operand(node)
            return True

        def on_leave(self, original_node: cst.CSTNode) -> None:
            self.depth -= _is_concatenation(original_node)
            self.mark_other_operand(original_node)

        def mark_other_operand(self, node: cst.CSTNode) -> None:
            is_text = _is_concatenation(node) or isinstance(node, cst.SimpleString | cst.FormattedString)
            if self.depth and isinstance(node, cst.BaseExpression) and not is_text:
                chains[-1].append(None)

        def skip(self, code: str) -> int:
            start = data.find(code.encode(), self.offset)
            if start < 0:
                raise UnparsedError("a string can't be placed", data.count(b"\n", 0, self.offset) + 1)
            self.offset = start + len(code.encode())
            return start

    def _is_concatenation(node: cst.CSTNode) -> bool:
        added = isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add)
        return added or isinstance(node, cst.ConcatenatedString)

    module.visit(Strings())
    return [template(lines.joined(chain)) for chain in chains if any(line and "build" in line.text for line in chain)]
