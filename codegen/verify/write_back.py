"""Writing the generators' results back to the project for `--write`, without losing anyone's work."""

import os
import re
import stat
from contextlib import suppress

from ...core.files import write_atomically
from ...core.git import Git
from ...core.notes import Note
from . import messages
from .compare import FileContent, OutdatedFile
from .temporary_copy import TemporaryCopy

_GENERATED_MARKER = re.compile(rb"DO NOT EDIT|Code generated")
_MAX_MARKER_OFFSET = 4000


def require_writable(name: str, copy: TemporaryCopy) -> None:
    """Raise Refusal if writing a file would write outside the project, or overwrite an edit made during the run."""
    if not (copy.original / name).parent.resolve().is_relative_to(copy.original):
        raise messages.OUTSIDE_PROJECT(path=name)
    if copy.original_has_changed(name):
        raise messages.CHANGED_DURING_RUN(path=name)


def may_be_hand_written(file: OutdatedFile, copy: TemporaryCopy) -> bool:
    """Return whether a file is an untracked orphan without a generator's marker, which must not be deleted."""
    if file.generated is not None or file.current is None:
        return False
    return not _GENERATED_MARKER.search(file.current.data[:_MAX_MARKER_OFFSET]) and not copy.is_tracked(file.name)


def write_back(file: OutdatedFile, copy: TemporaryCopy) -> Note:
    """Write or remove a file of the project to match the copy, and return a note that says what was done."""
    blob = None
    if file.current and copy.is_checkout:
        # The old content may hold edits that were never committed, so git keeps it.
        blob = Git(copy.original).text("hash-object", "-w", "--stdin", stdin=file.current.data)
    if file.generated is None:
        _remove(file.name, copy)
        action = messages.REMOVED(difference=file.describe())
    else:
        _write(file, file.generated, copy)
        action = messages.WRITTEN(difference=file.describe())
    return messages.OLD_CONTENT_SAVED(action=action, blob=blob[:12]) if blob else action


def _remove(name: str, copy: TemporaryCopy) -> None:
    """Delete a file of the project, and the folders below the root that this leaves empty."""
    path = copy.original / name
    path.unlink()
    for folder in path.parents[: name.count("/")]:
        with suppress(OSError):
            folder.rmdir()


def _write(file: OutdatedFile, content: FileContent, copy: TemporaryCopy) -> None:
    path = copy.original / file.name
    # Writing would follow an old symlink, and a new one can't be made over a file.
    if file.current and "symlink" in (file.current.kind, content.kind):
        path.unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    if content.kind == "symlink":
        path.symlink_to(os.fsdecode(content.data))
    else:
        write_atomically(path, content.data)
        path.chmod(stat.S_IMODE((copy.root / file.name).stat().st_mode))
