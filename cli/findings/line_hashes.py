"""The `primaryLocationLineHash` by which GitHub follows an alert while its line moves.

Any stable value would do for GitHub, but its upload action warns of each that differs from the one that it computes:
a polynomial hash of the next 100 UTF-16 code units that are not blanks, and the number of that hash in the file.
"""

import re
from itertools import accumulate

_WINDOW_BYTES = 200
_BASE = 37
_END_OF_FILE = "\uffff"


class LineHashes:
    """The lines of a text, and their hashes."""

    def __init__(self, text: str) -> None:
        self.lines = re.split(r"\r\n|\r|\n", text)
        dense = [line.replace(" ", "").replace("\t", "") for line in self.lines]
        self._units = ("\n".join(dense) + _END_OF_FILE).encode("utf-16-le") + bytes(_WINDOW_BYTES)
        self._starts = list(accumulate((len(f"{line}\n".encode("utf-16-le")) for line in dense[:-1]), initial=0))

    def of(self, line: int) -> str | None:
        """Return the hash of a line, counted from 1, or None if the text has no such line."""
        if line > len(self._starts):
            return None
        window = self._units[self._starts[line - 1] :][:_WINDOW_BYTES]
        value = 0
        for offset in range(0, _WINDOW_BYTES, 2):
            value = (value * _BASE + int.from_bytes(window[offset : offset + 2], "little")) % 2**64
        return f"{value:x}:{sum(self._units.startswith(window, start) for start in self._starts[:line])}"
