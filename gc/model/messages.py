"""The wording of what is known about an owner, and of the reasons for a write."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

RESOURCE_NOT_SERVED = ErrorTemplate(
    "gc-resource-not-served", "this cluster does not serve {resource}", "Check its CRD or APIBinding."
)

# Why an owner is in its state. Each completes a sentence that begins with the owner.
OWNER_EXISTS = NoteTemplate("owner-exists", "exists")
OWNER_ORPHANING = NoteTemplate("owner-orphaning", "is being deleted with the orphan policy")
OWNER_WAITING = NoteTemplate("owner-waiting", "is being deleted in the foreground")
OWNER_DISCOVERY_FAILS = NoteTemplate("owner-discovery-fails", "can't be read: the discovery of {versions:all} fails")
OWNER_KIND_UNKNOWN = NoteTemplate("owner-kind-unknown", "can't be looked up: no version of {group} has that kind")
OWNER_CORE_KIND_UNKNOWN = NoteTemplate(
    "owner-core-kind-unknown", "can't be looked up: no version of the core group has that kind"
)
OWNER_NAMESPACED = NoteTemplate("owner-namespaced", "is namespaced, and can't own a cluster-scoped object")

# Why an object is written to, or kept.
ITS_OWNER = NoteTemplate("gc-owner-state", "its owner {owner} {why}")
ITS_OWNERS = NoteTemplate("gc-owner-states", "{states}")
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
