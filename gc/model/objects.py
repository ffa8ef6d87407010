"""What the collector knows of an object: its identity, its owners and how far its deletion has come."""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from ...core.notes import Note
from ...kube.metadata import OwnerReference
from ...kube.paths import group_of
from ...kube.resources import Resource
from . import messages

ORPHAN_FINALIZER = "orphan"
FOREGROUND_FINALIZER = "foregroundDeletion"
COLLECTOR_FINALIZERS = (ORPHAN_FINALIZER, FOREGROUND_FINALIZER)

# The groups of the kinds that moved out of `extensions` and kept their storage. Old references still name `extensions`.
_MOVED_FROM_EXTENSIONS = {
    "DaemonSet": "apps",
    "Deployment": "apps",
    "ReplicaSet": "apps",
    "Ingress": "networking.k8s.io",
    "NetworkPolicy": "networking.k8s.io",
    "PodSecurityPolicy": "policy",
}


class OwnerState(StrEnum):
    """The state of the owner that a reference names."""

    # It exists. It may be terminating, but with neither of the collector's finalizers.
    ALIVE = "alive"
    # It is being deleted with the orphan policy, and leaves its dependents behind.
    ORPHANING = "orphaning"
    # It is being deleted in the foreground, and waits for its dependents to go first.
    WAITING = "waiting"
    # The server says that it does not exist.
    ABSENT = "absent"
    # No such kind is served.
    UNKNOWN = "unknown"
    # Reading it failed, or is forbidden.
    UNREADABLE = "unreadable"
    # It is namespaced, and the dependent is cluster-scoped.
    INVALID = "invalid"


# The states in which an owner keeps its dependents, and those in which it does not. The other three leave it in doubt.
LIVING_STATES = (OwnerState.ALIVE, OwnerState.ORPHANING)
DEAD_STATES = (OwnerState.ABSENT, OwnerState.WAITING)


class OwnerLookup(NamedTuple):
    """The result of looking for an owner: its state, and the evidence for that."""

    state: OwnerState
    why: Note
    # Whether looking again soon may give another result.
    transient: bool = False


class OwnerAddress(NamedTuple):
    """The full coordinates of an owner, by which it is read from the server and the result is cached."""

    resource: Resource
    # Empty if it is cluster-scoped.
    namespace: str
    name: str
    uid: str


class ResourceCollection(Struct):
    """A resource regardless of its version, shared by all of its objects."""

    name: str
    group: str
    # The kinds by which a reference may name its objects. Tenants that share a watch may each give it another kind.
    kinds: set[str]

    @staticmethod
    def of(resource: Resource) -> "ResourceCollection":
        """Return a new collection for one version of a resource."""
        return ResourceCollection(resource.name, resource.group, kind_spellings(resource))


# The name of a resource, and a UID. The UID alone will not do, because one object can be served under two names.
ObjectKey = tuple[str, str]


class CrdDefinition(NamedTuple):
    """What a CRD defines."""

    # PLURAL.GROUP. This differs from the CRD's own name for a bound API, whose CRD is named after a UID.
    resource: str
    kind: str
    scope: str


class ObjectNode(Struct, frozen=True, gc=False):
    """The metadata that the collector keeps of one object. There is one for each object in memory, so it is small."""

    collection: ResourceCollection
    uid: str
    # Empty if it is cluster-scoped.
    namespace: str
    name: str
    resource_version: str
    owners: tuple[OwnerReference, ...] = ()
    finalizers: tuple[str, ...] = ()
    terminating: bool = False
    # Only for a CRD that was read through a shard's wildcard watch.
    defines: CrdDefinition | None = None
    # Only for an APIBinding that was read that way: the names of the CRDs behind it.
    bound_crds: tuple[str, ...] = ()
    # And the names of the resources that it binds.
    bound_resources: tuple[str, ...] = ()

    @property
    def key(self) -> ObjectKey:
        """The key that identifies it within its cluster."""
        return self.collection.name, self.uid

    @property
    def state(self) -> OwnerState:
        """Its state as an owner: alive, orphaning or waiting."""
        if self.terminating:
            if ORPHAN_FINALIZER in self.finalizers:
                return OwnerState.ORPHANING
            if FOREGROUND_FINALIZER in self.finalizers:
                return OwnerState.WAITING
        return OwnerState.ALIVE

    def is_named_by(self, reference: OwnerReference, namespace: str) -> bool:
        """Return whether a reference held in `namespace` means this object. A matching UID is not enough."""
        return (
            self.uid == reference.uid
            and self.name == reference.name
            and self.namespace in ("", namespace)
            and reference.kind in self.collection.kinds
            and self.collection.group == owner_group(reference)
        )

    def __str__(self) -> str:
        return "/".join(filter(None, (self.collection.name, self.namespace, self.name)))


_EXISTING_OWNER_LOOKUPS = {
    OwnerState.ALIVE: OwnerLookup(OwnerState.ALIVE, messages.OWNER_EXISTS()),
    OwnerState.ORPHANING: OwnerLookup(OwnerState.ORPHANING, messages.OWNER_ORPHANING()),
    OwnerState.WAITING: OwnerLookup(OwnerState.WAITING, messages.OWNER_WAITING()),
}


def owner_found(owner: ObjectNode) -> OwnerLookup:
    """Return the result of a lookup that found this owner."""
    return _EXISTING_OWNER_LOOKUPS[owner.state]


def kind_spellings(resource: Resource) -> set[str]:
    """Return the kinds by which a reference may name a resource. Kubernetes accepts the lower-case one too."""
    return {resource.kind, resource.kind.lower()}


def owner_group(reference: OwnerReference) -> str:
    """Return the API group in which to look for the owner that a reference names."""
    group = group_of(reference.api_version)
    if group == "extensions":
        return _MOVED_FROM_EXTENSIONS.get(reference.kind, group)
    return group


def may_be_custom(group: str) -> bool:
    """Return whether a group may belong to a CRD, and so come and go while its server runs.

    A CRD's group must have a dot. Nothing more can be told from the name, since some end in k8s.io.
    """
    return "." in group


def owner_label(reference: OwnerReference) -> str:
    """Return the kind and the name of an owner, as messages show them."""
    return f"{reference.kind} {reference.name}"
