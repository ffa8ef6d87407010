"""The wording of errors about kinds, of what is known about an owner, and of the reasons for a write."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

RESOURCE_NOT_SERVED = ErrorTemplate(
    "gc-resource-not-served", "this cluster does not serve {resource}", "Check its CRD or APIBinding."
)
NOT_AN_OBJECT_NAME = ErrorTemplate(
    "gc-not-an-object-name", "`{kind}` does not name an object", "Give KIND/NAME, such as deployment/web."
)
_KIND_HINT = "See `kubectl api-resources`."
KIND_NOT_SERVED = ErrorTemplate("gc-kind-not-served", "this cluster serves no `{kind}`", _KIND_HINT)
KIND_NOT_DISCOVERED = ErrorTemplate(
    "gc-kind-not-discovered", "this cluster serves no `{kind}`; the discovery of {versions:all} fails", _KIND_HINT
)
KIND_AMBIGUOUS = ErrorTemplate("gc-kind-ambiguous", "`{kind}` can mean {resources}", "Give one of those in full.")

# Why an owner is in its state. Each completes a sentence that begins with the owner.
OWNER_EXISTS = NoteTemplate("owner-exists", "exists")
OWNER_ORPHANING = NoteTemplate("owner-orphaning", "is being deleted with the orphan policy")
OWNER_WAITING = NoteTemplate("owner-waiting", "is being deleted in the foreground")
OWNER_DELETED = NoteTemplate("owner-deleted", "is deleted")
OWNER_DISCOVERY_FAILS = NoteTemplate("owner-discovery-fails", "can't be read: the discovery of {versions:all} fails")
OWNER_KIND_UNKNOWN = NoteTemplate("owner-kind-unknown", "can't be looked up: no version of {group} has that kind")
OWNER_CORE_KIND_UNKNOWN = NoteTemplate(
    "owner-core-kind-unknown", "can't be looked up: no version of the core group has that kind"
)
OWNER_NAMESPACED = NoteTemplate("owner-namespaced", "is namespaced, and can't own a cluster-scoped object")

# Why an object is written to, or kept.
ITS_OWNER = NoteTemplate("gc-owner-state", "its owner {owner} {why}")
ITS_OWNERS = NoteTemplate("gc-owner-states", "{states}")
DELETED_WITH_WORKSPACE = NoteTemplate("gc-deleted-with-workspace", "the server deletes it with its workspace")
DELETED_WITH = NoteTemplate("gc-deleted-with-container", "the server deletes it with {container}")
CONTENTS_DELETED_TOO = NoteTemplate("gc-contents-deleted-too", "{reason}; the server deletes all that it holds")
ANOTHER_OWNER_LIVES = NoteTemplate("gc-another-owner-lives", "{reason}; another lives")
ORPHANED_BY = NoteTemplate("gc-orphaned-by", "its owner {owners:all} is deleted with the orphan policy")
FOREGROUND_CYCLE = NoteTemplate(
    "gc-foreground-cycle", "it and its owner wait for each other in a cycle of foreground deletions"
)
NO_BLOCKING_DEPENDENTS = NoteTemplate(
    "gc-no-blocking-dependents", "no dependent blocks its foreground deletion any more"
)
NO_DEPENDENTS = NoteTemplate("gc-no-dependents", "no dependent names it any more")
