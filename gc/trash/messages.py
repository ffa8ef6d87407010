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
    "gc-trash-not-private",
    "{folder} is a link, belongs to another user, or is in use for other files",
    "Give --trash a folder of your own.",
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
HELD_BY = NoteTemplate("gc-trash-held-by", "the server was to delete it with {container}")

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
    "gc-restore-still-terminating",
    "Its deletion can't be stopped. Let it finish, with `gc resume` if the brake holds it, and restore again.",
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
OWNER_TERMINATING = NoteTemplate("gc-restore-owner-terminating", "is being deleted")
CONTENTS_NOT_SAVED = NoteTemplate(
    "gc-restore-contents-not-saved",
    "It comes back empty. The collector did not begin its deletion, and saved only itself.",
)
DELETED_AGAIN = NoteTemplate(
    "gc-restore-deleted-again", "It was restored, and something has deleted it again. The saved one is in {file}."
)
REMADE_BY_CONTROLLER = NoteTemplate(
    "gc-restore-remade", "The controller of its owner has made it anew, and that one stays. The saved one is in {file}."
)
NOT_SETTLED = NoteTemplate(
    "gc-restore-not-settled", "Objects are still being deleted. Restore again once the collector has finished."
)

# What had to change in an object.
JOB_SUSPENDED = NoteTemplate(
    "gc-restore-job-suspended", "It had finished, so it is restored with spec.suspend, lest it run again."
)
POD_GATED = NoteTemplate(
    "gc-restore-pod-gated",
    "It had finished, so it is restored with the scheduling gate {gate}, lest it run again. The controller of a"
    " suspended Job deletes such a Pod.",
)
DEBUG_CONTAINERS_LEFT_OUT = NoteTemplate(
    "gc-restore-debug-containers", "Its ephemeral containers are left out, since a new Pod can't have any."
)
CLAIM_UNBOUND = NoteTemplate(
    "gc-restore-claim-unbound",
    "It is not bound. If the volume {volume} still exists, remove spec.claimRef.uid from that, and it binds again.",
)
TOKEN_RENEWED = NoteTemplate(
    "gc-restore-token-renewed", "Its token was for the old ServiceAccount, so the server issues a new one."
)
MAY_BE_PRUNED = NoteTemplate(
    "gc-restore-may-be-pruned",
    "Copies from about the same time have been pruned, so some dependents may be missing. The list shows what is left.",
)
