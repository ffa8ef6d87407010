"""The wording of what the jobs report."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

KEEPS_CHANGING = ErrorTemplate(
    "gc-object-keeps-changing", "it changes again before each write", "Look for a controller that keeps updating it."
)
WRITE_FAILED = ErrorTemplate("gc-write-failed", "it was to be {event} because {reason}, but: {cause}", "{hint}")
OTHER_OWNER_UNREADABLE = ErrorTemplate(
    "gc-other-owner-unreadable", "its other owner {owner} {why}", "Check the server."
)

# Why an owner is in its state. Each completes a sentence that begins with the owner.
OWNER_DELETED_WITH_KIND = NoteTemplate("owner-deleted-with-kind", "was deleted, and then its kind")
OWNER_API_UNCONFIRMED = NoteTemplate("owner-api-unconfirmed", "can't be read: discovery does not confirm its API")

# Problems and notices.
KEPT_AFTER_FAILURE = NoteTemplate("gc-kept-after-failure", "Kept for now: {cause}")
KEPT_IN_DOUBT = NoteTemplate("gc-kept-in-doubt", "Kept: {reason}")
WRITE_INTERRUPTED = NoteTemplate(
    "gc-write-interrupted", "It was to be {event} because {reason}. The request may have gone through."
)
ALREADY_GONE = NoteTemplate("gc-already-gone", "It was to be {event} because {reason}.")
RESYNC_FAILED = NoteTemplate("gc-resync-failed", "{cause}")
GROUP_UNDISCOVERED = NoteTemplate("gc-group-undiscovered", "Its watches stay as they are: {cause}")
# The message of a Kubernetes Event.
INVALID_OWNER_EVENT = NoteTemplate("gc-invalid-owner-event", "The owner {owner} ({uid}) {why}.")
EVENT_FAILED = NoteTemplate("gc-event-failed", "{message} {cause}")

# Why an owner keeps its orphan finalizer.
KEEPS_ORPHAN_FINALIZER = NoteTemplate("gc-keeps-orphan-finalizer", "It keeps its orphan finalizer: {why}")
ORPHANING_REQUEST_FAILED = NoteTemplate("gc-orphaning-request-failed", "{cause}")
DEPENDENT_NOT_ORPHANED = NoteTemplate("gc-dependent-not-orphaned", "{dependent}: {cause}")
DEPENDENTS_MAY_BE_UNLISTED = NoteTemplate(
    "gc-dependents-may-be-unlisted",
    "dependents may be among what can't be listed. Fix that, or rule it out with --ignore. {gaps}",
)
