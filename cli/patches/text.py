"""The text output of `kfork patches`."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...rebase import ExportedFile, ExportResult, PatchHistory
from ..output import Line, Styled


def export_lines(result: ExportResult, folder: Path, *, dry_run: bool) -> Iterator[Line]:
    """Yield a line for each file that the export changes, its notes, and a summary. `folder` is as the user gave it."""
    yield from (_file_line(file) for file in result.files if file.change != "unchanged")
    for note in result.notes:
        yield [Styled("note: ", "yellow"), str(note)]
    counts = Counter(file.change for file in result.files)
    totals = ", ".join(f"{number} {change}" for change, number in counts.items())
    summary = f"{folder}, on {result.manifest.base.name}: {totals}."
    yield f"{summary} Nothing was written." if dry_run else summary


def _file_line(file: ExportedFile) -> Line:
    """Say what happens to a file and, if it is removed, how its patch left the series."""
    line = f"  {file.change:<9}{file.file}"
    if file.change != "removed":
        return line
    last = file.patch.history[-1]
    reason = f"{last.event}: {last.detail}" if last.detail else last.event
    return [line, Styled(f" ({reason})", "bold red" if last.event == "lost" else "dim")]


def log_lines(result: PatchHistory) -> Iterator[Line]:
    """Yield a patch's id, subject and file, and a line for each event of its history."""
    patch = result.patch
    yield [Styled(f"{patch.id} {patch.subject}", "bold")]
    yield os.path.relpath(result.folder / patch.file) if patch.file else "It is no longer in the series."
    width = max((len(step.release) for step in patch.history), default=0)
    for step in patch.history:
        yield f"  {step.release:<{width}}  {step.event:<9}{step.detail or ''}".rstrip()
