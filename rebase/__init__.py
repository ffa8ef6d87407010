"""Carrying a fork's patch series onto a new upstream commit, with every patch accounted for."""

from typing import TYPE_CHECKING

from ..core.findings import Checked, Finding
from ..core.notes import Note
from .auditing.model import AuditedPatch, AuditReport
from .commands import (
    LintResult,
    abort,
    apply,
    audit,
    forecast,
    lint,
    plan,
    resolutions,
    resume,
    share,
    skip,
    status,
    take_over,
    undo,
)
from .conflicts.blame import Culprit
from .conflicts.record_format import RecordedResolution
from .engine import Operation, RebaseResult, StepOutcome
from .model import AutoResolution, Break, ForkBase, Patch, Plan, Ref
from .patchfiles.manifest import HistoryEvent, Manifest, ManifestBase, ManifestEntry
from .patchfiles.results import ExportedFile, ExportResult, PatchHistory
from .proof import Difference, OverwrittenLines, Proof
from .reporting.model import AttentionItem, ReportedPatch, ReviewReport, UpstreamChanges
from .sharing.share import ShareResult

if TYPE_CHECKING:
    from .patchfiles.commands import apply_patches, check_patches, export_patches, patch_log
else:

    def __getattr__(name):
        """Import the functions for patch files on first use, so that a rebase does not wait for the `email` package."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .patchfiles import commands

        return getattr(commands, name)


# The name under which RebaseResult was first released.
Report = RebaseResult

__all__ = [
    "AttentionItem",
    "AuditReport",
    "AuditedPatch",
    "AutoResolution",
    "Break",
    "Checked",
    "Culprit",
    "Difference",
    "ExportResult",
    "ExportedFile",
    "Finding",
    "ForkBase",
    "HistoryEvent",
    "LintResult",
    "Manifest",
    "ManifestBase",
    "ManifestEntry",
    "Note",
    "Operation",
    "OverwrittenLines",
    "Patch",
    "PatchHistory",
    "Plan",
    "Proof",
    "RebaseResult",
    "RecordedResolution",
    "Ref",
    "Report",
    "ReportedPatch",
    "ReviewReport",
    "ShareResult",
    "StepOutcome",
    "UpstreamChanges",
    "abort",
    "apply",
    "apply_patches",
    "audit",
    "check_patches",
    "export_patches",
    "forecast",
    "lint",
    "patch_log",
    "plan",
    "resolutions",
    "resume",
    "share",
    "skip",
    "status",
    "take_over",
    "undo",
]
