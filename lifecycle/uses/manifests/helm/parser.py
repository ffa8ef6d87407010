"""Parsing a Go template into its blocks and named templates."""

from itertools import pairwise
from typing import NamedTuple

from ... import messages
from ...branches import TextPiece
from ...model import UnreadableSourceError
from .lexer import RawAction, Token, lex
from .pipelines import parse_pipeline, string_value
from .syntax import OPAQUE, Action, Block, Function, Literal, Node, Pipeline, Template

_MAX_NESTING = 100


def parse_template(text: str, *, strict: bool = True) -> Template:
    """Parse a template, or raise `UnreadableSourceError`.

    Without `strict`, an action that is not valid Go, as one of another template language, prints an unknown value.
    """
    return _Parser(text, strict).parse()


class _Open(NamedTuple):
    """A block or a named template whose `end` has not come yet."""

    action: RawAction
    # Where the next node goes.
    nodes: list[Node]
    block: Block | None = None
    # An `else if` has no `end` of its own.
    is_chained: bool = False
    # The name of a named template.
    name: str | None = None


class _Parser:
    """The state of parsing one file."""

    def __init__(self, text: str, strict: bool) -> None:
        self._text = text
        self._strict = strict
        self._template = Template([], {}, {})
        self._open: list[_Open] = []

    def parse(self) -> Template:
        """Parse the whole text."""
        for item in lex(self._text):
            if isinstance(item, TextPiece):
                self._add(item)
                continue
            try:
                self._parse_action(item)
            except (ValueError, OverflowError) as error:
                if self._strict:
                    raise UnreadableSourceError(messages.INVALID_TEMPLATE_ACTION(), self._line(item)) from error
                self._add(Action(OPAQUE, item.start, item.end))
            if len(self._open) > _MAX_NESTING:
                raise UnreadableSourceError(messages.UNBALANCED_TEMPLATE(), self._line(item))
        if self._open:
            action = self._open[-1].action
            block = " ".join(self._text[action.start : action.end].strip("{}-").split())
            raise UnreadableSourceError(messages.UNCLOSED_TEMPLATE_BLOCK(block=block), self._line(action))
        return self._template

    def _parse_action(self, action: RawAction) -> None:
        """Add an action to the tree, or raise ValueError if it is not valid."""
        if not action.tokens:
            raise ValueError
        self._record_calls(action.tokens)
        first, *rest = action.tokens
        match first.text:
            case "if" | "with" | "range":
                self._open_block(action, first.text, rest)
            case "else":
                self._open_else(action, rest)
            case "end" if not rest:
                self._close(action)
            case "define" if len(rest) == 1:
                self._open_definition(action, string_value(rest[0]))
            case "template" | "block" if rest:
                name = string_value(rest[0])
                argument = parse_pipeline(rest[1:]) if rest[1:] else Literal(None)
                call = Pipeline(((Function("include"), Literal(name), argument),))
                self._add(Action(call, action.start, action.end))
                if first.text == "block":
                    self._open_definition(action, name)
            case "break" | "continue" if not rest:
                loops = [each.block for each in self._open if each.block and each.block.keyword == "range"]
                if not loops:
                    raise ValueError
                loops[-1].has_jump = True
            case _:
                self._add(Action(parse_pipeline(action.tokens), action.start, action.end))

    def _record_calls(self, tokens: list[Token]) -> None:
        for word, name in pairwise(tokens):
            if word.text in ("include", "template", "block") and name.kind in ("string", "raw"):
                caller = next((each.name for each in reversed(self._open) if each.name is not None), None)
                callers = self._template.callers.setdefault(string_value(name), [])
                if caller not in callers:
                    callers.append(caller)

    def _open_block(self, action: RawAction, keyword: str, tokens: list[Token], *, is_chained: bool = False) -> None:
        block = Block(keyword, parse_pipeline(tokens, 2 if keyword == "range" else 1), action.start)
        self._add(block)
        self._open.append(_Open(action, block.body, block, is_chained))

    def _open_definition(self, action: RawAction, name: str) -> None:
        body = self._template.definitions[name] = []
        self._open.append(_Open(action, body, name=name))

    def _open_else(self, action: RawAction, tokens: list[Token]) -> None:
        block = self._open[-1].block if self._open else None
        if block is None or self._open[-1].nodes is block.otherwise:
            raise UnreadableSourceError(messages.UNBALANCED_TEMPLATE(), self._line(action))
        if tokens and (tokens[0].text != block.keyword or block.keyword == "range"):
            raise ValueError
        self._open[-1] = self._open[-1]._replace(nodes=block.otherwise)
        if tokens:
            self._open_block(action, block.keyword, tokens[1:], is_chained=True)

    def _close(self, action: RawAction) -> None:
        if not self._open:
            raise UnreadableSourceError(messages.UNBALANCED_TEMPLATE(), self._line(action))
        closed = self._open.pop()
        if closed.block:
            closed.block.end = action.end
        if closed.is_chained:
            self._close(action)

    def _add(self, node: Node) -> None:
        (self._open[-1].nodes if self._open else self._template.body).append(node)

    def _line(self, action: RawAction) -> int:
        return self._text.count("\n", 0, action.start) + 1
