"""Turning a Helm template into plain YAML texts that between them take every branch. Nothing is evaluated."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from .use import UnreadableError

# Stands for a value that only Helm can know.
UNKNOWN = "kfork-unknown"

_ACTION = re.compile(r"\{\{(-\s)?\s*(/\*.*?\*/|(?:\"(?:\\.|[^\"\\\n])*\"|`[^`]*`|[^\"`])*?)\s*(\s-)?\}\}", re.DOTALL)
_STRING = r"\"([^\"]*)\""
_INCLUDE = re.compile(rf"\(?(?:include|template) +{_STRING}")
_PRINTS = re.compile(rf"(?:print +|printf +\"%s\" +)?{_STRING}(?: *\| *(?:quote|trim))*")
_TERNARY = re.compile(rf"ternary +{_STRING} +{_STRING}")
_DEFAULT = re.compile(rf"default +{_STRING}")
_MAX_NESTING = 50


class Text(NamedTuple):
    text: str
    # Its place in the template, and whether it was copied from there.
    offset: int
    copied: bool = True


@dataclass
class Choice:
    """Choices with the same key, such as the same condition, go the same way."""

    key: str
    branches: list[list["Text | Choice"]] = field(default_factory=list[list["Text | Choice"]])


Body = list[Text | Choice]


class Rendering:
    def __init__(self, pieces: list[tuple[Text, bool]]) -> None:
        self._pieces = pieces
        self._starts = [0, *accumulate(len(piece.text) for piece, _ in pieces)]
        self.text = "".join(piece.text for piece, _ in pieces)

    def origin(self, index: int) -> tuple[int, bool]:
        """Where a character came from, and whether it is inside a conditional."""
        number = min(bisect_right(self._starts, index), len(self._pieces)) - 1
        piece, conditional = self._pieces[number]
        return piece.offset + (index - self._starts[number] if piece.copied else 0), conditional


class Template:
    def __init__(self, text: str, helpers: Mapping[str, Body] | None = None) -> None:
        self.definitions: dict[str, Body] = dict(helpers or {})
        self._variables: dict[str, Body] = {}
        self._own_definitions: list[Body] = []
        self.body = self._parse(text)

    def _parse(self, text: str) -> Body:
        root = Choice("", [[]])
        stack = [root]
        at, trim = 0, False
        for action in _ACTION.finditer(text):
            stack[-1].branches[-1].append(_between(text, at, action.start(), trim, bool(action[1])))
            at, trim = action.end(), bool(action[3])
            word, _, rest = re.sub(r"\s+", " ", action[2]).partition(" ")
            line = text.count("\n", 0, action.start()) + 1 if word in ("end", "else") and len(stack) == 1 else None
            if line or len(stack) > _MAX_NESTING:
                raise UnreadableError("its template blocks do not balance, or nest too deep", line or 1)
            if word in ("if", "with", "range", "define", "block"):
                stack.append(Choice(f"{word} {rest}", [[]]))
            elif word == "else":
                stack[-1].branches.append([])
            elif word == "end":
                self._close(stack.pop(), stack[-1].branches[-1])
            else:
                stack[-1].branches[-1] += self._output(f"{word} {rest}".strip(), text, action.start(), len(stack) > 1)
        if len(stack) > 1:
            raise UnreadableError(f"its template lacks the end of `{stack[-1].key}`", text.count("\n") + 1)
        return [*root.branches[0], _between(text, at, len(text), trim, False)]

    def _close(self, block: Choice, parent: Body) -> None:
        if name := re.match(rf"define {_STRING}", block.key):
            self.definitions[name[1]] = block.branches[0]
            self._own_definitions.append(block.branches[0])
        else:
            if len(block.branches) == 1 and _says("apiVersion:", block.branches[0]):
                # Two such blocks may stand for an if and its else.
                block.branches.append([])
            parent.append(block)

    def _output(self, expression: str, text: str, offset: int, nested: bool) -> Body:
        if expression.startswith("/*"):
            return []
        if assigned := re.match(r"(\$\w+) (:?)= (.*)", expression):
            value = self._value(assigned[3], offset)
            earlier = None if assigned[2] or not nested else self._variables.get(assigned[1])
            self._variables[assigned[1]] = [Choice(f"{assigned[1]} {offset}", [earlier, value])] if earlier else value
            return []
        ahead = text[text.rfind("\n", 0, offset) + 1 : offset]
        if re.search(r"\b(?:apiVersion|kind)[\"']?:", ahead) or _PRINTS.fullmatch(expression):
            return self._value(expression, offset)
        helper = self.definitions.get(included[1], []) if (included := _INCLUDE.match(expression)) else []
        if not ahead.strip() and _says("apiVersion:", helper) and not _says("kind:", helper):
            return [Text("\n" + ahead, offset, False), *_placed(helper, offset)]
        # Whole blocks of YAML are left out, which keeps the text around them valid.
        return [] if not ahead.strip() or re.search(r"indent\b", expression) else [Text(UNKNOWN, offset, False)]

    def _value(self, expression: str, offset: int) -> Body:
        if (included := _INCLUDE.match(expression)) and included[1] in self.definitions:
            return _placed(self.definitions[included[1]], offset)
        if (name := expression.partition(" ")[0]) in self._variables:
            return _placed(self._variables[name], offset)
        found = _PRINTS.fullmatch(expression) or _TERNARY.search(expression) or _DEFAULT.search(expression)
        options: list[Body] = [[Text(value, offset, False)] for value in (found.groups() if found else (UNKNOWN,))]
        if found and found.re is _DEFAULT:
            options.append([Text(UNKNOWN, offset, False)])
        return options[0] if len(options) == 1 else [Choice(expression, options)]

    def renderings(self) -> Iterator[Rendering]:
        """One that takes every first branch, and one more for each other branch. So too for each object defined."""
        for body in (self.body, *(body for body in self._own_definitions if _says("kind:", body))):
            for taken in dict.fromkeys([(), *_paths(body, ())]):
                yield Rendering(list(_render(body, dict(taken), False)))


def _says(word: str, body: Body) -> bool:
    return any(
        word in node.text if isinstance(node, Text) else any(_says(word, branch) for branch in node.branches)
        for node in body
    )


def _between(text: str, start: int, end: int, trim_start: bool, trim_end: bool) -> Text:
    piece = text[start:end]
    kept = piece.lstrip() if trim_start else piece
    return Text(kept.rstrip() if trim_end else kept, end - len(kept))


def _placed(body: Body, offset: int) -> Body:
    """A value from elsewhere, on one line at `offset`."""
    return [
        Text(node.text.strip(), offset, False)
        if isinstance(node, Text)
        else Choice(node.key, [_placed(branch, offset) for branch in node.branches])
        for node in body
    ]


def _paths(body: Body, taken: tuple[tuple[str, int], ...]) -> Iterator[tuple[tuple[str, int], ...]]:
    for choice in (node for node in body if isinstance(node, Choice)):
        for number, branch in enumerate(choice.branches):
            path = (*taken, (choice.key, number)) if number else taken
            yield path
            yield from _paths(branch, path)


def _render(body: Body, taken: Mapping[str, int], conditional: bool) -> Iterator[tuple[Text, bool]]:
    for node in body:
        if isinstance(node, Text):
            yield node, conditional
        elif (number := taken.get(node.key, 0)) < len(node.branches):
            yield from _render(node.branches[number], taken, True)
