"""Reading the files that people save, and writing files that survive a kill."""

import codecs
import difflib
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..errors import KforkError
from ..limits import MAX_SOURCE_BYTES, MIB

# UTF-32 first: its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"", "utf-8"),
)


class NotTextError(KforkError):
    def __init__(self, name: str, line: int, problem: str) -> None:
        super().__init__(f"{name}:{line}: {problem}", "Save the file as UTF-8.")
        self.line = line
        self.problem = problem


class SavedText(NamedTuple):
    """A file's text, line ends and all, and what it takes to save an edited text the same way."""

    text: str
    mark: bytes
    encoding: str

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding)


def decode_saved(data: bytes, name: str) -> SavedText:
    """Decode UTF-8, or the encoding that a byte order mark or a Python file's first lines name."""
    mark, encoding = next(row for row in _BYTE_ORDER_MARKS if data.startswith(row[0]))
    declared = re.match(rb"(?:#.*\n)?#.*coding[:=][ \t]*([-\w.]+)", data[:400]) if name.endswith(".py") else None
    with suppress(LookupError):
        encoding = codecs.lookup(declared[1].decode()).name if declared else encoding
    try:
        text = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start + len(mark)) + 1
        raise NotTextError(name, line, f"the text is not valid {encoding.upper()}") from error
    if "\0" in text:
        raise NotTextError(name, 1, "the text holds NUL bytes, as UTF-16 without a byte order mark does")
    return SavedText(text, mark, encoding)


def read_bounded(path: Path, most: int) -> bytes:
    """Also of a pipe or a device, which has no size to ask for."""
    if path.stat().st_size > most:
        raise _too_large(str(path), most)
    with path.open("rb") as file:
        return read_up_to(file, most, str(path))


def read_up_to(stream: BinaryIO, most: int, name: str) -> bytes:
    data = bytearray()
    while chunk := stream.read(MIB):
        data += chunk
        if len(data) > most:
            raise _too_large(name, most)
    return bytes(data)


def _too_large(name: str, most: int) -> KforkError:
    return KforkError(f"{name} is larger than {most // MIB} MiB", "Check that it is the right file, or split it.")


def read_text(path: Path, most: int = MAX_SOURCE_BYTES) -> str:
    return decode_text(read_bounded(path, most), str(path))


def decode_text(data: bytes, name: str) -> str:
    """A file's text, with lines that end in LF."""
    return decode_saved(data, name).text.replace("\r\n", "\n").replace("\r", "\n")


class Edit(NamedTuple):
    start: int
    end: int
    new: bytes


def edited(data: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits must not overlap."""
    parts: list[bytes] = []
    done = 0
    for start, end, new in sorted(edits):
        parts += (data[done:start], new)
        done = end
    return b"".join((*parts, data[done:]))


def unified_diff(name: str, old: bytes | None, new: bytes | None) -> str:
    """For people to read. None is a file that is not there."""
    try:
        sides = [decode_saved(side or b"", name).text.splitlines() for side in (old, new)]
    except NotTextError:
        return f"Binary file {name} differs"
    labels = (os.devnull if side is None else name for side in (old, new))
    if sides[0] == sides[1] and old is not None and new is not None:
        return f"{name} differs only in line ends or mode"
    return "\n".join(difflib.unified_diff(sides[0], sides[1], next(labels), next(labels), lineterm=""))


def is_occupied(path: Path) -> bool:
    """Whether anything but an empty folder is there."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old content or the new, whenever the process or the machine stops."""
    path = path.resolve()
    partial = path.with_name(f".{path.name}.kfork-partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)
