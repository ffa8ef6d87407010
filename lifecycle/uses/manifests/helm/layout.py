"""Turning a template's output into YAML with choices. Only what can name an API is filled in."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...branches import UNKNOWN_VALUE, Choice, TemplateBody, TextPiece
from .evaluator import Fork, Output, Printed
from .syntax import Node, texts
from .values import Condition, Either, Setting, Symbol, Unknown, Value, alternatives, as_text, missing_helper

_TYPE_KEY = re.compile(r"\b(?:apiVersion|api_version|kind)[\"']?:")
_TYPE_SIGN = re.compile(r"apiVersion|api_version|\bkind[\"']?:|\bv\d+(?:alpha|beta)|^---", re.MULTILINE)


class Gap(NamedTuple):
    """A stretch of a template whose output depends on a helper that the chart does not have."""

    start: int
    end: int
    helper: str


class Layout:
    """Lays out the output of the template whose source is `text`, and collects its `gaps`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.gaps: list[Gap] = []
        # For each condition, the outcome that is its first branch, which is the one that was met first.
        self._first_outcomes: dict[Symbol, bool] = {}
        # The conditions of the blocks around the output that is being laid out.
        self._holding: list[bool | Condition] = []

    def shows_type(self, node: Node) -> bool:
        """Return whether a node writes, or may write, a part of an apiVersion or a kind."""
        if any(map(_TYPE_SIGN.search, texts(node))):
            return True
        return not isinstance(node, TextPiece) and _TYPE_KEY.search(self._line_before(node.start)) is not None

    def body(self, output: Sequence[Output]) -> TemplateBody:
        """Return output as text with choices."""
        body: TemplateBody = []
        for part in output:
            if isinstance(part, TextPiece):
                body.append(part)
            else:
                body += self._fork(part) if isinstance(part, Fork) else self._printed(part)
        return body

    def _fork(self, fork: Fork) -> TemplateBody:
        condition = fork.condition
        if isinstance(condition, Condition):
            self._first_outcomes.setdefault(condition.symbol, not condition.is_negated)
            if helper := condition.symbol.missing_helper:
                self.gaps.append(Gap(fork.block.start, fork.block.end, helper))
        self._holding.append(condition)
        then = self.body(fork.then)
        self._holding.pop()
        otherwise = self.body(fork.otherwise)
        if isinstance(condition, Condition):
            return [self._choice(condition, then, otherwise)]
        return [Choice("", [then if condition else otherwise])]

    def _choice(self, condition: Condition, then: TemplateBody, otherwise: TemplateBody) -> Choice:
        outcome = not condition.is_negated
        is_first = self._first_outcomes.setdefault(condition.symbol, outcome) == outcome
        return Choice(condition.symbol.name, [then, otherwise] if is_first else [otherwise, then])

    def _printed(self, printed: Printed) -> TemplateBody:
        value, (_, start, end) = printed
        line = self._line_before(start)
        starts_line = not line.strip()
        if _TYPE_KEY.search(line):
            if isinstance(value, Setting) and value.is_unset and Condition(value.symbol) in self._holding:
                # It is an override, which is printed only if it is set.
                return []
            if helper := missing_helper(value):
                self.gaps.append(Gap(start - len(line), end, helper))
            return self._value(value, start)
        if starts_line and any("apiVersion:" in text for text in _texts(value)):
            # A whole object from a helper is read where it is defined. This is the apiVersion of an object here.
            if not any("kind:" in text for text in _texts(value)):
                return [TextPiece("\n" + line, start), *self._value(value, start)]
        elif isinstance(value, str) and "\n" not in value:
            return [TextPiece(value, start)]
        if starts_line or re.search(r"indent\b", self._text[start:end]):
            # It writes a whole block of YAML. Leaving that out keeps the text around it valid.
            return []
        return [TextPiece(UNKNOWN_VALUE, start)]

    def _value(self, value: Value, offset: int) -> TemplateBody:
        """Return each text that a value can have. A setting has the one that the chart gives it."""
        if isinstance(value, Either):
            then, otherwise = value.then, value.otherwise
            if _is_override(then):
                return self._value(otherwise, offset)
            has_default = isinstance(then, Setting) and then.symbol == value.symbol and all(then.defaults or [None])
            if has_default or _is_override(otherwise):
                return self._value(then, offset)
            return [self._choice(Condition(value.symbol), self._value(then, offset), self._value(otherwise, offset))]
        branches: list[TemplateBody] = [[TextPiece(text.strip(), offset)] for text in _texts(value)]
        if isinstance(value, Setting) and len(branches) > 1:
            return [Choice(f"default {value.symbol.name}", branches)]
        return branches[0]

    def _line_before(self, offset: int) -> str:
        return self._text[self._text.rfind("\n", 0, offset) + 1 : offset]


def _is_override(value: Value) -> bool:
    """Return whether a value is only there if whoever installs the chart sets it."""
    return all(isinstance(each, Setting) and each.is_unset for each in alternatives(value))


def _texts(value: Value) -> list[str]:
    """Return each text that a value can have, at least one."""
    found: list[str] = []
    for each in alternatives(value):
        if isinstance(each, Setting):
            found += [as_text(default) for default in each.defaults if default] or [UNKNOWN_VALUE]
        else:
            found.append(each.text if isinstance(each, Unknown) else as_text(each))
    return list(dict.fromkeys(found))
