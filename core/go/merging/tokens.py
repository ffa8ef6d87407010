"""Merging two changes to one line, token by token. Only a type check can confirm the result."""

from difflib import SequenceMatcher

from ...git import ranges_touch
from .. import syntax
from .source import Line, Token

# The tokens of the base that are replaced, and their replacement.
_TokenEdit = tuple[range, tuple[Token, ...]]


def merge_line(base: Line, ours: Line, theirs: Line) -> bytes | None:
    """Return the line with both sides' changes, or None unless an unchanged token stands between any two of them."""
    if any(line.is_verbatim for line in (base, ours, theirs)):
        return None
    our_edits, their_edits = _edits(base, ours), _edits(base, theirs)
    if any(ranges_touch(first, second) for first, _ in our_edits for second, _ in their_edits):
        return None
    tokens = list(base.tokens)
    for replaced, replacement in sorted((*our_edits, *their_edits), key=lambda edit: -edit[0].start):
        # The compiler does not check that a format string still fits its arguments.
        if any(map(_is_format, (*base.tokens[replaced.start : replaced.stop], *replacement))):
            return None
        tokens[replaced.start : replaced.stop] = replacement
    return base.indent + b"".join(_spaced(token, at, tokens) for at, token in enumerate(tokens))


def _edits(base: Line, side: Line) -> list[_TokenEdit]:
    old, new = ([token.text for token in line.tokens] for line in (base, side))
    codes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(range(start, stop), side.tokens[first:last]) for tag, start, stop, first, last in codes if tag != "equal"]


def _spaced(token: Token, at: int, tokens: list[Token]) -> bytes:
    """Return a token with its own space in front, or with one where it would otherwise run into the last."""
    if at == 0:
        return token.text
    previous = tokens[at - 1]
    needs_space = previous.kind == "," or (previous.text[-1:].isalnum() and token.text[:1].isalnum())
    return (token.space.lstrip(b"\t") or (b" " if needs_space or token.space else b"")) + token.text


def _is_format(token: Token) -> bool:
    return token.kind in syntax.STRINGS and b"%" in token.text
