"""Merging two changes to one line, token by token. Only a type check can confirm the result."""

from difflib import SequenceMatcher

from .. import syntax
from .source import Line, Token

# The tokens of the base that are replaced, and their replacement.
_TokenEdit = tuple[range, tuple[Token, ...]]
_SEPARATORS = (",", "(", "{", "=", ":=")
_OPERATORS = frozenset(b"+ - * / % < <= > >= == != ! && || << >> += -= ++ --".split())


def merge_line(base: Line, ours: Line, theirs: Line) -> bytes | None:
    """Return the line with both sides' changes, or None unless they are to different parts of it."""
    if any(line.is_verbatim for line in (base, ours, theirs)):
        return None
    our_edits, their_edits = _edits(base, ours), _edits(base, theirs)
    if not all(_are_apart(base, first, second) for first, _ in our_edits for second, _ in their_edits):
        return None
    # Two ways to mend one condition or sum compile together too, and are then off by one.
    if _changes_an_operator(base, our_edits) and _changes_an_operator(base, their_edits):
        return None
    our_words, their_words = (
        {t.text for _, new in edits for t in new if t.is_word} for edits in (our_edits, their_edits)
    )
    if our_words & their_words:
        return None
    tokens = list(base.tokens)
    for replaced, replacement in sorted((*our_edits, *their_edits), key=lambda edit: -edit[0].start):
        # The compiler does not check that a format string still fits its arguments.
        if any(map(_is_format, (*base.tokens[replaced.start : replaced.stop], *replacement))):
            return None
        tokens[replaced.start : replaced.stop] = replacement
    return base.indent + b"".join(_spaced(token, at, tokens) for at, token in enumerate(tokens))


def _are_apart(base: Line, first: range, second: range) -> bool:
    """Return whether two runs of tokens are in different arguments or elements, or on two sides of an assignment."""
    between = base.tokens[min(first.stop, second.stop) : max(first.start, second.start)]
    return any(token.kind in _SEPARATORS for token in between)


def _changes_an_operator(base: Line, edits: list[_TokenEdit]) -> bool:
    tokens = (token for old, new in edits for token in (*base.tokens[old.start : old.stop], *new))
    return any(token.text in _OPERATORS for token in tokens)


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
