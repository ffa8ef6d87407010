"""The questions about a Go file's syntax tree that `extract_function` and `transforms` share."""

from collections.abc import Iterator

from tree_sitter import Node

from ...core.go import package_names, syntax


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
