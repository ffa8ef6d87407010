"""Short steps through a Go syntax tree, from a node to what surrounds it or is inside it."""

from typing import NamedTuple

from tree_sitter import Node

from ....core.go import syntax as go


class MethodCall(NamedTuple):
    """A call `receiver.Method(...)`: the node of the method's name, and that of the whole call."""

    method: Node
    call: Node


def line_of(node: Node) -> int:
    """Return the line, counted from 1, on which a node starts."""
    return node.start_point.row + 1


def parent_of_type(node: Node | None, *types: str) -> Node | None:
    """Return a node's parent if that is of one of the given types."""
    parent = node.parent if node else None
    return parent if parent and parent.type in types else None


def method_call_on(receiver: Node) -> MethodCall | None:
    """Return the call of which a node is the receiver, if it is one."""
    selector = parent_of_type(receiver, "selector_expression")
    call = selector.parent if selector else None
    if call is None or go.field(selector, "operand") != receiver or go.field(call, "function") != selector:
        return None
    method = go.field(selector, "field")
    return MethodCall(method, call) if method else None


def receiver_of(call: Node | None) -> Node | None:
    """Return `x` for the call `x.Method(...)`."""
    return go.field(go.field(call, "function"), "operand")


def method_name(call: Node | None) -> str:
    """Return `Method` for the call `x.Method(...)`, and an empty string for any other node."""
    return go.text(go.field(go.field(call, "function"), "field"))


def first_argument(call: Node | None) -> Node | None:
    """Return the first argument of a call, if it has any."""
    return next(iter(go.parts(go.field(call, "arguments"))), None)


def enclosing_literal(node: Node) -> Node | None:
    """Return the braces of the composite literal of which a node is an element, with or without a key."""
    element = parent_of_type(node, "literal_element")
    pair = parent_of_type(element, "keyed_element")
    return parent_of_type(pair or element, "literal_value")


def keyed_values(literal: Node) -> dict[str, Node]:
    """Return the values in a composite literal's braces by their key in lower case: a field's name, or a string."""
    pairs = (go.parts(element) for element in go.parts(literal) if element.type == "keyed_element")
    return {go.text(pair[0]).strip('"`').lower(): pair[-1] for pair in pairs if pair}
