"""The wording of `gc explain`, `graph` and `impact`."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

_OBJECT_HINT = "Check the name, --namespace and --cluster."
OBJECT_NOT_FOUND = ErrorTemplate("gc-object-not-found", "there is no {kind} {name}", _OBJECT_HINT)
OBJECT_NOT_IN_NAMESPACE = ErrorTemplate(
    "gc-object-not-in-namespace", "there is no {kind} {name} in the namespace {namespace}", _OBJECT_HINT
)

DEPENDENTS_MAY_BE_MISSING = NoteTemplate("gc-dependents-may-be-missing", "Dependents may be missing: {why}")
WORKSPACE_UNREAD = NoteTemplate("gc-workspace-unread", "its logical cluster can't be read: {cause}")
NOT_LISTED = NoteTemplate("gc-not-listed", "The kinds that this leaves out were not looked at.")

# The summaries of an object that is not terminating.
_IF_NOT = " If that does not happen, check that a collector is running, and read its log."
UNOWNED = NoteTemplate("explain-unowned", "It names no owner, so it is never collected.")
OWNED = NoteTemplate("explain-owned", "Its owner {owner} {why}.")
OWNED_IN_CYCLE = NoteTemplate(
    "explain-owned-in-cycle",
    "Its owner {owner} {why}. It is part of a cycle of owners, which keep each other alive until one is deleted.",
)
IN_DOUBT = NoteTemplate("explain-in-doubt", "It is kept: {reason}")
GARBAGE = NoteTemplate("explain-garbage", "A collector deletes it: {reason}." + _IF_NOT)
IGNORED_GARBAGE = NoteTemplate("explain-ignored-garbage", "It is garbage, but {resource} are not collected: {reason}.")
PENDING = NoteTemplate(
    "explain-pending",
    "The server is yet to delete it with {container}. If it stays, check the server's controllers, and any admission"
    " webhook that refuses its deletion.",
)

# The summaries of an object that is terminating.
IGNORED_DELETION = NoteTemplate(
    "explain-ignored-deletion", "Its deletion needs a collector, but {resource} are not collected."
)
ORPHANING = NoteTemplate(
    "explain-orphaning", "A collector orphans its dependents and removes its orphan finalizer." + _IF_NOT
)
ORPHANING_HELD = NoteTemplate(
    "explain-orphaning-held",
    "Dependents may be among {resources:all}, which can't be listed."
    " It keeps its orphan finalizer until they can, or --ignore rules them out.",
)
WAITING_IN_CYCLE = NoteTemplate(
    "explain-waiting-in-cycle", "It waits for itself through a cycle, which a collector breaks." + _IF_NOT
)
WAITING = NoteTemplate("explain-waiting", "Its foreground deletion waits for {blockers:count blocking dependent}.")
NOT_BLOCKED = NoteTemplate(
    "explain-not-blocked", "Nothing blocks it, so a collector removes its foreground finalizer." + _IF_NOT
)
WITH_OTHER_FINALIZERS = NoteTemplate(
    "explain-with-other-finalizers", "{summary} It also has the finalizer {finalizers:all}."
)
HELD = NoteTemplate(
    "explain-held", "It is terminating, and only the controller behind its finalizer {finalizers:all} can let it go."
)
TERMINATING = NoteTemplate("explain-terminating", "It is terminating with no finalizer. A Pod waits for its node.")
WAITING_FOR_CONTENTS = NoteTemplate(
    "explain-waiting-for-contents", "Its deletion waits for {number:count object} in it."
)
CONTENTS_UNKNOWN = NoteTemplate(
    "explain-contents-unknown",
    "It is terminating. What it waits for may be among {resources:list}, which can't be read.",
)
SERVER_FAILS = NoteTemplate("explain-server-fails", "The server can't finish emptying it: {failures}")
EMPTIED = NoteTemplate(
    "explain-emptied", "It is terminating, and nothing in it holds it. If it stays, check the server's controllers."
)

# The summaries of `gc impact`.
DELETED_BY_USER = NoteTemplate("impact-deleted-by-user", "you delete it")
ITS_WORKSPACE_GOES = NoteTemplate("impact-workspace-goes", "its Workspace is deleted")
GOES = NoteTemplate("impact-goes", "It goes because {reason}.")
GOES_LATER = NoteTemplate("impact-goes-later", "It goes because {reason}, once what blocks it has let go.")
MAY_GO = NoteTemplate("impact-may-go", "It goes because {reason}, unless another owner orphans it first.")
ALREADY_TERMINATING = NoteTemplate("impact-already-terminating", "its deletion has already begun")
STAYS = NoteTemplate("impact-stays", "It stays because {reason}.")
STAYS_IGNORED = NoteTemplate("impact-stays-ignored", "It stays because {resource} are not collected.")
WOULD_BE_HELD = NoteTemplate(
    "impact-would-be-held", "It stays until the controller behind its finalizer {finalizers:all} lets it go."
)
WOULD_WAIT_FOR_DISCOVERY = NoteTemplate(
    "impact-would-wait-for-discovery", "It stays until the server can discover {versions:all}, which fails now."
)
WOULD_BLOCK = NoteTemplate(
    "impact-would-block", "The foreground deletion of {owner} waits for it, but another of its owners is in doubt."
)
