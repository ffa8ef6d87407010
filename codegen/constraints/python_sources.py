"""Finding templates of Go source in the strings of a Python file. Import this only when needed: libcst loads slowly."""

import libcst as cst

from . import messages
from .go_sources import GoSource, UnparsableSourceError, template_source
from .lines import Line, concatenated_lines, line_number, split_lines


def sources_in_python_file(data: bytes) -> list[GoSource]:
    """Return each string, or concatenation of strings, that may hold a constraint. `data` must be UTF-8."""
    try:
        module = cst.parse_module(data.decode())
    except cst.ParserSyntaxError as error:
        raise UnparsableSourceError(messages.INVALID_PYTHON(), error.raw_line) from error
    collector = _StringCollector(module, data)
    module.visit(collector)
    return [
        template_source(concatenated_lines(parts))
        for parts in collector.strings
        if any(line and "build" in line.text for line in parts)
    ]


class _StringCollector(cst.CSTVisitor):
    """Collects the lines of every string in a module, with their offsets in the file.

    Literals and comments are visited in the order of the file, so each is located by searching for its text after the
    previous one.
    """

    def __init__(self, module: cst.Module, data: bytes) -> None:
        super().__init__()
        # For each lone literal or concatenation: the literals' lines, and None for each other operand.
        self.strings: list[list[Line | None]] = []
        self._module = module
        self._data = data
        self._offset = 0
        self._open_concatenations = 0

    def on_visit(self, node: cst.CSTNode) -> bool:
        """Record a node, and return whether to visit its children."""
        if _is_concatenation(node):
            self._start_string()
            self._open_concatenations += 1
        elif isinstance(node, cst.Comment):
            self._advance_past(node.value)
        elif isinstance(node, cst.SimpleString | cst.FormattedString):
            self._add_literal(node)
            return False
        else:
            self._mark_other_operand(node)
        return True

    def on_leave(self, original_node: cst.CSTNode) -> None:
        """Record the end of a concatenation, or of an operand that is not a literal."""
        if _is_concatenation(original_node):
            self._open_concatenations -= 1
        elif not isinstance(original_node, cst.SimpleString | cst.FormattedString):
            self._mark_other_operand(original_node)

    def _start_string(self) -> None:
        """Start a new entry of `strings`, unless a concatenation is still adding to the last one."""
        if self._open_concatenations == 0:
            self.strings.append([])

    def _add_literal(self, literal: cst.SimpleString | cst.FormattedString) -> None:
        start = self._advance_past(self._module.code_for_node(literal))
        content_start = start + len(literal.prefix) + len(literal.quote)
        content_end = self._offset - len(literal.quote)
        self._start_string()
        self.strings[-1] += split_lines(self._data, content_start, content_end, escapes="r" not in literal.prefix)

    def _mark_other_operand(self, node: cst.CSTNode) -> None:
        if self._open_concatenations > 0 and isinstance(node, cst.BaseExpression):
            self.strings[-1].append(None)

    def _advance_past(self, code: str) -> int:
        """Move past the next occurrence of `code` in the file, and return the offset at which it starts."""
        encoded = code.encode()
        start = self._data.find(encoded, self._offset)
        if start < 0:
            raise UnparsableSourceError(messages.STRING_NOT_LOCATED(), line_number(self._data, self._offset))
        self._offset = start + len(encoded)
        return start


def _is_concatenation(node: cst.CSTNode) -> bool:
    is_addition = isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add)
    return is_addition or isinstance(node, cst.ConcatenatedString)
