"""Reading the header of a Go file, to find the constraint lines that the go command obeys."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from . import messages
from .expression import And, BadConstraintError, Expression, join, parse, parse_legacy
from .lines import Line, split_lines


@dataclass(frozen=True)
class Header:
    """The comments and blank lines that come before a Go file's package clause."""

    lines: list[Line]
    # The offset of the first line with code.
    end: int
    # The constraint lines outside block comments.
    constraints: list[Line]
    # Those of them that Go obeys.
    obeyed: list[Line]

    @cached_property
    def expression(self) -> Expression | None:
        """The file's constraint, or None if it has none. Raises BadConstraintError if Go would refuse the file."""
        return parse_constraint_lines(self.obeyed)


def parse_constraint_lines(constraints: Sequence[Line]) -> Expression | None:
    """Return the expression that constraint lines stand for together, or raise BadConstraintError.

    A `//go:build` line overrides all `// +build` lines. Without one, all of those must hold.
    """
    modern = [line for line in constraints if line.is_modern]
    if len(modern) > 1:
        raise BadConstraintError(messages.SEVERAL_GO_BUILD_LINES())
    if modern:
        return parse(modern[0].expression_text)
    if constraints:
        return join(And, (parse_legacy(line.expression_text) for line in constraints))
    return None


def source_start(data: bytes) -> int:
    """Return the offset at which a Go file's source starts. Go skips a byte order mark."""
    return len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0


def read_header(data: bytes) -> Header:
    """Read a Go file up to its first line of code."""
    lines: list[Line] = []
    constraints: list[Line] = []
    end = len(data)
    in_block = False
    # `// +build` counts only above a blank line that has nothing but line comments before it.
    legacy_end = 0
    only_line_comments = True
    for line in split_lines(data, source_start(data), len(data)):
        if not line.text:
            if only_line_comments:
                legacy_end = line.start
        elif not line.text.startswith("//"):
            only_line_comments = False
        if not in_block and line.is_constraint:
            constraints.append(line)
        in_block, has_code = skip_comments(line.text, in_block)
        if has_code:
            end = line.start
            break
        lines.append(line)
    modern = [line for line in constraints if line.is_modern]
    obeyed = modern or [line for line in constraints if line.start < legacy_end]
    return Header(lines, end, constraints, obeyed)


def skip_comments(text: str, in_block: bool) -> tuple[bool, bool]:
    """Skip the comments at the start of a line. Return whether a block comment is left open, and whether code follows.

    `in_block` says whether a block comment was open before the line.
    """
    while text:
        if in_block:
            _, closer, rest = text.partition("*/")
            in_block = not closer
            text = rest.lstrip()
        elif text.startswith("/*"):
            in_block = True
            text = text[2:]
        else:
            return False, not text.startswith("//")
    return in_block, False
