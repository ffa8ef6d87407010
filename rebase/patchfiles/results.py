"""What the functions of `kfork patches` return."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from ...core.notes import Note
from . import messages
from .manifest import Manifest, ManifestEntry

FileStatus = Literal["added", "changed", "renamed", "unchanged", "removed"]


class ExportedFile(NamedTuple):
    """The name of a patch file, what the export does to it, and its patch's entry in the new manifest."""

    file: str
    change: FileStatus
    patch: ManifestEntry


class ExportResult(NamedTuple):
    """The result of `export_patches`."""

    folder: Path
    manifest: Manifest
    # The series in order, and then the files that are removed.
    files: list[ExportedFile]
    # How the exported series differs from the branch's commits, if the branch has merges.
    notes: list[Note]


class PatchHistory(NamedTuple):
    """The result of `patch_log`: an export's folder, and the patch's entry in its manifest, with its `history`."""

    folder: Path
    patch: ManifestEntry


def left_out_notes(notes: Iterable[Note]) -> list[Note]:
    """Return the notes of `apply_patches` on what it left out. Their fields are `path`, `reason` and `reason_code`."""
    return [note for note in notes if messages.FILE_LEFT_OUT.matches(note)]
