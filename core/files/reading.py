"""Reading files and streams up to a size limit."""

from pathlib import Path
from typing import BinaryIO

from ..limits import MAX_SOURCE_BYTES, MIB
from . import messages
from .decoding import decode_text


def read_text(path: Path, max_bytes: int = MAX_SOURCE_BYTES) -> str:
    """Read and decode a file, with lines that end in LF."""
    return decode_text(read_bounded(path, max_bytes), str(path))


def read_bounded(path: Path, max_bytes: int) -> bytes:
    """Read a file, or raise an error if it is too large. This holds for a pipe or a device too, which has no size."""
    if path.stat().st_size > max_bytes:
        raise messages.FILE_TOO_LARGE(name=path, mib=max_bytes // MIB)
    with path.open("rb") as file:
        return read_up_to(file, max_bytes, str(path))


def read_up_to(stream: BinaryIO, max_bytes: int, name: str) -> bytes:
    """Read a stream to its end, or raise an error about `name` as soon as it has given more than `max_bytes`."""
    data = bytearray()
    while chunk := stream.read(MIB):
        data += chunk
        if len(data) > max_bytes:
            raise messages.FILE_TOO_LARGE(name=name, mib=max_bytes // MIB)
    return bytes(data)
