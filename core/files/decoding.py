"""Turning a file's bytes into text, and an edited text back into bytes of the same encoding."""

import io
import json
import tokenize
from contextlib import suppress
from typing import NamedTuple

from ..errors import KforkError
from ..notes import Note
from . import messages


class NotTextError(KforkError):
    """A file can't be decoded. `problem` says why, without the file's name and the `line`."""

    def __init__(self, name: str, line: int, problem: Note) -> None:
        error = messages.FILE_NOT_TEXT(name=name, line=line, problem=problem)
        super().__init__(error.cause, error.hint, code=error.code, fields=error.fields)
        self.line = line
        self.problem = str(problem)


class SavedText(NamedTuple):
    """A file's text with its own line ends, and what it takes to save an edited text in the same way."""

    text: str
    # The byte order mark, or empty bytes.
    mark: bytes
    # A codec that writes no mark of its own.
    encoding: str

    def encode(self, text: str) -> bytes:
        """Encode a text as this file was encoded."""
        return self.mark + text.encode(self.encoding)


def decode_text(data: bytes, name: str) -> str:
    """Decode a file as `decode_saved` does, and make all its lines end in LF."""
    return decode_saved(data, name).text.replace("\r\n", "\n").replace("\r", "\n")


def decode_saved(data: bytes, name: str) -> SavedText:
    """Decode UTF-8, UTF-16 or UTF-32 with a byte order mark, or a Python file in the encoding that it declares.

    `name` tells a Python file, and appears in the NotTextError that is raised if the bytes are not such text.
    """
    mark, encoding = _split_mark(data, json.detect_encoding(data))
    if name.endswith(".py") and encoding == "utf-8" and not mark:
        # A comment that merely looks like a declaration names no known encoding, and changes nothing.
        with suppress(SyntaxError):
            encoding = _python_encoding(data)
    try:
        text = data[len(mark) :].decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, len(mark) + error.start) + 1
        raise NotTextError(name, line, messages.INVALID_TEXT(encoding=encoding.upper())) from error
    except (LookupError, UnicodeError) as error:
        raise NotTextError(name, 1, messages.NOT_A_TEXT_ENCODING(encoding=encoding)) from error
    # Only after a byte order mark is a NUL byte surely part of a wider character. Without one, a stray NUL near the
    # start makes UTF-8 decode as UTF-16, into nonsense in which nothing would be found.
    if "\0" in text or (not mark and b"\0" in data):
        before = text.partition("\0")[0].encode(errors="replace") if mark else data.partition(b"\0")[0]
        raise NotTextError(name, before.count(b"\n") + 1, messages.NUL_IN_TEXT())
    return SavedText(text, mark, encoding)


def _split_mark(data: bytes, codec: str) -> tuple[bytes, str]:
    """Return the byte order mark that a codec would consume, and the codec for the bytes after it.

    Python's `utf-16` and `utf-32` read both byte orders, but write only this machine's. Saving needs the file's own.
    """
    mark = data[: len("".encode(codec))]
    if codec in ("utf-16", "utf-32"):
        # The mark is U+FEFF.
        return mark, f"{codec}-be" if mark.endswith(b"\xff") else f"{codec}-le"
    return mark, codec.removesuffix("-sig")


def _python_encoding(source: bytes) -> str:
    """Return the encoding of Python source. Raise SyntaxError if it declares an unknown one."""
    # tokenize wants the first two lines to be UTF-8. Python itself also allows the declared encoding there.
    lines = (line.decode(errors="replace").encode() for line in io.BytesIO(source))
    encoding, _ = tokenize.detect_encoding(lines.__next__)
    return encoding
