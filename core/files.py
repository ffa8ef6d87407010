"""Reading the files that people save, and writing files that survive a kill."""

import codecs
import os
from pathlib import Path

from .errors import KforkError

# UTF-32 first: its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, or the encoding that a byte order mark names. Lines end in LF afterwards."""
    encoding = next((codec for mark, codec in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8-sig")
    hint = "Save the file as UTF-8."
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise KforkError(
            f"{name}:{line}: the text is not valid {encoding.removesuffix('-sig').upper()}", hint
        ) from error
    if "\0" in text:
        raise KforkError(f"{name} holds NUL bytes, as UTF-16 without a byte order mark does", hint)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes) -> None:
    """Leave either the old content or the new, whenever the process or the machine stops."""
    partial = path.with_name(path.name + ".partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
