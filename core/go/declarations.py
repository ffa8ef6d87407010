"""The names that Go source declares, at the top of a file and within functions."""

from collections.abc import Iterator
from functools import lru_cache

from tree_sitter import Node

from . import syntax

# A package may declare these any number of times, so they identify nothing.
REPEATABLE_NAMES = frozenset(("_", "init"))

_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal")
_SPECS = ("const_spec", "var_spec", "type_spec", "type_alias")
_GROUPS = ("const_declaration", "var_declaration", "var_spec_list", "type_declaration")
_CLAUSES = ("for_clause", "range_clause", "receive_statement")
_LISTS = (*_GROUPS, "parameter_list", "type_parameter_list")
_PARAMETERS = ("parameter_declaration", "variadic_parameter_declaration", "type_parameter_declaration")
_DECLARING = frozenset((*_LISTS, *_SPECS, *_PARAMETERS, *_CLAUSES, "labeled_statement", "short_var_declaration"))
_CACHED_SCOPES = 4096


def top_level(root: Node) -> Iterator[tuple[str, Node]]:
    """Yield each name that a file declares for its package, with its identifier. A method is named like `Store.Get`."""
    for node in syntax.parts(root):
        if name := syntax.field(node, "name") if node.type in _FUNCTIONS else None:
            yield function_name(node), name
        else:
            yield from ((syntax.text(name), name) for name in declared_names(node))


def function_name(function: Node) -> str:
    """Return the name of a function, or that of a method after its receiver's type."""
    name = syntax.text(syntax.field(function, "name"))
    for receiver in syntax.parts(syntax.field(function, "receiver")):
        return f"{base_name(syntax.field(receiver, 'type'))}.{name}"
    return name


def enclosing_name(node: Node) -> str:
    """Return the name of the top-level declaration that holds a node."""
    for outer in reversed([node, *syntax.ancestors(node)]):
        if outer.type in _FUNCTIONS or outer.type in _SPECS:
            return function_name(outer)
    return ""


def base_name(type_node: Node | None) -> str:
    """Return a type's name without its package, `*` and type arguments."""
    return syntax.text(type_node).strip("(*)").partition("[")[0].rpartition(".")[2]


def member_names(member: Node) -> list[str]:
    """Return the names of a struct's field or an interface's method. An embedded field is named after its type."""
    if names := member.children_by_field_name("name"):
        return [syntax.text(name) for name in names if name.is_named]
    return [base_name(syntax.field(member, "type"))] if member.type == "field_declaration" else []


def declared_names(node: Node | None) -> list[Node]:
    """Return the identifiers that a declaration, a statement, a clause or a list of parameters declares."""
    if node is None or (kind := node.type) not in _DECLARING:
        return []
    if kind in _LISTS:
        return [name for part in syntax.parts(node) for name in declared_names(part)]
    if kind in _SPECS or kind in _PARAMETERS:
        return [name for name in node.children_by_field_name("name") if name.is_named]
    if kind == "for_clause":
        return declared_names(syntax.field(node, "initializer"))
    if kind == "labeled_statement":
        return declared_names(syntax.parts(node)[-1])
    return syntax.parts(syntax.field(node, "left")) if any(child.type == ":=" for child in node.children) else []


def all_declared(root: Node) -> Iterator[Node]:
    """Yield the identifier of each function, method, field, type, constant and variable that a file declares."""
    for node in syntax.walk(root):
        if node.type in ("function_declaration", "method_declaration", "method_elem", "field_declaration"):
            yield from (name for name in node.children_by_field_name("name") if name.is_named)
        elif node.type in _SPECS or node.type.endswith(("parameter_declaration", "var_declaration", "range_clause")):
            yield from declared_names(node) if node.type not in _GROUPS else ()


def is_local(name: Node) -> bool:
    """Return whether an identifier is in a function's body or among its parameters."""
    return any(node.type in ("block", "parameter_list") for node in syntax.ancestors(name))


def local_declaration(use: Node) -> Node | None:
    """Return the identifier that declares a name within the function or the type that uses it, or None if none does."""
    name, inner = use.text, use
    while (scope := inner.parent) is not None:
        for own, start in _names_in(scope).get(name, ()):
            if start <= inner.start_byte:
                return own
        inner = scope
    return None


@lru_cache(_CACHED_SCOPES)
def _names_in(scope: Node) -> dict[bytes | None, list[tuple[Node, int]]]:
    """Index `_visible` by name. Without that, each use would read all the statements before it again."""
    names: dict[bytes | None, list[tuple[Node, int]]] = {}
    for own, start in _visible(scope):
        names.setdefault(own.text, []).append((own, start))
    return names


def _visible(scope: Node) -> Iterator[tuple[Node, int]]:
    """Yield the names that a node declares for its children, the latest first, with the byte from which each holds."""
    kind = scope.type
    if kind == "source_file":
        return
    if kind in _FUNCTIONS or kind in ("type_spec", "type_alias"):
        yield from ((name, 0) for name in declared_names(syntax.field(scope, "type_parameters")))
        receiver = syntax.field(scope, "receiver")
        for arguments in (node for node in syntax.walk(receiver) if node.type == "type_arguments"):
            yield from ((node, 0) for node in syntax.walk(arguments) if node.type == "type_identifier")
        if body := syntax.field(scope, "body"):
            for field in ("receiver", "parameters", "result"):
                yield from ((name, body.start_byte) for name in declared_names(syntax.field(scope, field)))
        # A type may refer to itself.
        if kind == "type_spec" and is_local(scope):
            yield from ((name, 0) for name in declared_names(scope))
        return
    if kind.endswith("parameter_list") or (kind in _GROUPS and not is_local(scope)):
        return
    children = syntax.parts(scope)
    if kind == "type_switch_statement":
        for case in [node for node in children if node.type in ("type_case", "default_case")][:1]:
            yield from ((name, case.start_byte) for name in syntax.parts(syntax.field(scope, "alias")))
    for node in reversed(children):
        if node.type != "parameter_list":
            yield from ((name, node.end_byte) for name in declared_names(node))
