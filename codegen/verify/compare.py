"""Comparing a file of the project with what the generators made of it."""

import os
import re
import stat
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.files import unified_diff
from ...core.notes import Note
from . import messages
from .temporary_copy import TemporaryCopy

# Only a copyright line among this many first lines may differ in its years.
_MAX_HEADER_LINES = 30
_COPYRIGHT_LINE = re.compile(rb"[\s/*#;<!-]*(?:SPDX-File)?copyright", re.IGNORECASE)
_YEARS = re.compile(rb"\s*\b(?:19|20)\d\d(?:\s*[-,]\s*(?:19|20)\d\d)*\b,?")
_WRONG_KIND = {
    "file": messages.NOT_A_FILE,
    "executable": messages.NOT_AN_EXECUTABLE,
    "symlink": messages.NOT_A_SYMLINK,
}


class FileContent(NamedTuple):
    """What git would record of a file. The `data` of a symlink is its target."""

    data: bytes
    kind: Literal["file", "executable", "symlink"]


class OutdatedFile(NamedTuple):
    """A file of the project that differs from what a generator writes. A side that lacks the file is None."""

    # The path from the project's root.
    name: str
    generator: str
    current: FileContent | None
    generated: FileContent | None

    @property
    def rule(self) -> str:
        """The rule of the finding about this file."""
        if self.current is None:
            return "generated-missing"
        if self.generated is None:
            return "generated-orphan"
        return "generated-stale"

    def describe(self) -> Note:
        """Return a note that says how the file differs."""
        if self.current is None:
            return messages.MISSING(generator=self.generator)
        if self.generated is None:
            return messages.ORPHAN(generator=self.generator)
        if self.current.kind != self.generated.kind:
            return _WRONG_KIND[self.generated.kind](generator=self.generator)
        return messages.STALE(generator=self.generator)

    def diff(self, label: str) -> str:
        """Return a unified diff from the current content to the generated one, which calls the file `label`."""
        old = self.current.data if self.current else None
        new = self.generated.data if self.generated else None
        return unified_diff(label, old, new)

    def first_changed_line(self) -> int:
        """Return the number of the first line that both sides have and that differs, or 1 if there is none."""
        if self.current is None or self.generated is None:
            return 1
        pairs = zip(self.current.data.split(b"\n"), self.generated.data.split(b"\n"), strict=False)
        return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1)


def compare(name: str, generator: str, copy: TemporaryCopy) -> OutdatedFile | None:
    """Compare a file in the original and in the copy. Return None if only line ends or copyright years differ."""
    current = _read_content(copy.original / name)
    generated = _read_content(copy.root / name)
    if current == generated or (current and generated and _normalised(current) == _normalised(generated)):
        return None
    return OutdatedFile(name, generator, current, generated)


def _read_content(path: Path) -> FileContent | None:
    if path.is_symlink():
        return FileContent(os.fsencode(path.readlink()), "symlink")
    if not path.is_file():
        return None
    is_executable = path.stat().st_mode & stat.S_IXUSR
    return FileContent(path.read_bytes(), "executable" if is_executable else "file")


def _normalised(content: FileContent) -> FileContent:
    """Remove the years from a text file's copyright header, and undo the CRLF that a checkout may have added."""
    if b"\0" in content.data:
        return content
    lines = content.data.replace(b"\r\n", b"\n").split(b"\n", _MAX_HEADER_LINES)
    for index, line in enumerate(lines[:_MAX_HEADER_LINES]):
        if _COPYRIGHT_LINE.match(line):
            lines[index] = _YEARS.sub(b"", line)
    return content._replace(data=b"\n".join(lines))
