"""The wording of the advice at a conflict. Each rule has its own wording."""

from ...core.notes import NoteTemplate

OBSOLETE = NoteTemplate(
    "probably-obsolete",
    "The patch is probably obsolete: {commits:short} made much the same change. If that does its job, skip it.",
)
CODE_MOVED = NoteTemplate(
    "disputed-code-moved", "{commit:short} moved the code that the patch changes in {path} to {destination}:{line}."
)
NEEDS_DROPPED = NoteTemplate(
    "needs-dropped-patch", "The patch builds on lines of {commit:short} ({subject}) in {paths:list}, which was dropped."
)
