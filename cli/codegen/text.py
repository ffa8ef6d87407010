"""Rendering a generated client and found copies as text. The checks' findings are rendered by `cli/findings.py`."""

from pathlib import Path
from typing import TYPE_CHECKING

from ...core.text import count

if TYPE_CHECKING:
    from ...codegen import FoundCopies, GeneratedClient


def client_lines(client: "GeneratedClient", out: Path, *, dry_run: bool) -> list[str]:
    """Return a line for each file that was written or removed, or one line that says that none was."""
    wrote = "would write" if dry_run else "wrote"
    removed = "would remove" if dry_run else "removed"
    lines = [f"{wrote} {path}" for path in client.written] + [f"{removed} {path}" for path in client.removed]
    return lines or [f"{out} is up to date."]


def found_lines(found: "FoundCopies") -> list[str]:
    """Return two lines for each copy, which say where it came from, and a line for each file that was written."""
    lines: list[str] = []
    for copy in found.copies:
        edits = f"+{copy.added} -{copy.removed}" if copy.added or copy.removed else "unchanged"
        state = ", declared" if copy.declared else ""
        lines += [copy.to, f"    from {copy.module} {copy.base} {copy.source} ({edits}{state})"]
    return lines + [f"wrote {path}" for path in found.written]


def found_scope(found: "FoundCopies") -> str:
    """Say how many files were compared, and how many of them are copies."""
    return f"{count(found.files, 'file')}, {len(found.copies)} copied"
