"""What the collector knows of an object: its identity, its owners and how far its deletion has come."""

import sys
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct, field

from ..kube.discovery import Resource
from ..kube.metadata import OwnerReference
from ..kube.paths import group_of

ORPHAN = "orphan"
FOREGROUND = "foregroundDeletion"

# Kinds that moved out of `extensions` and kept their storage. Old references still name that group.
_FROM_EXTENSIONS = {
    "DaemonSet": "apps",
    "Deployment": "apps",
    "ReplicaSet": "apps",
    "Ingress": "networking.k8s.io",
    "NetworkPolicy": "networking.k8s.io",
    "PodSecurityPolicy": "policy",
}


class Standing(StrEnum):
    """What one owner reference is worth."""

    ALIVE = "alive"
    # Terminating, and to leave its dependents behind.
    ORPHANING = "orphaning"
    # Terminating, and waiting for its dependents to go first.
    WAITING = "waiting"
    ABSENT = "absent"
    # No such kind is served.
    UNKNOWN = "unknown"
    UNREADABLE = "unreadable"
    # A namespaced owner of a cluster-scoped object.
    INVALID = "invalid"


class Answer(NamedTuple):
    standing: Standing
    why: str = ""
    # Whether asking again soon may give another answer.
    passing: bool = False


class Collection(Struct):
    """A resource, in whatever version. Tenants that share a watch may each give it another kind."""

    name: str
    group: str
    kinds: set[str]

    @staticmethod
    def of(resource: Resource) -> "Collection":
        return Collection(resource.name, resource.group, spellings(resource))


# The name of a collection, and a UID. One object can be served under two names.
Key = tuple[str, str]


class Node(Struct, frozen=True, gc=False):
    collection: Collection
    uid: str
    namespace: str
    name: str
    version: str
    owners: tuple[OwnerReference, ...] = ()
    finalizers: tuple[str, ...] = ()
    terminating: bool = False
    # On a shard only: a CRD's resource, kind and scope, and the names of the CRDs behind an APIBinding.
    defines: tuple[str, str, str] | None = None
    binds: tuple[str, ...] = ()

    @property
    def key(self) -> Key:
        return self.collection.name, self.uid

    @property
    def standing(self) -> Standing:
        """As an owner."""
        if self.terminating and ORPHAN in self.finalizers:
            return Standing.ORPHANING
        return Standing.WAITING if self.terminating and FOREGROUND in self.finalizers else Standing.ALIVE

    def is_named_by(self, reference: OwnerReference, namespace: str) -> bool:
        """Whether a reference held in `namespace` means this object. A UID alone does not say so."""
        return (
            self.uid == reference.uid
            and self.name == reference.name
            and self.namespace in ("", namespace)
            and reference.kind in self.collection.kinds
            and self.collection.group == owner_group(reference)
        )

    def __str__(self) -> str:
        return "/".join(filter(None, (self.collection.name, self.namespace, self.name)))


class Owner(NamedTuple):
    """The full coordinates of an owner, by which a live read is made and remembered."""

    resource: Resource
    namespace: str
    name: str
    uid: str


def spellings(resource: Resource) -> set[str]:
    """The kinds by which a reference may name it. Upstream's mapper knows the lower-case one too."""
    return {resource.kind, resource.kind.lower()}


def owner_group(reference: OwnerReference) -> str:
    group = group_of(reference.api_version)
    return _FROM_EXTENSIONS.get(reference.kind, group) if group == "extensions" else group


def is_custom(group: str) -> bool:
    """Whether a group can come and go while its server runs. A CRD's group must have a dot, and some end in k8s.io."""
    return "." in group


def describe(reference: OwnerReference) -> str:
    return f"{reference.kind} {reference.name}"


class _Annotations(Struct, gc=False):
    cluster: str = field(default="", name="kcp.io/cluster")


class _Metadata(Struct, rename="camel", gc=False):
    uid: str = ""
    namespace: str = ""
    name: str = ""
    resource_version: str = ""
    owner_references: tuple[OwnerReference, ...] | None = None
    finalizers: tuple[str, ...] | None = None
    deletion_timestamp: str | None = None
    annotations: _Annotations | None = None


class Item(Struct, gc=False):
    """An object as it comes from the server. All else is skipped while decoding."""

    metadata: _Metadata

    @property
    def cluster(self) -> str:
        return self.metadata.annotations.cluster if self.metadata.annotations else ""

    def node(self, collection: Collection) -> Node:
        meta = self.metadata
        return Node(
            collection,
            meta.uid,
            sys.intern(meta.namespace),
            meta.name,
            meta.resource_version,
            meta.owner_references or (),
            meta.finalizers or (),
            meta.deletion_timestamp is not None,
        )
