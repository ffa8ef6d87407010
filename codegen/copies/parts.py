"""Cutting a Go file into its top-level declarations, and keeping those that `only` or `omit` choose."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from ...core.files import Edit, apply_edits
from ...core.go import declarations, syntax
from .imports import prune_imports


class Span(NamedTuple):
    """A top-level declaration with the comments above it. A group in parentheses is one declaration."""

    # A method is named like `Store.Get`.
    names: tuple[str, ...]
    node: Node
    # It starts where the declaration before it ends, so removing it leaves no extra blank line.
    start: int
    end: int


class Part(NamedTuple):
    """What a copy takes of a file."""

    # None if the file has none of what was asked for.
    data: bytes | None
    # The names that were given, and that the file does not declare.
    unknown: list[str]


def spans(root: Node) -> Iterator[Span]:
    """Yield a file's declarations, other than its imports."""
    start = 0
    for node in syntax.parts(root):
        after = node.next_named_sibling
        has_comment = after is not None and after.type == "comment" and after.start_point.row == node.end_point.row
        end = after.end_byte if after and has_comment else node.end_byte
        if node.type in ("function_declaration", "method_declaration"):
            yield Span((declarations.function_name(node),), node, start, end)
        elif node.type not in ("package_clause", "import_declaration"):
            yield Span(tuple(map(syntax.text, declarations.declared_names(node))), node, start, end)
        start = end


def patterns_of(name: str) -> set[str]:
    """Return the entries of `only` or `omit` that choose a name: itself and, for a method, `Type.*`."""
    receiver, dot, _ = name.partition(".")
    return {name, f"{receiver}.*"} if dot else {name}


def select_declarations(source: bytes, only: Sequence[str], omit: Sequence[str]) -> Part:
    """Return a file with `only` these declarations or else with all but those to `omit`, and the imports they use."""
    root = syntax.parse(source)
    given = {*only, *omit}
    found: set[str] = set()
    cuts: list[Edit] = []
    for span in spans(root):
        chosen_by = {pattern for name in span.names for pattern in patterns_of(name)} & given
        found |= chosen_by
        if bool(chosen_by) != bool(only):
            cuts.append(Edit(span.start, span.end, b""))
    unknown = [name for name in (*only, *omit) if name not in found]
    return Part(None if only and not found else prune_imports(apply_edits(source, cuts), root), unknown)
