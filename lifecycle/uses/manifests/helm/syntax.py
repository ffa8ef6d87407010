"""The syntax tree of a Go template."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...branches import TextPiece


class Literal(NamedTuple):
    """A string, a number, a boolean or nil."""

    value: str | int | float | bool | None


class Variable(NamedTuple):
    """A variable such as `$x` or `$`, or the dot, whose name is `.`."""

    name: str


class Function(NamedTuple):
    """The name of a function."""

    name: str


class Fields(NamedTuple):
    """A chain of fields or methods, as in `$x.a.b`."""

    base: "Operand"
    names: tuple[str, ...]


class Pipeline(NamedTuple):
    """Commands joined by `|`, and the variables that get the result. A command is an operand with its arguments."""

    commands: tuple[tuple["Operand", ...], ...]
    variables: tuple[str, ...] = ()
    # True for `:=`, and False for `=`.
    declares: bool = False


Operand = Literal | Variable | Function | Fields | Pipeline


class Action(NamedTuple):
    """An action that prints its pipeline, or assigns it. `template` is written as a call of `include`."""

    pipeline: Pipeline
    start: int
    end: int


@dataclass
class Block:
    """An `if`, a `with` or a `range`. An `else if` or an `else with` is a block inside `otherwise`."""

    keyword: str
    pipeline: Pipeline
    start: int
    end: int = 0
    body: list["Node"] = field(default_factory=list["Node"])
    otherwise: list["Node"] = field(default_factory=list["Node"])
    # Whether a `break` or a `continue` belongs to this `range`.
    has_jump: bool = False


Node = TextPiece | Action | Block


class Template(NamedTuple):
    """A parsed file: what it prints, and the named templates, or helpers, that it defines."""

    body: list[Node]
    definitions: dict[str, list[Node]]
    # For each helper that it calls by name, the definitions that hold a call. None stands for the body.
    callers: dict[str, list[str | None]]


# A pipeline whose value is never known.
OPAQUE = Pipeline(((Function(""),),))


def walk(body: Sequence[Node]) -> Iterator[Node]:
    """Yield the nodes of a body at any depth."""
    for node in body:
        yield node
        if isinstance(node, Block):
            yield from walk(node.body)
            yield from walk(node.otherwise)


def terms(operand: Operand) -> Iterator[Literal | Variable | Function]:
    """Yield the constants, variables and functions of an operand at any depth."""
    if isinstance(operand, Pipeline):
        for command in operand.commands:
            for each in command:
                yield from terms(each)
    elif isinstance(operand, Fields):
        yield from terms(operand.base)
    else:
        yield operand


def texts(node: Node) -> list[str]:
    """Return a node's own text, or the strings of its pipeline, among which are the names of the helpers it calls."""
    if isinstance(node, TextPiece):
        return [node.text]
    return [part.value for part in terms(node.pipeline) if isinstance(part, Literal) and isinstance(part.value, str)]
