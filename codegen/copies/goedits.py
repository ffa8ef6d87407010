"""Cutting one function out of a Go file, and the transforms that fit a copy to its new home."""

import re
from collections.abc import Iterator
from itertools import groupby

from tree_sitter import Node

from ...core.config import Transform
from ...core.files import Edit, edited
from ...core.go import syntax as gosyntax
from ...core.go.syntax import field, text
from ..constraints.header import read_header


def _descendants(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def _package_clause(root: Node) -> Node | None:
    return next((node for node in root.named_children if node.type == "package_clause"), None)


def _guessed_name(path: str) -> str:
    """The name that a package most likely gives itself."""
    *_, before, last = ["", *path.split("/")]
    # In Kubernetes, a folder v1 is a package of that name. From v2 on it is usually a module's major version.
    last = before if re.fullmatch(r"v(?:[2-9]|\d\d+)", last) else last
    return re.sub(r"^go-|-go$|\.v\d+$", "", last).replace("-", "")


def _names_of(spec: Node, path: str) -> set[str]:
    alias = text(field(spec, "name"))
    return {alias} if alias else {_guessed_name(path), path.rpartition("/")[2]}


def _qualifier(node: Node) -> Node | None:
    """The `a` of `a.B`, given the whole."""
    return field(node, {"selector_expression": "operand", "qualified_type": "package"}.get(node.type, "-"))


def _with_doc_comment(node: Node) -> int:
    while (above := node.prev_named_sibling) and above.type == "comment":
        trails_code = (code := above.prev_named_sibling) and code.end_point.row == above.start_point.row
        if above.end_point.row + 1 != node.start_point.row or trails_code:
            break
        node = above
    return node.start_byte


def _declared_name(declaration: Node) -> str:
    receiver = field(declaration, "receiver")
    types = (node for node in _descendants(receiver) if node.type == "type_identifier") if receiver else iter(())
    return ".".join(filter(None, (text(next(types, None)), text(field(declaration, "name")))))


def extract(source: bytes, function: str) -> bytes | None:
    """A file with the licence, one `Name` or `Type.Name`, and the imports that it uses. None if there is none such."""
    root, wanted = gosyntax.parse(source), re.sub(r"[(*)]", "", function)
    declarations = (node for node in root.named_children if node.type in ("function_declaration", "method_declaration"))
    found, clause = next((node for node in declarations if _declared_name(node) == wanted), None), _package_clause(root)
    if found is None or clause is None:
        return None
    used = {text(qualifier) for node in _descendants(found) if (qualifier := _qualifier(node))} | {"."}
    specs = [(path, spec) for _, path, spec in gosyntax.imports(root) if _names_of(spec, path) & used]
    blocks = groupby(sorted(specs, key=lambda row: (_is_foreign(row[0]), row[0])), lambda row: _is_foreign(row[0]))
    imports = "\n".join("".join(f"\t{text(spec)}\n" for _, spec in block) for _, block in blocks)
    # The package's own doc comment is left behind, unless it is the licence too.
    doc = _with_doc_comment(clause)
    is_licence = re.search(rb"(?i)copyright|licen[sc]e", source[doc : clause.start_byte])
    head = source[: clause.start_byte if is_licence else doc] + source[clause.start_byte : clause.end_byte]
    parts = [
        head,
        *([f"import (\n{imports})".encode()] if imports else []),
        source[_with_doc_comment(found) : found.end_byte],
    ]
    return b"\n\n".join(parts) + b"\n"


def _is_foreign(path: str) -> bool:
    return "." in path.partition("/")[0]


def transformed(source: bytes, transform: Transform, *, is_go: bool) -> tuple[bytes, set[str]]:
    """The result, and which of the transform's subjects it met. Comments above the package clause are never touched."""
    to = (transform.to or "").encode()
    if transform.replace is not None:
        start, old = read_header(source).end if is_go else 0, transform.replace.encode()
        return source[:start] + source[start:].replace(old, to), {transform.replace} if old in source[start:] else set()
    if not is_go:
        return source, set()
    root = gosyntax.parse(source)
    if transform.qualify:
        return _qualified(source, root, transform.qualify, transform.to or "")
    if transform.package is not None:
        name = next(iter(gosyntax.parts(_package_clause(root))), None)
        suffix = "_test" if text(name).endswith("_test") else ""
        edits = [Edit(name.start_byte, name.end_byte, (transform.package + suffix).encode())] if name else []
    elif transform.import_path is not None:
        edits = list(_moved_imports(root, transform.import_path, transform.to or ""))
    else:
        edits = list(_renames(source, root, transform.rename or "", to))
    result = edited(source, edits)
    return _sorted_imports(result) if edits and transform.import_path else result, set(
        transform.subjects if edits else ()
    )


def _moved_imports(root: Node, old: str, new: str) -> Iterator[Edit]:
    for _, path, spec in gosyntax.imports(root):
        if (path == old or path.startswith(f"{old}/")) and (literal := field(spec, "path")):
            moved = new + path.removeprefix(old)
            # The code goes on calling it by its old name.
            renamed = not field(spec, "name") and _guessed_name(moved) != _guessed_name(path)
            alias = f"{_guessed_name(path)} " if renamed else ""
            yield Edit(literal.start_byte, literal.end_byte, f'{alias}"{moved}"'.encode())


def _sorted_imports(source: bytes) -> bytes:
    """As gofmt does: by path, within each run of lines."""
    lines, rows = source.split(b"\n"), list(gosyntax.imports(gosyntax.parse(source)))
    listed = [
        (spec.start_point.row, path) for _, path, spec in rows if spec.parent and spec.parent.type == "import_spec_list"
    ]
    alone = [(row, path) for row, path in listed if not re.search(rb"[();]", lines[row].partition(b"//")[0])]
    for _, run in groupby(enumerate(alone), lambda entry: entry[1][0] - entry[0]):
        block = [entry for _, entry in run]
        lines[block[0][0] : block[-1][0] + 1] = [lines[row] for row, _ in sorted(block, key=lambda entry: entry[1])]
    return b"\n".join(lines)


def _uses(root: Node, names: tuple[str, ...], types: tuple[str, ...]) -> Iterator[Node]:
    """Not those that belong to an imported package."""
    imported = {name for _, path, spec in gosyntax.imports(root) for name in _names_of(spec, path)}
    for node in _descendants(root):
        if node.type in types and node.parent and text(node) in names:
            qualifier = _qualifier(node.parent)
            if not qualifier or qualifier == node or text(qualifier) not in imported:
                yield node


def _renames(source: bytes, root: Node, old: str, new: bytes) -> Iterator[Edit]:
    uses = list(_uses(root, (old,), ("identifier", "type_identifier", "field_identifier")))
    yield from (Edit(node.start_byte, node.end_byte, new) for node in uses)
    # A doc comment starts with the name.
    opening, body = re.compile(rb"// (%b)\b" % re.escape(old.encode())), read_header(source).end
    for node in _descendants(root) if uses else ():
        if node.type == "comment" and node.start_byte > body and (found := opening.match(source, node.start_byte)):
            yield Edit(*found.span(1), new)


def _qualified(source: bytes, root: Node, names: tuple[str, ...], path: str) -> tuple[bytes, set[str]]:
    def is_key(node: Node) -> bool:
        """Taken for a struct's field."""
        pair = node.parent and node.parent.parent
        return bool(pair and pair.type == "keyed_element" and pair.named_children[0] == node.parent)

    uses = [node for node in _uses(root, names, ("identifier", "type_identifier")) if not is_key(node)]
    local = next(
        (text(field(spec, "name")) or _guessed_name(p) for _, p, spec in gosyntax.imports(root) if p == path), None
    )
    edits = [Edit(node.start_byte, node.start_byte, f"{local or _guessed_name(path)}.".encode()) for node in uses]
    if edits and local is None and (clause := _package_clause(root)):
        end = source.find(b"\n", clause.end_byte)
        edits.append(Edit(end, end, f'\n\nimport "{path}"'.encode()))
    return edited(source, edits), {text(node) for node in uses}
