"""The wording of the audit's errors and findings."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

NEW_BASE_NOT_CONTAINED = ErrorTemplate(
    "audit-base-not-contained", "{tip} does not contain {base}", "Name the commit that the new series rests on."
)
OLD_SERIES_EMPTY = ErrorTemplate(
    "audit-series-empty", "{series} holds no patches", "Check that its ends are the right way round."
)

FILE_LOST = NoteTemplate("audit-file-lost", "LOST. This file is gone. It had changes of {origin}.")
FOLDER_LOST = NoteTemplate(
    "audit-folder-lost", "LOST. This folder is gone, with {files} of the fork's files. It had changes of {origin}."
)
HUNK_LOST = NoteTemplate("audit-hunk-lost", "LOST. Neither the new series nor upstream has {lines}, of {origin}.")
HUNK_CHANGED = NoteTemplate("audit-hunk-changed", "The new series has {lines}, of {origin}, in another form or place.")
DERIVED_UNCHECKED = NoteTemplate(
    "audit-derived-unchecked", "These are made by tools, so their lines were not compared: {paths:list}."
)
CONFLICT_MARKERS = NoteTemplate("audit-conflict-markers", "It has conflict markers that neither side had.")
DEAD_REPLACE = NoteTemplate(
    "audit-dead-replace", "Check `{directive}`: a `replace` no longer applies, or holds its module too low."
)
UPSTREAM_UNDONE = NoteTemplate(
    "audit-upstream-undone", "The new series takes out {lines}, which upstream added since the old base."
)
UPSTREAM_REMOVAL_UNDONE = NoteTemplate(
    "audit-upstream-removal-undone", "The new series brings back {lines}, which upstream removed since the old base."
)

# The `origin` of a finding.
FROM_PATCH = NoteTemplate("audit-from-patch", "{commit:short} ({subject})")
FROM_MERGE = NoteTemplate("audit-from-merge", "a merge")

# The `lines` of a finding.
ONE_LINE = NoteTemplate("audit-one-line", "`{line}`")
SEVERAL_LINES = NoteTemplate("audit-several-lines", "`{line}` and {others} more")
SPACING = NoteTemplate("audit-spacing", "the spacing of `{line}` in a string")
