"""Extracting one function from a Go file, as a Go file of its own."""

import re

from tree_sitter import Node

from ...core.go import syntax
from .go_tree import descendants, local_names, package_clause, qualifier_of

_LICENCE = re.compile(rb"copyright|licen[sc]e", re.IGNORECASE)


def extract_function(source: bytes, function: str) -> bytes | None:
    """Return a file with the licence, one function and the imports that it uses, or None if there is no such function.

    `function` is `Name` or `Type.Method`. The spelling `(*Type).Method` works too.
    """
    root = syntax.parse(source)
    declaration = _find_function(root, re.sub(r"[(*)]", "", function))
    clause = package_clause(root)
    if declaration is None or clause is None:
        return None
    parts = [_file_header(source, clause)]
    if imports := _used_imports(root, declaration):
        parts.append(_import_declaration(imports).encode())
    parts.append(source[_start_of_doc_comment(declaration) : declaration.end_byte])
    return b"\n\n".join(parts) + b"\n"


def _find_function(root: Node, name: str) -> Node | None:
    for node in root.named_children:
        if node.type in ("function_declaration", "method_declaration") and _declared_name(node) == name:
            return node
    return None


def _declared_name(declaration: Node) -> str:
    """Return `Name` for a function, and `Type.Method` for a method."""
    name = syntax.text(syntax.field(declaration, "name"))
    if receiver := syntax.field(declaration, "receiver"):
        for node in descendants(receiver):
            if node.type == "type_identifier":
                return f"{syntax.text(node)}.{name}"
    return name


def _file_header(source: bytes, clause: Node) -> bytes:
    """Return the source through the package clause, without the package's doc comment unless that is the licence."""
    doc_start = _start_of_doc_comment(clause)
    if _LICENCE.search(source[doc_start : clause.start_byte]):
        return source[: clause.end_byte]
    return source[:doc_start] + source[clause.start_byte : clause.end_byte]


def _start_of_doc_comment(node: Node) -> int:
    """Return the offset of the comment lines directly above a node, or of the node itself if there are none."""
    while (comment := node.prev_named_sibling) and comment.type == "comment":
        previous = comment.prev_named_sibling
        trails_code = previous is not None and previous.end_point.row == comment.start_point.row
        if trails_code or comment.end_point.row + 1 != node.start_point.row:
            break
        node = comment
    return node.start_byte


def _used_imports(root: Node, declaration: Node) -> list[tuple[str, Node]]:
    """Return the path and the node of each import that a declaration may use, sorted by path."""
    used = {syntax.text(qualifier) for node in descendants(declaration) if (qualifier := qualifier_of(node))}
    # There is no telling which names come from a dot import, so it is always kept.
    used.add(".")
    imports = [(path, spec) for _, path, spec in syntax.imports(root) if local_names(spec, path) & used]
    return sorted(imports, key=lambda entry: entry[0])


def _import_declaration(imports: list[tuple[str, Node]]) -> str:
    """Format imports as goimports does: the standard library's, a blank line, then the others."""
    standard = "".join(f"\t{syntax.text(spec)}\n" for path, spec in imports if _is_standard_library(path))
    others = "".join(f"\t{syntax.text(spec)}\n" for path, spec in imports if not _is_standard_library(path))
    blocks = "\n".join(block for block in (standard, others) if block)
    return f"import (\n{blocks})"


def _is_standard_library(path: str) -> bool:
    return "." not in path.partition("/")[0]
