"""Saving objects to files before they are written. An existing file is never overwritten."""

import os
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import quote

import msgspec

from ...kube.client import Page

# Leaves room for the time, the random part and the suffix within the usual limit of 255 bytes.
_MAX_NAME_LENGTH = 180


async def save_pages(folder: Path, name: str, pages: AsyncIterator[Page[msgspec.Raw]]) -> str:
    """Save a list to a new file, and return its path. There is one object per line, which kubectl can read.

    The file gets the suffix .json only once it is complete.
    """
    descriptor, partial = _create_file(folder, name, ".partial")
    with os.fdopen(descriptor, "wb") as file:
        async for page in pages:
            file.writelines(msgspec.json.format(item, indent=-1) + b"\n" for item in page.items or ())
        file.flush()
        os.fsync(descriptor)
    return str(partial.rename(partial.with_suffix(".json")))


def save_json(folder: Path, name: str, value: object) -> Path:
    """Save a value to a new JSON file, and return its path."""
    descriptor, path = _create_file(folder, name, ".json")
    with os.fdopen(descriptor, "wb") as file:
        file.write(msgspec.json.encode(value))
    return path


def _create_file(folder: Path, name: str, suffix: str) -> tuple[int, Path]:
    """Create a file that only its owner can read, since objects may hold secrets. Return its descriptor and path."""
    folder.mkdir(parents=True, exist_ok=True)
    safe_name = quote(name, safe="")[-_MAX_NAME_LENGTH:]
    descriptor, path = tempfile.mkstemp(suffix, f"{safe_name}-{time.strftime('%Y%m%dT%H%M%S')}-", folder)
    return descriptor, Path(path)
