"""Go syntax, by tree-sitter."""

import ast
from collections.abc import Iterator
from functools import cache

import tree_sitter_go
from tree_sitter import Language, Node, Parser

STRINGS = ("interpreted_string_literal", "raw_string_literal")


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_go.language()))


def parse(source: bytes) -> Node:
    root = _parser().parse(source).root_node
    # The grammar predates Go 1.26's new(expression). Under another name of the same length, that is a plain call.
    while (error := first_error(root)) and (at := _new_before(source, error)) >= 0:
        source = source[:at] + b"neW" + source[at + 3 :]
        root = _parser().parse(source).root_node
    return root


def _new_before(source: bytes, error: Node) -> int:
    line_start = source.rfind(b"\n", 0, error.start_byte) + 1
    return source.rfind(b"new(", line_start, error.end_byte + len(b"new("))


def first_error(node: Node) -> Node | None:
    if not node.has_error:
        return None
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    """A node's children, less punctuation and comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def string_value(literal: Node) -> str:
    quoted = text(literal)
    if literal.type == "raw_string_literal" or "\\" not in quoted:
        return quoted[1:-1]
    try:
        # Go's escapes are a subset of Python's.
        return ast.literal_eval(quoted)
    except (SyntaxError, ValueError):
        return quoted[1:-1]


def specs(root: Node, declaration: str, spec: str) -> Iterator[Node]:
    """The entries of a file's top-level import, type, const or var declarations, grouped or not."""
    for node in root.named_children:
        if node.type == declaration:
            for child in node.named_children:
                yield from (entry for entry in (child, *child.named_children) if entry.type == spec)


def imports(root: Node) -> Iterator[tuple[str, str, Node]]:
    """Each import's local name, path and node. An unnamed one is taken to be called as its path ends."""
    for spec in specs(root, "import_declaration", "import_spec"):
        if literal := field(spec, "path"):
            path = string_value(literal)
            yield text(field(spec, "name")) or path.rpartition("/")[2], path, spec
