"""Build constraint expressions: parsing, evaluating, and formatting them as gofmt does.

Go has two syntaxes. The modern one is `//go:build a && !b`, and the legacy one is `// +build a,!b`.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations

from ...core.notes import Note
from . import messages

_TOKEN = re.compile(r"[ \t]*(&&|\|\||[()!]|[\w.]+|.)", re.DOTALL)
_TAG = re.compile(r"[\w.]+")
_MAX_NESTING = 100
# A truth table doubles in size with each tag.
_MAX_TRUTH_TABLE_TAGS = 12


class BadConstraintError(Exception):
    """Go would refuse a file with this constraint. `problem` says why."""

    def __init__(self, problem: Note) -> None:
        super().__init__(problem)
        self.problem = problem


@dataclass(frozen=True)
class Not:
    """The expression `!operand`."""

    operand: "Expression"


@dataclass(frozen=True)
class And:
    """Two or more expressions joined by `&&`."""

    operands: "tuple[Expression, ...]"


@dataclass(frozen=True)
class Or:
    """Two or more expressions joined by `||`."""

    operands: "tuple[Expression, ...]"


# A string is a build tag.
Expression = str | Not | And | Or
Operator = type[And] | type[Or]


def operands(expression: Expression, operator: Operator) -> tuple[Expression, ...]:
    """Split an expression at a top-level operator. If it has another at the top, it is the only operand."""
    return expression.operands if isinstance(expression, operator) else (expression,)


def join(operator: Operator, parts: Iterable[Expression]) -> Expression:
    """Join one or more expressions with an operator, flattening `(a && b) && c` to `a && b && c`."""
    flat = tuple(operand for part in parts for operand in operands(part, operator))
    return flat[0] if len(flat) == 1 else operator(flat)


def parse(text: str) -> Expression:
    """Parse the text that follows `//go:build`, or raise BadConstraintError."""
    return _Parser(text).parse()


class _Parser:
    """A recursive descent parser of the modern syntax. `depth` is the number of open parentheses."""

    def __init__(self, text: str) -> None:
        self._tokens: deque[str] = deque(_TOKEN.findall(text.strip()))

    def parse(self) -> Expression:
        """Parse all of the text."""
        expression = self._parse_or(0)
        if self._tokens:
            raise BadConstraintError(messages.UNEXPECTED_TOKEN(token=self._tokens[0]))
        return expression

    def _accept(self, token: str) -> bool:
        """Consume the next token if it is this one, and return whether it was."""
        if self._tokens and self._tokens[0] == token:
            self._tokens.popleft()
            return True
        return False

    def _parse_or(self, depth: int) -> Expression:
        parts = [self._parse_and(depth)]
        while self._accept("||"):
            parts.append(self._parse_and(depth))
        return join(Or, parts)

    def _parse_and(self, depth: int) -> Expression:
        parts = [self._parse_term(depth)]
        while self._accept("&&"):
            parts.append(self._parse_term(depth))
        return join(And, parts)

    def _parse_term(self, depth: int) -> Expression:
        """Parse a tag or an expression in parentheses, with at most one `!` before it."""
        if depth > _MAX_NESTING:
            raise BadConstraintError(messages.EXPRESSION_TOO_DEEP())
        negated = self._accept("!")
        if self._accept("("):
            term = self._parse_or(depth + 1)
            if not self._accept(")"):
                raise BadConstraintError(messages.UNCLOSED_PARENTHESIS())
        elif self._tokens:
            term = self._tokens.popleft()
            if not _TAG.fullmatch(term):
                raise BadConstraintError(messages.UNEXPECTED_TOKEN(token=term))
        else:
            raise BadConstraintError(messages.ENDS_EARLY())
        return Not(term) if negated else term


def parse_legacy(text: str) -> Expression:
    """Parse the text that follows `// +build`, in which a space means "or" and a comma means "and".

    Go never refuses this syntax: it treats whatever it can't read as the tag `ignore`.
    """
    clauses = text.split() or ["ignore"]
    return join(Or, (join(And, map(_parse_legacy_term, clause.split(","))) for clause in clauses))


def _parse_legacy_term(word: str) -> Expression:
    if word == "!" or word.startswith("!!"):
        return "ignore"
    tag = word.removeprefix("!")
    if not _TAG.fullmatch(tag):
        tag = "ignore"
    return Not(tag) if word.startswith("!") else tag


def evaluate(expression: Expression, is_set: Callable[[str], bool]) -> bool:
    """Return whether the expression is true, given a function that says whether a tag is set."""
    if isinstance(expression, str):
        return is_set(expression)
    if isinstance(expression, Not):
        return not evaluate(expression.operand, is_set)
    values = (evaluate(operand, is_set) for operand in expression.operands)
    return all(values) if isinstance(expression, And) else any(values)


def _tags_in(expression: Expression) -> set[str]:
    if isinstance(expression, str):
        return {expression}
    if isinstance(expression, Not):
        return _tags_in(expression.operand)
    return {tag for operand in expression.operands for tag in _tags_in(operand)}


def are_equivalent(first: Expression, second: Expression) -> bool:
    """Return whether two expressions have the same value for every choice of tags.

    If there are too many tags to try every choice, compare the `// +build` lines that gofmt would write for them.
    """
    tags = _tags_in(first) | _tags_in(second)
    if len(tags) > _MAX_TRUTH_TABLE_TAGS:
        return format_legacy(first) == format_legacy(second)
    choices = (chosen for size in range(len(tags) + 1) for chosen in combinations(tags, size))
    return all(evaluate(first, chosen.__contains__) == evaluate(second, chosen.__contains__) for chosen in choices)


def without_term(expression: Expression, term: Expression) -> Expression | None:
    """Remove a term that stands alone or is an operand of a top-level `&&`. Return None if nothing is left."""
    rest = [operand for operand in operands(expression, And) if operand != term]
    return join(And, rest) if rest else None


def format_modern(expression: Expression) -> str:
    """Return the text that gofmt writes after `//go:build`."""
    if isinstance(expression, str):
        return expression
    if isinstance(expression, Not):
        operand = expression.operand
        return f"!{operand}" if isinstance(operand, str) else f"!({format_modern(operand)})"
    separator = " && " if isinstance(expression, And) else " || "
    return separator.join(
        f"({format_modern(operand)})" if isinstance(operand, And | Or) else format_modern(operand)
        for operand in expression.operands
    )


def format_legacy(expression: Expression) -> list[str]:
    """Return the `// +build` lines that gofmt writes, or no lines if that syntax can't express the constraint."""
    # The syntax has three levels: an "and" of lines, an "or" of clauses in a line, and an "and" of terms in a clause.
    lines = [
        [operands(clause, And) for clause in operands(line, Or)]
        for line in operands(_push_negations_to_tags(expression, negated=False), And)
    ]
    terms = [term for line in lines for clause in line for term in clause]
    if any(isinstance(term, Or) for term in terms):
        return []
    # If no line needs an "or", gofmt puts all the terms on one line.
    if all(len(line) == 1 for line in lines):
        lines = [[tuple(terms)]]
    return ["// +build " + " ".join(",".join(map(format_modern, clause)) for clause in line) for line in lines]


def _push_negations_to_tags(expression: Expression, *, negated: bool) -> Expression:
    """Apply De Morgan's laws until only tags are negated. With `negated`, do so for `!expression`."""
    if isinstance(expression, str):
        return Not(expression) if negated else expression
    if isinstance(expression, Not):
        return _push_negations_to_tags(expression.operand, negated=not negated)
    operator = type(expression)
    if negated:
        operator = Or if operator is And else And
    return join(operator, (_push_negations_to_tags(operand, negated=negated) for operand in expression.operands))
