"""Reviewing a project's copies for a job that has just changed the versions of its modules."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...core.config import Settings
from ...core.findings import Finding
from ...core.progress import Progress
from . import messages
from .finding.find import find


def review_copies(root: Path, settings: Settings, modules: Callable[[str], bool], progress: Progress) -> list[Finding]:
    """Return a note for each copy that `settings` do not declare, and a warning for each missed upstream change.

    Only the modules that `modules` accepts are read, up to the version that go.mod requires. What could not be searched
    is a warning too. Paths start at `root`, and nothing is changed. Raises KforkError if Go is missing, the lock is
    damaged, or a declared copy's module is not required.
    """
    found = find(root.absolute(), (), write=False, progress=progress, settings=settings, modules=modules)
    notes: list[Finding] = []
    for copy in found.copies:
        if not copy.declared:
            note = messages.FOUND(source=copy.source, module=copy.module, base=copy.base)
            details = {"module": copy.module, "from": copy.source, "base": copy.base}
            notes.append(Finding("copy-found", "note", copy.to, 1, str(note), details))
    others = (each for each in found.findings if each.severity != "note" and each.rule != "copy-base-doubtful")
    return notes + [replace(each, severity="warning") for each in others]
