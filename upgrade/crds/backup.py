"""Saving objects before they are written. Nothing here overwrites an earlier file."""

import os
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import quote

import msgspec

from ...kube.client import Page


async def save_pages(folder: Path, name: str, pages: AsyncIterator[Page[msgspec.Raw]]) -> str:
    """One object a line, which kubectl reads. Only a whole file has the ending .json."""
    descriptor, partial = _new_file(folder, name, ".partial")
    with os.fdopen(descriptor, "wb") as file:
        async for page in pages:
            file.writelines(msgspec.json.format(item, indent=-1) + b"\n" for item in page.items or ())
        file.flush()
        os.fsync(descriptor)
    return str(Path(partial).rename(Path(partial).with_suffix(".json")))


def save_value(folder: Path, name: str, value: object) -> str:
    descriptor, path = _new_file(folder, name, ".json")
    with os.fdopen(descriptor, "wb") as file:
        file.write(msgspec.json.encode(value))
    return path


def _new_file(folder: Path, name: str, ending: str) -> tuple[int, str]:
    """Readable by its owner alone, since objects may hold secrets."""
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.mkstemp(ending, f"{quote(name, safe='')[-180:]}-{time.strftime('%Y%m%dT%H%M%S')}-", folder)
