"""The questions about a Go file's syntax tree that the modules of this folder share."""

from collections.abc import Container, Iterator

from tree_sitter import Node

from ...core.go import declarations, package_names, syntax


def descendants(root: Node) -> Iterator[Node]:
    """Yield a node and all named nodes below it, in the order of the source."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def package_clause(root: Node) -> Node | None:
    """Return the file's `package` clause, if it has one."""
    return next((node for node in root.named_children if node.type == "package_clause"), None)


def qualifier_of(node: Node) -> Node | None:
    """Return the `a` of an expression or a type `a.B`, and None for any other node."""
    if node.type == "selector_expression":
        return syntax.field(node, "operand")
    if node.type == "qualified_type":
        return syntax.field(node, "package")
    return None


def alias_of(import_spec: Node) -> str:
    """Return the name that an import gives its package explicitly, or "" if it gives none."""
    return syntax.text(syntax.field(import_spec, "name"))


def package_name(path: str) -> str:
    """Choose, among a package's possible names, the one to write in code.

    The likely name stops at a hyphen. Where a possible name continues it, as controllerruntime continues controller
    for sigs.k8s.io/controller-runtime, packages usually have the longer one.
    """
    likely = package_names.likely_name(path)
    names = [name for name in package_names.possible_names(path) if name.isidentifier() and name.startswith(likely)]
    return max(names, key=len, default=likely)


def local_names(import_spec: Node, path: str) -> set[str]:
    """Return the names by which a file may refer to an imported package."""
    if alias := alias_of(import_spec):
        return {alias}
    # The start of a hyphenated name is left out: `json.Marshal` is not a use of json-patch.
    others = package_names.possible_names(path) - {package_names.likely_name(path)}
    return {package_name(path), *others}


def selected_names(root: Node) -> dict[str, set[str]]:
    """Return, for each `a` of a file's expressions and types `a.B`, the names `B` that follow it."""
    selected: dict[str, set[str]] = {}
    for node in descendants(root):
        qualifier = qualifier_of(node)
        if qualifier and not qualifier.child_count:
            selected.setdefault(syntax.text(qualifier), set()).add(syntax.text(node.named_children[-1]))
    return selected


def is_literal_key(node: Node) -> bool:
    """Return whether a node is the key in `T{key: value}`, which is assumed to name a struct's field."""
    element = node.parent
    pair = element.parent if element else None
    return pair is not None and pair.type == "keyed_element" and pair.named_children[0] == element


def package_level_uses(root: Node, names: Container[str]) -> Iterator[Node]:
    """Yield the identifiers that spell one of the names, and can only refer to a declaration of the file's package."""
    for node in descendants(root):
        if node.type not in ("identifier", "type_identifier") or syntax.text(node) not in names or not node.parent:
            continue
        is_declaring = node in declarations.declared_names(node.parent) or node in _assigned_names(node.parent.parent)
        is_other = is_declaring or node.parent.type == "qualified_type" or is_literal_key(node)
        if not is_other and declarations.local_declaration(node) is None:
            yield node


def _assigned_names(statement: Node | None) -> list[Node]:
    """Return the identifiers that a statement declares with `:=`."""
    if statement and statement.type == "type_switch_statement":
        return syntax.parts(syntax.field(statement, "alias"))
    return declarations.declared_names(statement)
