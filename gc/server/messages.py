"""The wording of what a live request can show, or fail with."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

WRONG_OBJECT = ErrorTemplate(
    "gc-wrong-object", "the server's answer for {resource} {name} is not that object", "Check the server."
)
PATCH_HAD_NO_EFFECT = ErrorTemplate(
    "gc-patch-had-no-effect", "the patch of {object} had no effect", "Look for a mutating webhook that undoes it."
)
DISCOVERY_EMPTY = ErrorTemplate("gc-discovery-empty", "{server}{path} shows no API", "Check the server.")
NO_SHARDS = ErrorTemplate("gc-no-shards", "kcp has no shard", "See `kubectl get shards` in root.")
CLUSTER_NOT_FOUND = ErrorTemplate(
    "gc-cluster-not-found",
    "there is no logical cluster {name} that this user may enter: {cause}",
    "Check its name, and that the kubeconfig points at the front proxy or at the cluster's shard.",
)
CLUSTER_MAY_BE_ELSEWHERE = ErrorTemplate(
    "gc-cluster-may-be-elsewhere",
    "the logical cluster {name} is on no shard that could be asked. {shards}",
    "Go through the front proxy, or give that shard's address and credentials with --shard-kubeconfig.",
)
BRAKE_LEASE_TOO_NEW = ErrorTemplate(
    "gc-brake-lease-too-new", "the Lease {namespace}/{name} has version {version} of its format", "Upgrade kfork."
)

# Why an owner is in its state. Each completes a sentence that begins with the owner.
OWNER_READ_FAILED = NoteTemplate("owner-read-failed", "can't be read: {cause}")
OWNER_NOT_FOUND = NoteTemplate("owner-not-found", "does not exist")
OWNER_NOT_IN_NAMESPACE = NoteTemplate("owner-not-in-namespace", "does not exist in {namespace}")
OWNER_REPLACED = NoteTemplate("owner-replaced", "is gone, and another object has its name")

# Why a kind is missing from a live list.
LIST_FAILED = NoteTemplate("gc-list-failed", "{cause}")
GROUP_NOT_DISCOVERED = NoteTemplate("gc-group-not-discovered", "{cause}")
CRD_SERVES_NO_VERSION = NoteTemplate("gc-crd-serves-no-version", "its CRD serves no version")
NOT_IN_DISCOVERY = NoteTemplate("gc-not-in-discovery", "discovery does not show it")
