"""Finding what a Go file has twice: names, which the compiler rejects, and values, which it lets pass."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from . import syntax
from .declarations import REPEATABLE_NAMES, declared_names, enclosing_name, member_names, top_level


class Duplicate(NamedTuple):
    """The second of two declarations, fields, keys or cases with one name."""

    # The top-level declaration that holds it. Empty if it is one itself.
    within: str
    name: str
    node: Node
    # The one that it repeats.
    first: Node

    @property
    def key(self) -> tuple[str, str]:
        """What identifies it in another version of the file."""
        return self.within, self.name


def duplicates(root: Node) -> Iterator[Duplicate]:
    """Yield each repeated declaration, field, key and case of a file."""
    return _repeats(root, _entries)


def shared_values(root: Node) -> Iterator[Duplicate]:
    """Yield each value that two constants of a group have, and each JSON name or protobuf number of two fields."""
    return _repeats(root, _values)


def _repeats(root: Node, entries: Callable[[Node], Iterator[tuple[set[str], Node]]]) -> Iterator[Duplicate]:
    for node in syntax.walk(root):
        seen: dict[str, Node] = {}
        for names, at in entries(node):
            # `a, b := …` may repeat all its names but one.
            repeated = names & seen.keys()
            if repeated and (at.type != "short_var_declaration" or repeated == names):
                yield Duplicate(enclosing_name(node), min(repeated), at, seen[min(repeated)])
            seen |= dict.fromkeys(names - repeated, at)


def _entries(node: Node) -> Iterator[tuple[set[str], Node]]:
    """Yield each child of a node that may not be repeated, with its names."""
    match node.type:
        case "source_file":
            yield from (({name}, at) for name, at in top_level(node) if name not in REPEATABLE_NAMES)
        case "field_declaration_list" | "interface_type":
            for member in syntax.parts(node):
                yield set(member_names(member)) - {"_"}, member
        case "statement_list":
            for statement in syntax.parts(node):
                yield {syntax.text(name) for name in declared_names(statement)} - {"_"}, statement
        case "literal_value":
            keys = (syntax.parts(element)[0] for element in syntax.parts(node) if element.type == "keyed_element")
            yield from (({syntax.text(key)}, key) for key in keys if _is_constant(syntax.parts(key)[0]))
        case "expression_switch_statement" | "type_switch_statement":
            for case in syntax.parts(node):
                values = [*syntax.parts(syntax.field(case, "value")), *case.children_by_field_name("type")]
                if case.type in ("expression_case", "type_case"):
                    yield {syntax.text(value) for value in values if _is_constant(value)}, case
        case _:
            pass


def _is_constant(node: Node) -> bool:
    """Return whether an expression is a plain name or literal, and so means the same each time that it is written."""
    return node.is_named and not any(inner.type == "call_expression" for inner in syntax.walk(node))


def _values(node: Node) -> Iterator[tuple[set[str], Node]]:
    """Yield each constant of a group with its literal value, and each field of a struct with its encoded names."""
    for child in syntax.parts(node) if node.type in ("const_declaration", "field_declaration_list") else ():
        literals = (value for value in syntax.parts(syntax.field(child, "value")) if value.type.endswith("_literal"))
        yield {*map(syntax.text, literals), *_encoded_names(child)}, child


def _encoded_names(field: Node) -> Iterator[str]:
    """Yield what a field's tag calls it, as in `json:"foo,omitempty" protobuf:"bytes,7,opt,name=foo"`."""
    tag = syntax.text(syntax.field(field, "tag"))
    for encoding, position in (("json", 0), ("yaml", 0), ("protobuf", 1)):
        settings = tag.partition(f'{encoding}:"')[2].partition('"')[0].split(",")
        yield from (f"{encoding} {name}" for name in settings[position : position + 1] if name not in ("", "-"))
