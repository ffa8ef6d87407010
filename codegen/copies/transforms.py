"""The transforms of kfork.toml, which adapt upstream's code to the package that holds the copy."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from tree_sitter import Node

from ...core.config import Transform
from ...core.files import Edit, apply_edits
from ...core.go import syntax
from ...core.go.declarations import local_declaration
from ..constraints.header import read_header
from .go_tree import (
    alias_of,
    descendants,
    is_literal_key,
    local_names,
    package_clause,
    package_level_uses,
    package_name,
    qualifier_of,
)
from .imports import add_import
from .packages import declared_in


class Transformed(NamedTuple):
    """A file after a transform, and those of the transform's `subjects` that were found in it."""

    source: bytes
    matched: set[str]


def apply_transform(
    source: bytes, transform: Transform, *, is_go: bool, left_upstream: Set[str] = frozenset()
) -> Transformed:
    """Apply a transform to a file. Only `replace` applies to files that are not Go.

    Comments above the package clause, such as the licence, are never changed. `left_upstream` holds the exported names
    of upstream's package that the copy's package lacks, which is what the `*` of `qualify` stands for.
    """
    to = transform.to or ""
    if transform.replace is not None:
        return _replace_text(source, transform.replace, to, start=read_header(source).end if is_go else 0)
    if not is_go:
        return Transformed(source, set())
    root = syntax.parse(source)
    if transform.qualify:
        return _qualify(source, root, transform, left_upstream)
    if transform.package is not None:
        edits = _rename_package(root, transform.package)
    elif transform.import_path is not None:
        edits = _move_imports(root, transform.import_path, to, transform.alias)
    else:
        edits = _rename_identifier(source, root, transform.rename or "", to)
    if not edits:
        return Transformed(source, set())
    result = apply_edits(source, edits)
    if transform.import_path is not None:
        result = _sort_imports(result)
    return Transformed(result, set(transform.subjects))


def _replace_text(source: bytes, old: str, new: str, *, start: int) -> Transformed:
    """Replace plain text from the offset `start` on."""
    body = source[start:]
    if old.encode() not in body:
        return Transformed(source, set())
    return Transformed(source[:start] + body.replace(old.encode(), new.encode()), {old})


def _rename_package(root: Node, package: str) -> list[Edit]:
    """Return the edit that renames the package. An external test package keeps its `_test`."""
    parts = syntax.parts(package_clause(root))
    if not parts:
        return []
    name = parts[0]
    suffix = "_test" if syntax.text(name).endswith("_test") else ""
    return [Edit(name.start_byte, name.end_byte, (package + suffix).encode())]


def _move_imports(root: Node, old: str, new: str, alias: str | None) -> list[Edit]:
    """Return the edits that change the import path `old`, and those below it, to start with `new`.

    With an `alias`, the package `old` itself gets that name.
    """
    edits: list[Edit] = []
    for _, path, spec in syntax.imports(root):
        literal = syntax.field(spec, "path")
        if literal is None or not (path == old or path.startswith(f"{old}/")):
            continue
        if alias and path == old and alias_of(spec) not in (".", "_"):
            edits += _rename_qualifiers(root, local_names(spec, path), alias)
            named = f'"{new}"' if alias == package_name(new) else f'{alias} "{new}"'
            edits.append(Edit(spec.start_byte, spec.end_byte, named.encode()))
            continue
        moved = new + path.removeprefix(old)
        replacement = f'"{moved}"'
        # The code still calls the package by its old name.
        if not alias_of(spec) and package_name(moved) != package_name(path):
            replacement = f"{package_name(path)} {replacement}"
        edits.append(Edit(literal.start_byte, literal.end_byte, replacement.encode()))
    return edits


def _rename_qualifiers(root: Node, old: Set[str], new: str) -> list[Edit]:
    """Return the edits that change `pkg.Name` to `new.Name`, where `pkg` is one of `old` and not a local variable."""
    qualifiers = (qualifier_of(node) for node in descendants(root))
    return [
        Edit(node.start_byte, node.end_byte, new.encode())
        for node in qualifiers
        if node and syntax.text(node) in old and (node.type != "identifier" or not local_declaration(node))
    ]


def _sort_imports(source: bytes) -> bytes:
    """Sort imports as gofmt does: by path, within each block of consecutive lines."""
    lines = source.split(b"\n")
    path_at: dict[int, str] = {}
    blocks: list[list[int]] = []
    for _, path, spec in syntax.imports(syntax.parse(source)):
        row = spec.start_point.row
        is_in_list = spec.parent is not None and spec.parent.type == "import_spec_list"
        shares_line = re.search(rb"[();]", lines[row].partition(b"//")[0])
        if not is_in_list or shares_line:
            continue
        if row - 1 not in path_at:
            blocks.append([])
        blocks[-1].append(row)
        path_at[row] = path
    for rows in blocks:
        lines[rows[0] : rows[-1] + 1] = [lines[row] for row in sorted(rows, key=lambda row: path_at[row])]
    return b"\n".join(lines)


def _rename_identifier(source: bytes, root: Node, old: str, new: str) -> list[Edit]:
    """Return the edits that rename an identifier, also where a comment starts with it, as a doc comment does."""
    uses = _local_uses(root, (old,), ("identifier", "type_identifier", "field_identifier"))
    edits = [Edit(node.start_byte, node.end_byte, new.encode()) for node in uses]
    if not edits:
        return []
    doc_comment = re.compile(rb"// (%b)\b" % re.escape(old.encode()))
    header_end = read_header(source).end
    comments = (node for node in descendants(root) if node.type == "comment" and node.start_byte > header_end)
    for comment in comments:
        if found := doc_comment.match(source, comment.start_byte):
            edits.append(Edit(found.start(1), found.end(1), new.encode()))
    return edits


def _qualify(source: bytes, root: Node, transform: Transform, left_upstream: Set[str]) -> Transformed:
    """Prefix each use of the transform's names with its package, and import that package if the file does not."""
    path = transform.to or ""
    has_wildcard = "*" in transform.qualify
    named = _local_uses(root, transform.subjects, ("identifier", "type_identifier"))
    uses = {node for node in named if not is_literal_key(node)}
    if has_wildcard:
        uses.update(package_level_uses(root, left_upstream - declared_in(source)))
    existing = next((spec for _, imported, spec in syntax.imports(root) if imported == path), None)
    name = (alias_of(existing) if existing else transform.alias) or package_name(path)
    result = apply_edits(source, (Edit(node.start_byte, node.start_byte, f"{name}.".encode()) for node in uses))
    if uses and existing is None:
        # A plain list of names keeps its own import declaration, since that is the text that locks hold for it.
        apart = not has_wildcard and not transform.alias
        result = add_import(result, path, "" if name == package_name(path) else name, apart=apart)
    return Transformed(result, {syntax.text(node) for node in uses})


def _local_uses(root: Node, names: tuple[str, ...], node_types: tuple[str, ...]) -> Iterator[Node]:
    """Yield the nodes of these types that spell one of the names, except in `pkg.Name` for an imported `pkg`."""
    imported = {name for _, path, spec in syntax.imports(root) for name in local_names(spec, path)}
    for node in descendants(root):
        if node.type in node_types and node.parent and syntax.text(node) in names:
            qualifier = qualifier_of(node.parent)
            if qualifier is None or qualifier == node or syntax.text(qualifier) not in imported:
                yield node
