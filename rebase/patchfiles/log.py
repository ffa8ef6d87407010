"""Finding the patch that `kfork patches log` is asked about."""

from pathlib import Path

from ...core.config import project_root, project_settings
from . import messages
from .manifest import FILE_NAME, ManifestEntry, load_manifest
from .results import PatchHistory


def find_export_folders(folder: Path) -> list[Path]:
    """Return `folder` if it is an export, else the one that kfork.toml names, else all down to two levels deep."""
    root = project_root(folder)
    if (folder / FILE_NAME).exists():
        return [folder]
    configured = project_settings(root).patches.dir
    if configured:
        return [root / configured]
    return [path.parent for depth in ("", "*/", "*/*/") for path in sorted(root.glob(depth + FILE_NAME))]


def find_patch(exports: list[Path], query: str) -> PatchHistory:
    """Return the one patch of these exports, current or retired, that `query` names.

    An exact id, subject or file name is tried first, then a file's number, and then a part of an id or subject.
    """
    known: list[PatchHistory] = []
    for folder in exports:
        manifest = load_manifest(folder)
        if manifest:
            known += (PatchHistory(folder, entry) for entry in (*manifest.patches, *manifest.retired))
    if not known:
        raise messages.MANIFEST_NOT_FOUND(manifest=FILE_NAME)
    for matches in (_matches_exactly, _matches_number, _matches_in_part):
        found = [history for history in known if matches(history.patch, query)]
        if len(found) == 1:
            return found[0]
        if found:
            names = [f"{history.patch.id} ({history.patch.subject})" for history in found]
            raise messages.PATCH_AMBIGUOUS(query=query, patches=names)
    raise messages.PATCH_NOT_FOUND(query=query)


def _matches_exactly(entry: ManifestEntry, query: str) -> bool:
    return query in (entry.id, entry.subject) or Path(query).name == entry.file


def _matches_number(entry: ManifestEntry, query: str) -> bool:
    return entry.file is not None and entry.file.startswith(f"{query:0>4}-")


def _matches_in_part(entry: ManifestEntry, query: str) -> bool:
    return entry.id.startswith(query) or query.lower() in entry.subject.lower()
