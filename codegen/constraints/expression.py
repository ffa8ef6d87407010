"""Constraint expressions in both of Go's syntaxes: parsing, evaluating, and printing as gofmt does."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

_TOKEN = re.compile(r"[ \t]*(&&|\|\||[()!]|[\w.]+|.)", re.DOTALL)
_TAG = re.compile(r"[\w.]+")
_MAX_NESTING = 100


class BadConstraintError(Exception):
    pass


@dataclass(frozen=True)
class Not:
    operand: "Expression"


@dataclass(frozen=True)
class And:
    operands: "tuple[Expression, ...]"


@dataclass(frozen=True)
class Or:
    operands: "tuple[Expression, ...]"


# A string is a tag.
Expression = str | Not | And | Or


def operands(expression: Expression, of: type[And] | type[Or]) -> tuple[Expression, ...]:
    return expression.operands if isinstance(expression, of) else (expression,)


def join(by: type[And] | type[Or], parts: Iterable[Expression]) -> Expression:
    flat = tuple(operand for part in parts for operand in operands(part, by))
    return flat[0] if len(flat) == 1 else by(flat)


def parse(text: str) -> Expression:
    """What follows `//go:build`."""
    tokens: list[str] = _TOKEN.findall(text.strip())[::-1]

    def accept(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def any_of(depth: int) -> Expression:
        alternatives = [[term(depth)]]
        while (either := accept("||")) or accept("&&"):
            alternatives += [[]] if either else []
            alternatives[-1].append(term(depth))
        return join(Or, (join(And, terms) for terms in alternatives))

    def term(depth: int) -> Expression:
        negated = accept("!")
        if depth > _MAX_NESTING:
            raise BadConstraintError("it nests too deep")
        if accept("("):
            inner = any_of(depth + 1)
            if not accept(")"):
                raise BadConstraintError("a parenthesis is not closed")
        elif not tokens:
            raise BadConstraintError("it ends too early")
        elif not _TAG.fullmatch(inner := tokens.pop()):
            raise BadConstraintError(f"`{inner}` is not expected there")
        return Not(inner) if negated else inner

    expression = any_of(0)
    if tokens:
        raise BadConstraintError(f"`{tokens[-1]}` is not expected there")
    return expression


def parse_legacy(text: str) -> Expression:
    """What follows `// +build`. Go never refuses this syntax: what it can't read is the tag `ignore`."""

    def literal(word: str) -> Expression:
        if word == "!" or word.startswith("!!"):
            return "ignore"
        tag = word.removeprefix("!")
        tag = tag if _TAG.fullmatch(tag) else "ignore"
        return Not(tag) if word.startswith("!") else tag

    return join(Or, (join(And, map(literal, clause.split(","))) for clause in text.split() or ["ignore"]))


def evaluate(expression: Expression, is_set: Callable[[str], bool]) -> bool:
    if isinstance(expression, str):
        return is_set(expression)
    if isinstance(expression, Not):
        return not evaluate(expression.operand, is_set)
    return (all if isinstance(expression, And) else any)(evaluate(part, is_set) for part in expression.operands)


def tags(expression: Expression) -> set[str]:
    if isinstance(expression, str):
        return {expression}
    parts = (expression.operand,) if isinstance(expression, Not) else expression.operands
    return {tag for part in parts for tag in tags(part)}


def equivalent(first: Expression, second: Expression) -> bool:
    names = sorted(tags(first) | tags(second))
    if len(names) > 12:
        return legacy_lines(first) == legacy_lines(second)
    choices = ({name for bit, name in enumerate(names) if number >> bit & 1} for number in range(2 ** len(names)))
    return all(evaluate(first, chosen.__contains__) == evaluate(second, chosen.__contains__) for chosen in choices)


def without(expression: Expression, term: Expression) -> Expression | None:
    """Less a term that stands alone, or is a top-level operand of `&&`. None if nothing is left."""
    rest = [operand for operand in operands(expression, And) if operand != term]
    return join(And, rest) if rest else None


def spell(expression: Expression) -> str:
    def inner(part: Expression) -> str:
        plain = isinstance(part, str) or (isinstance(part, Not) and not isinstance(expression, Not))
        return spell(part) if plain else f"({spell(part)})"

    if isinstance(expression, str):
        return expression
    if isinstance(expression, Not):
        return f"!{inner(expression.operand)}"
    return (" && " if isinstance(expression, And) else " || ").join(map(inner, expression.operands))


def legacy_lines(expression: Expression) -> list[str]:
    """The `// +build` lines that gofmt writes for it. There are none if that syntax can't say it."""
    lines = [
        [operands(clause, And) for clause in operands(line, Or)]
        for line in operands(_negate_only_tags(expression, False), And)
    ]
    if any(isinstance(literal, Or) for line in lines for clause in line for literal in clause):
        return []
    if all(len(line) == 1 for line in lines):
        lines = [[tuple(literal for line in lines for literal in line[0])]]
    return ["// +build " + " ".join(",".join(map(spell, clause)) for clause in line) for line in lines]


def _negate_only_tags(expression: Expression, negated: bool) -> Expression:
    if isinstance(expression, str):
        return Not(expression) if negated else expression
    if isinstance(expression, Not):
        return _negate_only_tags(expression.operand, not negated)
    by = And if isinstance(expression, And) != negated else Or
    return join(by, (_negate_only_tags(part, negated) for part in expression.operands))
