"""Reading YAML and JSON as nodes with positions, within limits that no real file comes near."""

import re
from contextlib import suppress
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ..limits import MAX_NESTING, MAX_NODES

_UNSEEN = {"\t": "tab", "\xa0": "no-break space"}

# Without libyaml, PyYAML has only its slower loader.
_LOADER: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_yaml: Any = yaml


class BadYamlError(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


def documents(text: str) -> list[Node]:
    """Aliases stay shared nodes and are never expanded."""
    try:
        _check_nesting(text)
        return list(_yaml.compose_all(text, Loader=_LOADER))
    except yaml.YAMLError as error:
        raise _explain(error, text) from error


def load(text: str) -> Any:
    """The value of the first document that has one."""
    node = next((node for node in documents(text) if not node.tag.endswith(":null")), None)
    return node and as_json(node)


def _explain(error: yaml.YAMLError, text: str) -> BadYamlError:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        line = error.problem_mark.line
        nearby = "".join(text.split("\n", line + 1)[max(line - 1, 0) : line + 1])
        unseen = "".join(f" (look for the {name})" for character, name in _UNSEEN.items() if character in nearby)
        return BadYamlError((error.problem or "invalid YAML") + unseen, line + 1)
    return BadYamlError(str(error).partition("\n")[0], 1)


def _check_nesting(text: str) -> None:
    """libyaml composes by recursion in C, where too deep a file is a crash."""
    # Deep nesting takes many brackets, a long run of entry marks, or megabytes of indentation.
    if len(text) < 2**22 and sum(map(text.count, ("[", "{", "- -", "? ", "-  ", "-\t"))) < 20 * MAX_NESTING:
        return
    depth = 0
    for event in _yaml.parse(text, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            raise BadYamlError(f"it nests more than {MAX_NESTING} levels deep", event.start_mark.line + 1)


def expands_beyond(node: Node | None, most: int) -> bool:
    """Whether following its aliases would visit more than `most` nodes, or go too deep."""
    sizes: dict[int, float] = {}

    def size(node: Node | None, depth: int) -> float:
        if id(node) not in sizes:
            # This is what a node that holds itself then finds.
            sizes[id(node)] = float("inf")
            if depth <= MAX_NESTING:
                children = [pair[1] for pair in node.value] if isinstance(node, MappingNode) else items(node)
                sizes[id(node)] = 1 + sum(size(child, depth + 1) for child in children)
        return sizes[id(node)]

    return size(node, 0) > most


def entries(node: Node | None) -> dict[str, Node]:
    """A mapping's values by key, with `<<` merged in. Empty for any other node."""
    found: dict[str, Node] = {}
    pending, seen = [node], set[int]()
    while pending:
        current = pending.pop()
        if id(current) in seen or not isinstance(current, MappingNode):
            continue
        seen.add(id(current))
        own: dict[str, Node] = {key.value: value for key, value in current.value if isinstance(key, ScalarNode)}
        if merged := own.pop("<<", None):
            pending += reversed(items(merged) or [merged])
        found = own | found
    return found


def require_modest(node: Node | None) -> None:
    if node and expands_beyond(node, MAX_NODES):
        problem = f"it has more than {MAX_NODES} values or {MAX_NESTING} levels (look for aliases that repeat)"
        raise BadYamlError(problem, node.start_mark.line + 1)


def as_json(node: Node) -> Any:
    """The value that kubectl would send."""
    require_modest(node)
    return _as_json(node)


def _as_json(node: Node) -> Any:
    if isinstance(node, MappingNode):
        return {key: _as_json(value) for key, value in entries(node).items()}
    if isinstance(node, SequenceNode):
        return [_as_json(item) for item in items(node)]
    if node.tag.endswith((":int", ":float", ":bool", ":null")) and ":" not in node.value:
        with suppress(yaml.YAMLError, ValueError):
            return yaml.load(node.value, Loader=_LOADER) if len(node.value) < 100 else node.value
    # YAML 1.1 takes 1e3 for text, and JSON for a number.
    is_plain = isinstance(node, ScalarNode) and not node.style
    return (
        float(node.value) if is_plain and re.fullmatch(r"-?\d+(?:\.\d+)?[eE][-+]?\d{1,2}", node.value) else node.value
    )


def items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def scalar(node: Node | None) -> str | None:
    return node.value if isinstance(node, ScalarNode) else None


def span(node: Node) -> tuple[int, int]:
    """Where a node is in the text, in characters."""
    marked: Any = node
    return marked.start_mark.index, marked.end_mark.index
