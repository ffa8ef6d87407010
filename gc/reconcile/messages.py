"""The wording of what the jobs report."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

KEEPS_CHANGING = ErrorTemplate(
    "gc-object-keeps-changing", "it changes again before each write", "Look for a controller that keeps updating it."
)
WRITE_FAILED = ErrorTemplate("gc-write-failed", "it was to be {event} because {reason}, but: {cause}", "{hint}")
_NOT_SAVED = "it was to be {event} because {reason}, but can't be saved: {cause}"
TRASH_UNWRITABLE = ErrorTemplate("gc-not-saved-to-folder", _NOT_SAVED, "{hint}")
NOT_SAVED = ErrorTemplate("gc-not-saved", _NOT_SAVED, "{hint}")
OTHER_OWNER_UNREADABLE = ErrorTemplate(
    "gc-other-owner-unreadable", "its other owner {owner} {why}", "Check the server."
)

# Why an owner is in its state. Each completes a sentence that begins with the owner.
OWNER_DELETED_WITH_KIND = NoteTemplate("owner-deleted-with-kind", "was deleted, and then its kind")
OWNER_API_UNCONFIRMED = NoteTemplate("owner-api-unconfirmed", "can't be read: discovery does not confirm its API")

# Problems and notices.
KEPT_AFTER_FAILURE = NoteTemplate("gc-kept-after-failure", "Kept for now: {cause}")
KEPT_UNSAVED = NoteTemplate("gc-kept-unsaved", "Kept: {cause}. {hint}")
KEPT_IN_DOUBT = NoteTemplate("gc-kept-in-doubt", "Kept: {reason}")
WRITE_INTERRUPTED = NoteTemplate(
    "gc-write-interrupted", "It was to be {event} because {reason}. The request may have gone through."
)
ALREADY_GONE = NoteTemplate("gc-already-gone", "It was to be {event} because {reason}.")
RESYNC_FAILED = NoteTemplate("gc-resync-failed", "{cause}")
GROUP_UNDISCOVERED = NoteTemplate("gc-group-undiscovered", "Its watches stay as they are: {cause}")
EVENT_FAILED = NoteTemplate("gc-event-failed", "{message} {cause}")

# The messages of Kubernetes Events. Tools look for the words "does not exist in namespace".
_NOT_IN_NAMESPACE = 'The owner {owner} ({uid}) does not exist in namespace "{namespace}".'
OWNER_ELSEWHERE_EVENT = NoteTemplate("gc-owner-elsewhere-event", _NOT_IN_NAMESPACE)
NAMESPACED_OWNER_EVENT = NoteTemplate(
    "gc-namespaced-owner-event", _NOT_IN_NAMESPACE + " It is namespaced, and can't own a cluster-scoped object."
)
DELETED_EVENT = NoteTemplate("gc-deleted-event", "Deleted because {reason}.")
DELETED_AND_SAVED_EVENT = NoteTemplate(
    "gc-deleted-and-saved-event", "Deleted because {reason}. A copy is in the collector's trash."
)

# The brake.
HELD = NoteTemplate(
    "gc-deletions-held",
    "All are held, because more than {limit} came in a minute. `kfork gc once --dry-run` shows what would go. {remedy}",
)
RESUME_WITH = NoteTemplate("gc-resume-with", "To let them go on, run `{command}`.")
BRAKE_LEASE_FAILED = NoteTemplate(
    "gc-brake-lease-failed",
    "To let them go on, run the collector with a higher limit or none, since the Lease {lease} fails: {cause}",
)
BRAKE_UNREAD = NoteTemplate("gc-brake-unread", "They wait, because it is not known whether they were held: {cause}")
BRAKE_LIFTED = NoteTemplate(
    "gc-brake-lifted", "A person let them go on. The limit of {limit} applies again once this burst is over."
)
BRAKE_LEASE_DELETED = NoteTemplate("gc-brake-lease-deleted", "The brake's Lease was deleted, so {limit} more may go.")

# Why an owner keeps its orphan finalizer.
KEEPS_ORPHAN_FINALIZER = NoteTemplate("gc-keeps-orphan-finalizer", "It keeps its orphan finalizer: {why}")
ORPHANING_REQUEST_FAILED = NoteTemplate("gc-orphaning-request-failed", "{cause}")
DEPENDENT_NOT_ORPHANED = NoteTemplate("gc-dependent-not-orphaned", "{dependent}: {cause}")
DEPENDENTS_MAY_BE_UNLISTED = NoteTemplate(
    "gc-dependents-may-be-unlisted",
    "dependents may be among what can't be listed. Fix that, or rule it out with --ignore. {gaps}",
)
DEPENDENT_LEFT_OUT = NoteTemplate(
    "gc-dependent-left-out", "{dependent} names it, and would be garbage without it. Add {resource} to --only."
)
ORPHANS_UNPROTECTED = NoteTemplate(
    "gc-orphans-unprotected",
    "Its dependents among {resources:list}, which may not be listed, keep their references. Another collector would"
    " delete them.",
)
