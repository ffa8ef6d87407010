"""Editing a file's bytes in memory, and showing the edit as a diff."""

import difflib
import os
from collections.abc import Iterable
from typing import NamedTuple

from . import messages
from .decoding import NotTextError, decode_saved


class Edit(NamedTuple):
    """The replacement of the bytes from `start` up to `end` with `new`."""

    start: int
    end: int
    new: bytes


def apply_edits(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits, which may be in any order but must not overlap."""
    parts: list[bytes] = []
    position = 0
    for start, end, new in sorted(edits):
        parts += (data[position:start], new)
        position = end
    return b"".join((*parts, data[position:]))


def unified_diff(name: str, old: bytes | None, new: bytes | None) -> str:
    """Return a diff of two versions of a file, for people to read. None is a version in which it does not exist."""
    old_lines = _text_lines(old or b"", name)
    new_lines = _text_lines(new or b"", name)
    if old_lines is None or new_lines is None:
        return str(messages.BINARY_FILE_DIFFERS(name=name))
    if old_lines == new_lines and old is not None and new is not None:
        return str(messages.ONLY_LINE_ENDS_DIFFER(name=name))
    old_label = os.devnull if old is None else name
    new_label = os.devnull if new is None else name
    return "\n".join(difflib.unified_diff(old_lines, new_lines, old_label, new_label, lineterm=""))


def _text_lines(data: bytes, name: str) -> list[str] | None:
    """Return a file's lines, or None if it is binary."""
    try:
        return decode_saved(data, name).text.splitlines()
    except NotTextError:
        return None
