"""Parsing the tokens of one action as a pipeline."""

import re
from contextlib import suppress

from .lexer import Token
from .syntax import Fields, Function, Literal, Operand, Pipeline, Variable

_END = Token("end", "", follows_space=True)
_CONSTANTS = {"true": True, "false": False, "nil": None}
_KEYWORDS = frozenset({"block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"})
_ESCAPE = re.compile(r"\\(?:([0-7]{3})|(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))")
_SIMPLE_ESCAPES = dict(zip("abfnrtv\\'\"", "\a\b\f\n\r\t\v\\'\"", strict=True))


def parse_pipeline(tokens: list[Token], max_variables: int = 1) -> Pipeline:
    """Parse tokens that make one whole pipeline, or raise ValueError."""
    pending = [_END, *reversed(tokens)]
    pipeline = _pipeline(pending, "end")
    if len(pipeline.variables) > max_variables:
        raise ValueError
    return pipeline


def string_value(token: Token) -> str:
    """Return the text that a quoted or raw string stands for, or raise ValueError for any other token."""
    if token.kind == "raw":
        return token.text[1:-1].replace("\r", "")
    if token.kind != "string":
        raise ValueError
    return _ESCAPE.sub(_unescape, token.text[1:-1])


def _pipeline(pending: list[Token], closing: str) -> Pipeline:
    """Take a pipeline and its closing token from `pending`, whose next token is its last."""
    variables: list[str] = []
    mark = ","
    while mark == "," and pending[-1].kind == "variable" and pending[-2].kind in (":=", "=", ","):
        variables.append(pending.pop().text)
        mark = pending.pop().kind
    commands: list[tuple[Operand, ...]] = []
    while pending[-1].kind != closing:
        command = [_operand(pending)]
        while pending[-1].kind not in ("|", closing):
            if not pending[-1].follows_space:
                raise ValueError
            command.append(_operand(pending))
        commands.append(tuple(command))
        if pending[-1].kind == "|":
            pending.pop()
    pending.pop()
    if not commands or (variables and mark == ","):
        raise ValueError
    return Pipeline(tuple(commands), tuple(variables), declares=mark == ":=")


def _operand(pending: list[Token]) -> Operand:
    """Take a term, with the fields that follow it."""
    names = [pending.pop().text[1:]] if pending[-1].kind == "field" else []
    base = Variable(".") if names else _term(pending)
    while pending[-1].kind == "field" and not pending[-1].follows_space:
        names.append(pending.pop().text[1:])
    return Fields(base, tuple(names)) if names else base


def _term(pending: list[Token]) -> Operand:
    token = pending.pop()
    match token.kind:
        case "(":
            return _pipeline(pending, ")")
        case "variable" | ".":
            return Variable(token.text)
        case "word" if token.text not in _KEYWORDS:
            return Literal(_CONSTANTS[token.text]) if token.text in _CONSTANTS else Function(token.text)
        case "number":
            return Literal(_number(token.text))
        case "character" if len(character := _ESCAPE.sub(_unescape, token.text[1:-1])) == 1:
            return Literal(ord(character))
        case _:
            return Literal(string_value(token))


def _number(text: str) -> int | float:
    with suppress(ValueError):
        return int(text, 8 if re.fullmatch(r"[-+]?0[0-9_]+", text) else 0)
    return float.fromhex(text) if "x" in text.lower() else float(text)


def _unescape(escape: re.Match[str]) -> str:
    octal, hexadecimal, letter = escape.groups()
    if letter is None:
        return chr(int(octal, 8) if octal else int(hexadecimal[1:], 16))
    if letter not in _SIMPLE_ESCAPES:
        raise ValueError
    return _SIMPLE_ESCAPES[letter]
