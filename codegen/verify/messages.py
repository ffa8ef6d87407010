"""The wording of the errors and findings of `kfork codegen verify`."""

from ...core.errors import ErrorTemplate, Refusal
from ...core.notes import NoteTemplate

NO_GENERATORS = ErrorTemplate(
    "generator-none-declared", "kfork.toml declares no generator", "Add a [[codegen.generator]]; see docs/codegen.md."
)
UNKNOWN_GENERATOR = ErrorTemplate(
    "generator-unknown", "kfork.toml has no generator `{name}`", "Its generators are: {known:all}."
)
OUTSIDE_PROJECT = ErrorTemplate(
    "generated-outside-project",
    "{path} is behind a link that leaves the project",
    "Nothing was written. Remove the link.",
    Refusal,
)
CHANGED_DURING_RUN = ErrorTemplate(
    "generated-changed-during-run",
    "{path} changed while the generators ran",
    "Nothing was written. Run the command again.",
    Refusal,
)

# Generators that did not do their job.
GENERATOR_FAILED = NoteTemplate("generator-failed", "The generator `{name}` {failure}. Nothing was compared.")
GENERATOR_FAILED_WITHOUT_OUTPUTS = NoteTemplate(
    "generator-failed-without-outputs",
    "The generator `{name}` {failure}. Nothing was compared. If it needs its old outputs, set `reads-outputs`.",
)
GENERATOR_SILENT = NoteTemplate(
    "generator-silent",
    "The generator `{name}` succeeded, but wrote nothing that matches {globs:all}. Check where it writes.",
)

# How a file differs.
MISSING = NoteTemplate("generated-missing", "`{generator}` writes this file, but it is not there.")
ORPHAN = NoteTemplate("generated-orphan", "`{generator}` no longer writes this file.")
STALE = NoteTemplate("generated-stale", "It differs from what `{generator}` writes.")
NOT_A_FILE = NoteTemplate("generated-not-a-file", STALE.text + " It should be a file.")
NOT_AN_EXECUTABLE = NoteTemplate("generated-not-an-executable", STALE.text + " It should be an executable.")
NOT_A_SYMLINK = NoteTemplate("generated-not-a-symlink", STALE.text + " It should be a symlink.")

# What `--write` did about such a difference.
WRITTEN = NoteTemplate("generated-written", "{difference} Wrote it.")
REMOVED = NoteTemplate("generated-removed", "{difference} Removed it.")
OLD_CONTENT_SAVED = NoteTemplate("generated-old-content-saved", "{action} `git show {blob}` has the old one.")
ORPHAN_KEPT = NoteTemplate(
    "generated-orphan-kept",
    "{difference} Git does not track it and it has no marker, so it stays. Delete it, or list it in `hand-written`.",
)
