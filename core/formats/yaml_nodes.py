"""Reading YAML and JSON as nodes with positions, within limits that no real file comes near."""

import re
from contextlib import suppress
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ..limits import MAX_NESTING, MAX_NODES
from ..notes import Note
from . import messages

# Characters that look like a space, but that YAML does not take for indentation.
_INVISIBLE = {"\t": messages.TAB_NEARBY, "\xa0": messages.NO_BREAK_SPACE_NEARBY}
# The scalars that are not strings in JSON. A timestamp, for one, stays a string.
_JSON_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null"))
_MAX_NUMBER_LENGTH = 99
_EXPONENT_NUMBER = re.compile(r"-?\d+(?:\.\d+)?[eE][-+]?\d{1,2}")

# Without libyaml, PyYAML has only its slower loader.
_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# PyYAML's functions for nodes have no complete types.
_yaml: Any = yaml
_CONSTRUCTOR: Any = yaml.constructor.SafeConstructor()


class BadYamlError(Exception):
    """A text is not valid YAML, or exceeds a limit. `line` counts from 1."""

    def __init__(self, problem: Note | str, line: int) -> None:
        super().__init__(str(problem))
        self.line = line


def documents(text: str) -> list[Node]:
    """Parse each document of a text, or raise BadYamlError. Aliases stay shared nodes, and are never expanded."""
    try:
        _check_nesting(text)
        return list(_yaml.compose_all(text, Loader=_LOADER))
    except yaml.YAMLError as error:
        raise _syntax_error(error, text) from error


def load(text: str) -> Any:
    """Return the JSON value of the first document that is not empty, or None."""
    node = next((node for node in documents(text) if not node.tag.endswith(":null")), None)
    return as_json(node) if node else None


def _syntax_error(error: yaml.YAMLError, text: str) -> BadYamlError:
    """Convert PyYAML's error, and point out any invisible character near it."""
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line = error.problem_mark.line
        nearby = "".join(text.split("\n", line + 1)[max(line - 1, 0) : line + 1])
        problem = messages.PARSER_PROBLEM(problem=error.problem) if error.problem else messages.INVALID_YAML()
        for character, template in _INVISIBLE.items():
            if character in nearby:
                problem = template(problem=problem)
        return BadYamlError(problem, line + 1)
    return BadYamlError(messages.PARSER_PROBLEM(problem=str(error).partition("\n")[0]), 1)


def _check_nesting(text: str) -> None:
    """Reject a text that nests too deeply. libyaml composes nodes by recursion in C, where that would be a crash."""
    # Deep nesting takes many brackets, many entry marks or megabytes of indentation, so most files skip this pass.
    if len(text) < 2**22 and sum(map(text.count, ("[", "{", "- -", "? ", "-  ", "-\t"))) < 20 * MAX_NESTING:
        return
    depth = 0
    for event in _yaml.parse(text, Loader=_LOADER):
        line: int = event.start_mark.line
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > MAX_NESTING:
            raise BadYamlError(messages.TOO_DEEP(max_levels=MAX_NESTING), line + 1)


def expands_beyond(node: Node | None, max_nodes: int) -> bool:
    """Return whether following a node's aliases would visit more than `max_nodes` nodes, or nest too deeply."""
    sizes: dict[int, float] = {}

    def size(node: Node | None, depth: int) -> float:
        if id(node) not in sizes:
            # A node that contains itself finds this value, and so counts as endless.
            sizes[id(node)] = float("inf")
            if depth <= MAX_NESTING:
                children = [pair[1] for pair in node.value] if isinstance(node, MappingNode) else items(node)
                sizes[id(node)] = 1 + sum(size(child, depth + 1) for child in children)
        return sizes[id(node)]

    return size(node, 0) > max_nodes


def entries(node: Node | None) -> dict[str, Node]:
    """Return a mapping's values by key, with `<<` merged in. Any other node has none."""
    found: dict[str, Node] = {}
    pending = [node]
    seen: set[int] = set()
    while pending:
        current = pending.pop()
        if id(current) in seen or not isinstance(current, MappingNode):
            continue
        seen.add(id(current))
        own: dict[str, Node] = {key.value: value for key, value in current.value if isinstance(key, ScalarNode)}
        if merged := own.pop("<<", None):
            pending += reversed(items(merged) or [merged])
        # A mapping's own keys win over merged ones, and an earlier merge wins over a later one.
        found = own | found
    return found


def require_within_limits(node: Node | None) -> None:
    """Raise BadYamlError if a node is too large or too deep to expand."""
    if node and expands_beyond(node, MAX_NODES):
        problem = messages.TOO_MANY_VALUES(max_values=MAX_NODES, max_levels=MAX_NESTING)
        raise BadYamlError(problem, node.start_mark.line + 1)


def as_json(node: Node) -> Any:
    """Return the value that kubectl would send for a node, or raise BadYamlError if it is too large."""
    require_within_limits(node)
    return _as_json(node)


def _as_json(node: Node) -> Any:
    if isinstance(node, MappingNode):
        return {key: _as_json(value) for key, value in entries(node).items()}
    if isinstance(node, SequenceNode):
        return [_as_json(item) for item in items(node)]
    assert isinstance(node, ScalarNode)
    return _scalar_as_json(node)


def _scalar_as_json(node: ScalarNode) -> Any:
    """Convert a scalar with PyYAML's constructor, except where kubectl reads it differently from YAML 1.1."""
    # To YAML 1.1, 12:30 is a number in base 60.
    if node.tag in _JSON_TAGS and ":" not in node.value and len(node.value) <= _MAX_NUMBER_LENGTH:
        # A value that does not match its tag, such as `!!int many`, stays a string.
        with suppress(LookupError, ValueError):
            return _CONSTRUCTOR.yaml_constructors[node.tag](_CONSTRUCTOR, node)
    # To YAML 1.1, an unquoted 1e3 is a string.
    if not node.style and _EXPONENT_NUMBER.fullmatch(node.value):
        return float(node.value)
    return node.value


def items(node: Node | None) -> list[Node]:
    """Return a sequence's items. Any other node has none."""
    return node.value if isinstance(node, SequenceNode) else []


def scalar(node: Node | None) -> str | None:
    """Return a scalar's text, or None for any other node."""
    return node.value if isinstance(node, ScalarNode) else None


def span(node: Node) -> tuple[int, int]:
    """Return where a node starts and ends in the text, in characters."""
    marked: Any = node
    return marked.start_mark.index, marked.end_mark.index
