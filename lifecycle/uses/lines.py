"""Turning an offset in a text into a line."""

import re
from bisect import bisect_right
from functools import cached_property


class LineNumbers:
    """The lines of a text, which end in LF or CRLF, or else all in a lone CR."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def _ends(self) -> list[int]:
        return [found.end() for found in re.finditer("\n" if "\n" in self._text else "\r", self._text)]

    def at(self, offset: int) -> int:
        """Return the line of a character, counted from 1."""
        return bisect_right(self._ends, offset) + 1
