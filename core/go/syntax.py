"""Parsing Go source with tree-sitter, and reading its nodes.

Most functions accept None for a node, so that lookups can be chained without checks.
"""

import ast
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cache

import tree_sitter_go
from tree_sitter import Language, Node, Parser

STRINGS = ("interpreted_string_literal", "raw_string_literal")


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_go.language()))


def parse(source: bytes) -> Node:
    """Parse a Go file and return its root. Syntax errors become error nodes, which `first_error` finds."""
    root = _parser().parse(source).root_node
    return _parse_with_new_expressions(source, root) if root.has_error else root


def _parse_with_new_expressions(source: bytes, root: Node) -> Node:
    """Parse again, allowing Go 1.26's `new(expression)`, which the grammar predates.

    Under another name of the same length, that is an ordinary call.
    """
    buffer = bytearray(source)
    while error := first_error(root):
        line_start = buffer.rfind(b"\n", 0, error.start_byte) + 1
        at = buffer.rfind(b"new(", line_start, error.end_byte + len(b"new("))
        if at < 0:
            break
        buffer[at : at + len(b"new")] = b"neW"
        root = _parser().parse(buffer).root_node
    # Nodes read their text from the buffer when asked, so this gives them the real spelling.
    buffer[:] = source
    return root


def first_error(node: Node) -> Node | None:
    """Return the first syntax error in or below a node, or None."""
    if not node.has_error:
        return None
    while not node.is_error and (inner := next((child for child in node.children if child.has_error), None)):
        node = inner
    return node


def text(node: Node | None) -> str:
    """Return a node's source text."""
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    """Return the child that the grammar gives this field name, or None."""
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None) -> list[Node]:
    """Return a node's children, without punctuation and comments."""
    return [child for child in node.named_children if child.type != "comment"] if node else []


def walk(node: Node | None) -> Iterator[Node]:
    """Yield a node and all the named nodes below it, in the order of the source."""
    stack = [node] if node else []
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.named_children)


def leaves_on(root: Node, rows: Iterable[int]) -> Iterator[Node]:
    """Yield the named nodes without named children that touch any of some rows, in the order of the source."""
    wanted = sorted(rows)
    stack = [root]
    while stack:
        node = stack.pop()
        at = bisect_left(wanted, node.start_point.row)
        if at < len(wanted) and wanted[at] <= node.end_point.row:
            if node.named_child_count:
                stack += reversed(node.named_children)
            else:
                yield node


def tokens(root: Node) -> Iterator[Node]:
    """Yield the tokens of a tree in order, comments included."""
    stack = [root]
    while stack:
        node = stack.pop()
        if node.child_count and node.type not in STRINGS:
            stack += reversed(node.children)
        elif (node.text or b"").strip():
            yield node


def ancestors(node: Node) -> Iterator[Node]:
    """Yield the nodes that hold a node, from its parent up to the file."""
    while parent := node.parent:
        yield parent
        node = parent


def string_value(literal: Node) -> str:
    """Return the value of a string literal."""
    quoted = text(literal)
    if literal.type == "raw_string_literal" or "\\" not in quoted:
        return quoted[1:-1]
    try:
        # Go's escapes are a subset of Python's.
        return ast.literal_eval(quoted)
    except (SyntaxError, ValueError):
        return quoted[1:-1]


def specs(root: Node, declaration: str, spec: str) -> Iterator[Node]:
    """Yield the entries of a file's top-level import, type, const or var declarations, grouped or not."""
    for node in root.named_children:
        if node.type == declaration:
            for child in node.named_children:
                yield from (entry for entry in (child, *child.named_children) if entry.type == spec)


def imports(root: Node) -> Iterator[tuple[str, str, Node]]:
    """Yield each import's local name, path and node.

    An unnamed import gets the last element of its path. `package_names.likely_name` would be wrong for Kubernetes' API
    packages: k8s.io/api/autoscaling/v2 really is named v2.
    """
    for spec in specs(root, "import_declaration", "import_spec"):
        if literal := field(spec, "path"):
            path = string_value(literal)
            yield text(field(spec, "name")) or path.rpartition("/")[2], path, spec
