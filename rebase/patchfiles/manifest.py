"""`kfork-patches.json`: a folder's base, and each patch's place and history. Fields are only added."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ...core.errors import KforkError
from ...core.files import read_text

FILE_NAME = "kfork-patches.json"
FORMAT_VERSION = 1

Happening = Literal["added", "adapted", "carried", "folded", "upstream", "dropped", "lost", "removed"]
ObjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]


class Event(Struct, frozen=True, omit_defaults=True):
    # The name of the base at that export.
    release: str
    event: Happening
    detail: str | None = None


class Tracked(Struct, frozen=True, omit_defaults=True):
    id: str
    subject: str
    history: tuple[Event, ...]
    # Null once the patch has left the series.
    file: Annotated[str, Meta(pattern=r"\A[^/\\\x00]+\.patch\Z")] | None = None
    # Of its author, message and diff as exported, to tell a later edit by hand.
    digest: str | None = None


class Base(Struct, frozen=True):
    name: str
    commit: ObjectId


class Manifest(Struct, frozen=True, kw_only=True):
    version: int = FORMAT_VERSION
    base: Base
    # What the patches make of the base.
    tree: ObjectId
    patches: tuple[Tracked, ...]
    retired: tuple[Tracked, ...] = ()

    def encode(self) -> bytes:
        return (
            json.dumps(msgspec.to_builtins(self), indent=2, ensure_ascii=False).encode(errors="backslashreplace")
            + b"\n"
        )


def load(folder: Path) -> Manifest | None:
    path = folder / FILE_NAME
    if not path.exists():
        return None
    try:
        document: Any = json.loads(read_text(path))
        if document["version"] > FORMAT_VERSION:
            raise KforkError(f"{path} was written by a newer kfork", "Upgrade kfork.")
        manifest = msgspec.convert(document, Manifest)
        files = {patch.file for patch in manifest.patches}
        if None in files or len(files) < len(manifest.patches):
            raise ValueError("each patch needs a `file` of its own")
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        problem = f"it has no {error}" if isinstance(error, KeyError) else error
        raise KforkError(f"{path} is damaged: {problem}", "Restore it from git, or correct it.") from error
    return manifest
