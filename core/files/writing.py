"""Writing files without losing what was there."""

import os
import shutil
from pathlib import Path


def is_occupied(path: Path) -> bool:
    """Return whether anything other than an empty folder is at the path."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that it holds either the old content or the new, whenever the process or the machine stops.

    An existing file keeps its mode, and a symlink is written through.
    """
    path = path.resolve()
    partial = path.with_name(f".{path.name}.kfork-partial")
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)
