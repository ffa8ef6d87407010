"""The JSON documents of `kfork patches`."""

import os
from pathlib import Path

import msgspec

from ...rebase import ExportResult, PatchHistory, RebaseResult
from ...rebase.internal import left_out_notes
from ..operations import rebase_json


def apply_document(result: RebaseResult, here: Path) -> dict[str, object]:
    """Return the document of `patches apply`: a rebase's, with the files that were left out."""
    left_out = [
        note.fields | {"path": os.path.relpath(note.fields["path"], here)}
        for note in left_out_notes(result.typed_notes)
    ]
    return rebase_json.document(result, here) | {"left_out": left_out}


def export_document(result: ExportResult, *, dry_run: bool) -> dict[str, object]:
    """Return the document of `patches export`, with paths relative to the working directory."""
    files = [
        {
            "path": os.path.relpath(result.folder / file),
            "change": change,
            "id": patch.id,
            "subject": patch.subject,
            "history": msgspec.to_builtins(patch.history),
        }
        for file, change, patch in result.files
    ]
    notes = [str(note) for note in result.notes]
    return {"from": result.manifest.base.commit, "dry_run": dry_run, "files": files, "notes": notes}


def log_document(result: PatchHistory) -> dict[str, object]:
    """Return the document of `patches log`. Its `path` is null if the patch has left the series."""
    patch = result.patch
    return {
        "id": patch.id,
        "subject": patch.subject,
        "path": os.path.relpath(result.folder / patch.file) if patch.file else None,
        "history": [{"release": step.release, "event": step.event, "detail": step.detail} for step in patch.history],
    }
