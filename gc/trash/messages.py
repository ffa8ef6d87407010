"""The wording of what the trash and `gc restore` report."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

# The folder.
UNWRITABLE = ErrorTemplate(
    "gc-trash-unwritable",
    "cannot write to the trash {folder}: {reason}",
    "Check the folder, its permissions and the free space.",
)
FULL = ErrorTemplate(
    "gc-trash-full",
    "the trash {folder} would pass its limit of {limit} bytes, and all that it holds is under an hour old",
    "Raise --trash-max-size, or wait.",
)
NOT_PRIVATE = ErrorTemplate(
    "gc-trash-not-private", "{folder} is a link, or belongs to another user", "Give --trash a folder of your own."
)
UNREADABLE = ErrorTemplate(
    "gc-trash-unreadable", "cannot read the trash {folder}: {reason}", "Name the folder that --trash was given."
)
PRUNED = NoteTemplate("gc-trash-pruned", "Removed the oldest {number:count saved object}, to keep to its {limit}.")
ENTRY_UNREADABLE = NoteTemplate("gc-trash-entry-unreadable", "It can't be read: {problem}")
ENTRY_TOO_NEW = NoteTemplate("gc-trash-entry-too-new", "It has version {version} of the format. Upgrade kfork.")

# Saving.
_DELETE_BY_HAND = "Delete it yourself, if it may go without a copy."
HOLDS_A_CLUSTER = ErrorTemplate(
    "gc-trash-holds-a-cluster", "it holds a whole logical cluster, which the trash can't save", _DELETE_BY_HAND
)
CONTENTS_UNLISTED = ErrorTemplate(
    "gc-trash-contents-unlisted", "not all that it holds can be listed. {gaps}", _DELETE_BY_HAND
)
HELD_BY = NoteTemplate("gc-trash-held-by", "it was in {container}, which was deleted")

# Choosing what to restore.
_LIST_HINT = "`kfork gc restore --trash DIR` lists what it holds."
NOT_IN_TRASH = ErrorTemplate(
    "gc-not-in-trash", "the trash has no {name} of this cluster{place}, and nothing that it owned", _LIST_HINT
)
NOTHING_IN_TRASH = ErrorTemplate("gc-nothing-in-trash", "the trash has nothing of this cluster{place}", _LIST_HINT)
FROM_OTHER_CLUSTERS = ErrorTemplate(
    "gc-trash-of-other-clusters",
    "the trash has nothing of {server}, only of {sources:list}",
    "Name the cluster with --cluster or --context. To restore another cluster's objects here, name that with --from.",
)

# Restoring.
OWNER_NOT_SAVED = NoteTemplate(
    "gc-restore-owner-not-saved",
    "The trash has no copy of it, since the collector did not delete it. What it owned is restored without it.",
)
NAME_TAKEN = NoteTemplate(
    "gc-restore-name-taken", "Another object has its name, and is left as it is. The saved one is in {file}."
)
NEWER_SAVED = NoteTemplate(
    "gc-restore-newer-saved", "A later object of this name is restored instead. This one is in {file}."
)
STILL_TERMINATING = NoteTemplate(
    "gc-restore-still-terminating", "Its deletion has not finished. Restore it again once it is gone."
)
REQUEST_FAILED = NoteTemplate("gc-restore-failed", "{cause} The saved object is in {file}.")
LINK_FAILED = NoteTemplate("gc-restore-link-failed", "Its owners could not be set: {cause} Restore it again.")
STATUS_FAILED = NoteTemplate("gc-restore-status-failed", "It is restored, but its status is not: {cause}")
OWNER_IN_DOUBT = NoteTemplate(
    "gc-restore-owner-in-doubt", "Its owner {owner} {why}, so the reference is left out. It is in {file}."
)
SURVIVORS_UNLISTED = NoteTemplate(
    "gc-restore-survivors-unlisted", "Dependents of this kind that were not deleted yet may still be garbage: {why}"
)
OWNER_UNREAD = NoteTemplate("gc-restore-owner-unread", "can't be read: {cause}")
CHANGED_MEANWHILE = ErrorTemplate("gc-restore-changed", "it was changed or deleted meanwhile.", "Restore it again.")
