"""Splitting a template into text and actions, by the rules of Go's text/template.

An action is what stands between `{{` and `}}`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...branches import TextPiece

_SPACE = " \t\r\n"
_OPENING = re.compile(r"\{\{(?P<trim>-[ \t\r\n])?")
_COMMENT = re.compile(r"/\*(?:(?!\*/).)*+\*/(?P<trim>[ \t\r\n]-)?\}\}", re.DOTALL)
_WORD_END = r"(?=[ \t\r\n.,|:()]|\}\})"
_TOKEN = re.compile(
    rf"""(?P<trim>[ \t\r\n]+-\}}\}})
    | (?P<space>[ \t\r\n]*) (?:
        (?P<close>\}}\}})
      | (?P<string>"(?:\\.|[^"\\\n])*+")
      | (?P<raw>`[^`]*`)
      | (?P<character>'(?:\\.|[^'\\\n])++')
      | (?P<number>[-+]?\.?[0-9](?:[eEpP][-+]|[\w.])*)
      | (?P<variable>\$\w*{_WORD_END})
      | (?P<field>\.\w+{_WORD_END})
      | (?P<word>\w+{_WORD_END})
      | (?P<mark>:=|[=|(),]|\.{_WORD_END})
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    """A word of an action. `kind` is the name of its group in the lexer's pattern, or for a mark the mark itself."""

    kind: str
    text: str
    follows_space: bool


class RawAction(NamedTuple):
    """An action that is not yet parsed. `tokens` is None if it breaks the lexical rules."""

    tokens: list[Token] | None
    start: int
    end: int


def lex(text: str) -> Iterator[TextPiece | RawAction]:
    """Yield the actions of a template, and the text between them without what they trim. Comments are left out."""
    position = 0
    while opening := _OPENING.search(text, position):
        before = text[position : opening.start()]
        if before := before.rstrip(_SPACE) if opening["trim"] else before:
            yield TextPiece(before, position, is_copied=True)
        if comment := _COMMENT.match(text, opening.end()):
            position, trims = comment.end(), bool(comment["trim"])
        else:
            tokens, position, trims = _lex_action(text, opening.end())
            yield RawAction(tokens, opening.start(), position)
        while trims and position < len(text) and text[position] in _SPACE:
            position += 1
    if position < len(text):
        yield TextPiece(text[position:], position, is_copied=True)


def _lex_action(text: str, position: int) -> tuple[list[Token] | None, int, bool]:
    """Return the tokens of the action whose content starts at `position`, its end, and whether it trims after it."""
    tokens: list[Token] = []
    while found := _TOKEN.match(text, position):
        position = found.end()
        kind = found.lastgroup or ""
        if kind in ("trim", "close"):
            return tokens, position, kind == "trim"
        tokens.append(Token(found[kind] if kind == "mark" else kind, found[kind], bool(found["space"])))
    closing = text.find("}}", position)
    return None, len(text) if closing < 0 else closing + 2, False
