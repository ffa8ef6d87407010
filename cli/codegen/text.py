"""Rendering a generated client as text. The checks' findings are rendered by `cli/findings.py`."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...codegen import GeneratedClient


def client_lines(client: "GeneratedClient", out: Path, *, dry_run: bool) -> list[str]:
    """Return a line for each file that was written or removed, or one line that says that none was."""
    wrote = "would write" if dry_run else "wrote"
    removed = "would remove" if dry_run else "removed"
    lines = [f"{wrote} {path}" for path in client.written] + [f"{removed} {path}" for path in client.removed]
    return lines or [f"{out} is up to date."]
