"""The wording of `gc explain` and `gc graph`."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

NOT_AN_OBJECT_NAME = ErrorTemplate(
    "gc-not-an-object-name", "`{kind}` does not name an object", "Give KIND/NAME, such as deployment/web."
)
_OBJECT_HINT = "Check the name, --namespace and --cluster."
OBJECT_NOT_FOUND = ErrorTemplate("gc-object-not-found", "there is no {kind} {name}", _OBJECT_HINT)
OBJECT_NOT_IN_NAMESPACE = ErrorTemplate(
    "gc-object-not-in-namespace", "there is no {kind} {name} in the namespace {namespace}", _OBJECT_HINT
)
_KIND_HINT = "See `kubectl api-resources`."
KIND_NOT_SERVED = ErrorTemplate("gc-kind-not-served", "this cluster serves no `{kind}`", _KIND_HINT)
KIND_NOT_DISCOVERED = ErrorTemplate(
    "gc-kind-not-discovered", "this cluster serves no `{kind}`; the discovery of {versions:all} fails", _KIND_HINT
)
KIND_AMBIGUOUS = ErrorTemplate("gc-kind-ambiguous", "`{kind}` can mean {resources}", "Give one of those in full.")

DEPENDENTS_MAY_BE_MISSING = NoteTemplate("gc-dependents-may-be-missing", "Dependents may be missing: {why}")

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
TERMINATING = NoteTemplate(
    "explain-terminating", "It is terminating with no finalizer. A Pod waits for its node, a Namespace for its content."
)
