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
    "copy-module-not-required", "{go_mod} does not require {module}", "Check `module`, or add the requirement."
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
