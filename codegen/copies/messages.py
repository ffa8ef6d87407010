"""The wording of the errors and findings of `kfork codegen copies`."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

# Declarations and arguments.
NONE_DECLARED = ErrorTemplate(
    "copy-none-declared", "kfork.toml declares no copy", "Add a [[codegen.copy]]; see docs/copies.md."
)
NOT_DECLARED = ErrorTemplate(
    "copy-not-declared", "no copy is declared at {path}", "Name the `to` of a [[codegen.copy]]."
)
SAME_DESTINATION = ErrorTemplate(
    "copy-same-destination", "two copies are both written to {path}", "Change a `to`, or use `exclude`."
)
OUTSIDE_PROJECT = ErrorTemplate(
    "copy-outside-project", "{path} is behind a link that leaves the project", "Remove the link."
)
DESTINATION_IS_FOLDER = ErrorTemplate(
    "copy-destination-is-folder", "{path} is a folder", "For one file, `to` must name the file itself."
)
BASE_NOT_NEEDED = ErrorTemplate(
    "copy-base-not-needed", "--base: every copy has a base already", "To replace one, name its path too."
)

# Go modules as origins.
NO_GO_MOD = ErrorTemplate(
    "copy-no-go-mod", "no go.mod is above {path}", "Copy from a git `ref` instead, or add a go.mod."
)
MODULE_NOT_REQUIRED = ErrorTemplate(
    "copy-module-not-required",
    "{go_mod} does not require {module}",
    "Check `module`, or add the requirement. A blank import of one of its packages makes `go mod tidy` keep it.",
)
REPLACEMENT_MISSING = ErrorTemplate(
    "copy-replacement-missing", "{module} is replaced by {folder}, which is not there", "Check that folder out."
)

# The lock.
_RESTORE_LOCK = "Restore it with `git checkout kfork-copies.lock`. After a merge conflict in it, take one side whole."
LOCK_TOO_NEW = ErrorTemplate(
    "copy-lock-too-new",
    "kfork-copies.lock has format version {version}, and this kfork reads up to {supported}",
    "Upgrade kfork.",
)
LOCK_UNREADABLE = ErrorTemplate("copy-lock-unreadable", "kfork-copies.lock can't be read: {error}", _RESTORE_LOCK)
LOCK_EDITED = ErrorTemplate(
    "copy-lock-edited", "kfork-copies.lock: the base of {path} was edited, and does not match its hash", _RESTORE_LOCK
)

# The state of a copied file.
DELETED = NoteTemplate(
    "copy-deleted", "It was deleted here. Leave it out in kfork.toml, or bring it back with `sync --restore`."
)
MISSING = NoteTemplate("copy-missing", "It is not here, but at {revision}.")
HAS_MARKERS = NoteTemplate("copy-has-markers", "It still has conflict markers. Resolve them.")
NOT_IN_LOCK = NoteTemplate("copy-not-in-lock", "kfork-copies.lock lacks it.")
NEEDS_BASE = NoteTemplate(
    "copy-needs-base",
    "With no base, edits can't be told from drift. Run `sync --base` with the revision that it came from.",
)
NEEDS_BASE_OR_EXCLUDE = NoteTemplate(
    "copy-needs-base-or-exclude", "{state} If it is not a copy, add it to the glob's `exclude` in kfork.toml."
)
EDITED = NoteTemplate("copy-edited", "It is up to date, with local edits ({size}).")
UPSTREAM_CHANGED = NoteTemplate("copy-upstream-changed", "Upstream changed it since {revision} ({size}). {edits}")
DECLARATION_CHANGED = NoteTemplate("copy-declaration-changed", "Its source or transforms changed ({size}). {edits}")
NO_LOCAL_EDITS = NoteTemplate("copy-no-local-edits", "It has no local edits.")
LOCAL_EDITS = NoteTemplate("copy-local-edits", "It has local edits ({size}).")
CONFLICTING_EDITS = NoteTemplate(
    "copy-conflicting-edits", "It has local edits ({size}), with {conflicts:count conflict}."
)
DIFF_SIZE = NoteTemplate("copy-diff-size", "+{added} -{removed}")

# What a sync does about that state, and the sentences that join the two.
COPIED = NoteTemplate("copy-created", "Copied it.")
BASE_RECORDED = NoteTemplate("copy-base-recorded", "Recorded its base.")
MERGED = NoteTemplate("copy-merged", "Merged. Review the result.")
MERGED_WITH_CONFLICTS = NoteTemplate(
    "copy-merged-with-conflicts", "Resolve the markers, or revert it together with kfork-copies.lock."
)
NEEDS_SYNC = NoteTemplate("copy-needs-sync", "{state} Run `kfork codegen copies sync`.")
SYNCED = NoteTemplate("copy-synced", "{state} {action}")

# Declarations that upstream or the lock does not match.
TRANSFORM_UNMATCHED = NoteTemplate(
    "transform-unmatched", "A transform finds no {subjects:all} in {source} at {revision}. Correct kfork.toml."
)
_REDECLARE = " Point kfork.toml at its new place, or leave it out there. A folder is copied as FOLDER/**."
FILE_GONE = NoteTemplate("copy-source-file-gone", "There is no file {source} at {revision}." + _REDECLARE)
FUNCTION_GONE = NoteTemplate(
    "copy-source-function-gone", "There is no {function} in {source} at {revision}." + _REDECLARE
)
NONE_EXISTING = NoteTemplate(
    "copy-none-existing", "It has none of the files {source} of {revision}. Correct kfork.toml, or drop `existing`."
)
PART_UNMATCHED = NoteTemplate(
    "copy-part-unmatched",
    "{source} at {revision} does not declare {names:all}. Correct `only` or `omit` in kfork.toml.",
)
NEEDS_FILE = NoteTemplate(
    "copy-needs-file",
    "It uses {names:list}, which its package lacks. Upstream's is in {source} at {revision}. Copy from that file too.",
)
NEEDS_PART = NoteTemplate(
    "copy-needs-part",
    "It uses {names:list}, which its package lacks. Upstream's is in a part of {source} that the copy leaves out.",
)
UNDECLARED = NoteTemplate("copy-undeclared", "It is no longer a copy. `sync` drops its base from the lock.")
BASE_DROPPED = NoteTemplate("copy-base-dropped", "It is no longer a copy. Dropped its base from the lock.")

# Finding copies.
PATH_OUTSIDE = ErrorTemplate("copy-path-outside", "{path} is outside the project", "Run kfork there, with -C.")
GO_MOD_UNREADABLE = ErrorTemplate("copy-go-mod-unreadable", "{go_mod} can't be read: {error}", "Correct it.")
CANNOT_APPEND = ErrorTemplate(
    "copy-cannot-append",
    "kfork.toml would not be valid with a [[codegen.copy]] at its end: {cause}",
    "If `codegen` or its `copy` is written inline, write it as tables.",
)
SEARCHING = NoteTemplate("copy-searching", "Comparing {files:count file} with {modules:count module}.")
READING = NoteTemplate("copy-reading", "Reading {revision}.")
FOUND = NoteTemplate(
    "copy-found",
    "It is a copy of {source} in {module} {base}, and is not declared. Run `kfork codegen copies find --write`.",
)
PREDATES = NoteTemplate(
    "copy-predates-source",
    "It shares its text with {source} in {module}, but its copyright is older. If it is a copy, declare it by hand.",
)

# What could not be compared.
NO_MODULE = NoteTemplate("copy-no-module", "No go.mod is above it, so {number:count file} could not be searched.")
UNREADABLE = NoteTemplate("copy-unreadable", "It can't be read: {reason}.")
NOT_SEARCHED = NoteTemplate("copy-not-searched", "The files of this module were not searched, because {cause}.")
MODULES_UNAVAILABLE = NoteTemplate(
    "copy-modules-unavailable", "Copies from {modules:list} could not be looked for: {cause}"
)
NOT_COMPARED = NoteTemplate("copy-not-compared", "It was not compared, since nothing of {source} is at {revision}.")
_MAY_BE_OFF = ", so a base may be wrong and a missed change may not be seen"
HISTORY_UNKNOWN = NoteTemplate(
    "copy-history-unknown", "The earlier versions of {module} are unknown" + _MAY_BE_OFF + ": {cause}"
)
VERSIONS_UNAVAILABLE = NoteTemplate(
    "copy-versions-unavailable", "Go could not download {module} {versions:all}" + _MAY_BE_OFF + "."
)

# Bases and missed changes.
BETTER_BASE = NoteTemplate(
    "copy-better-base",
    "It differs from its base {base} in {lines:count line}, and from {better} in {fewer}."
    " To merge from there, run `kfork codegen copies sync --base {better} {path:quoted}`.",
)
POOR_BASE = NoteTemplate(
    "copy-poor-base", "Its base {base} has only {percent}% of its lines. Check that it came from there."
)
CHANGE_MISSED = NoteTemplate(
    "copy-change-missed", "It lacks a change that {module} made after {previous}, in {version}: {change}."
)
CHANGES_MISSED = NoteTemplate(
    "copy-changes-missed", "It lacks what {module} changed between {previous} and {version}: {change}."
)
CHANGE_DIFFERS = NoteTemplate(
    "copy-change-differs",
    "It lacks part of a change that {module} made after {previous}, in {version}, and has its own code there:"
    " {change}.",
)
LINES_ADDED = NoteTemplate("copy-lines-added", "upstream added {added:list}")
LINES_REMOVED = NoteTemplate("copy-lines-removed", "upstream removed {removed:list}")
LINES_REPLACED = NoteTemplate("copy-lines-replaced", "upstream replaced {removed:list} with {added:list}")
BINARY_NOT_MERGED = ErrorTemplate(
    "copy-binary-not-merged",
    "{name} is binary, and both upstream and the copy have changed it",
    "Put upstream's file in its place, and sync again.",
)
