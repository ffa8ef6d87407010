"""`kfork-patches.json`, which records a folder's base and each patch's place and history.

Forks commit this file, so fields may be added to it, but never renamed or removed.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from ...core.files import read_text
from . import messages

FILE_NAME = "kfork-patches.json"
FORMAT_VERSION = 1

# docs/patches.md explains each value.
EventKind = Literal["added", "adapted", "carried", "folded", "upstream", "dropped", "lost", "removed"]
ObjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]
# With no separator, so that a manifest cannot name a file outside its folder.
PatchFileName = Annotated[str, Meta(pattern=r"\A[^/\\\x00]+\.patch\Z")]


class HistoryEvent(Struct, frozen=True, omit_defaults=True):
    """What one export found had happened to a patch."""

    # The name of the base at that export.
    release: str
    event: EventKind
    detail: str | None = None


class ManifestEntry(Struct, frozen=True, omit_defaults=True):
    """A patch as the manifest knows it. Its `id` stays the same through rebases and rewording."""

    id: str
    subject: str
    # Oldest first.
    history: tuple[HistoryEvent, ...]
    # None once the patch has left the series.
    file: PatchFileName | None = None
    # A hash of the author, message and diff as they were exported, by which a later edit is detected.
    digest: str | None = None
    # The commit that it was exported from, by which an override may name it.
    commit: ObjectId | None = None
    # The files in which it has lines of a parallel patch, or has left its own to one, so that dropping it is unsafe.
    entangled: tuple[str, ...] = ()


class UnlikeFile(Struct, frozen=True, omit_defaults=True):
    """A file that the series without its dropped patches leaves otherwise than a rebase of the branch does."""

    path: str
    # Each starts with a - if the series lacks it, or with a + if it should not have it. A long list is cut.
    lines: tuple[str, ...] = ()
    more_lines: int = 0


class ManifestBase(Struct, frozen=True):
    """The commit that the patches apply on, and the name that it was given by."""

    name: str
    commit: ObjectId


class Manifest(Struct, frozen=True, kw_only=True):
    """The content of `kfork-patches.json`."""

    version: int = FORMAT_VERSION
    base: ManifestBase
    # The tree that results from applying all patches to the base.
    tree: ObjectId
    # In the order in which they apply.
    patches: tuple[ManifestEntry, ...]
    # The patches that have left the series, which are kept for their history.
    retired: tuple[ManifestEntry, ...] = ()
    # `apply` on another base stops for each of these.
    unlike_a_rebase: tuple[UnlikeFile, ...] = ()
    # No patch stands for the commits below, but `apply` must know if they are upstream's. Both are oldest first.
    # The branch's merge commits.
    merges: tuple[ObjectId, ...] = ()
    # The parents of those that were superseded, each with the commit of the first patch that was written on top of it.
    discarded: dict[ObjectId, ObjectId | None] = {}

    def encode(self) -> bytes:
        """Return the file's content."""
        document = msgspec.to_builtins(self)
        for optional in ("unlike_a_rebase", "merges", "discarded"):
            if not document[optional]:
                del document[optional]
        text = json.dumps(document, indent=2, ensure_ascii=False)
        return text.encode(errors="backslashreplace") + b"\n"


def load_manifest(folder: Path) -> Manifest | None:
    """Read and validate a folder's manifest. Return None if it has none."""
    path = folder / FILE_NAME
    return parse_manifest(read_text(path), path) if path.exists() else None


def parse_manifest(content: str | bytes, path: Path) -> Manifest:
    """Validate the content of a manifest. `path` names it in errors."""
    try:
        document: Any = json.loads(content)
        if document["version"] > FORMAT_VERSION:
            raise messages.MANIFEST_TOO_NEW(path=path)
        manifest = msgspec.convert(document, Manifest)
    except KeyError as error:
        raise messages.MANIFEST_DAMAGED(path=path, problem=messages.MANIFEST_LACKS_FIELD(field=error)) from error
    except (ValueError, TypeError, RecursionError) as error:
        raise messages.MANIFEST_DAMAGED(path=path, problem=error) from error
    files = {patch.file for patch in manifest.patches}
    if None in files or len(files) < len(manifest.patches):
        raise messages.MANIFEST_DAMAGED(path=path, problem=messages.MANIFEST_FILES_NOT_UNIQUE())
    return manifest
