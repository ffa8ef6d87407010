"""The format of one file of the trash. Later releases must keep reading it."""

import hashlib

from msgspec import Raw, Struct

from ...kube.resources import Resource

FORMAT_VERSION = 1


class SavedFrom(Struct, frozen=True, rename="camel"):
    """The cluster that an object was in."""

    # The URL by which the collector reached it.
    server: str
    # The UID of its LogicalCluster, or of its namespace kube-system. Empty if the collector could not read that.
    fingerprint: str = ""
    # In kcp, the logical cluster's id and the path of its workspace, as far as they were known.
    id: str = ""
    path: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        """The names by which a user may know the cluster, the best first."""
        return tuple(filter(None, (self.path, self.id, self.server)))

    def is_same_cluster(self, other: "SavedFrom") -> bool:
        """Return whether both are one cluster, or one that was made again under the same path on the same server."""
        return self.server == other.server or (bool(self.fingerprint) and self.fingerprint == other.fingerprint)


class TrashEntry(Struct, frozen=True, kw_only=True, rename="camel"):
    """One object as it was just before its deletion."""

    version: int
    # In RFC 3339 format, in UTC.
    saved_at: str
    cluster: SavedFrom
    api_version: str
    kind: str
    plural: str
    # Empty if it is cluster-scoped.
    namespace: str
    name: str
    uid: str
    # Why it was to be deleted.
    reason: str
    # The UID of the Namespace, CRD or APIBinding whose deletion took it along, if one did.
    container_uid: str = ""
    # The server's own JSON, byte for byte.
    object: Raw

    @property
    def resource(self) -> Resource:
        """The resource in the version in which it was read."""
        return Resource(self.api_version, self.kind, self.plural, bool(self.namespace), frozenset())

    @property
    def file_name(self) -> str:
        """The name of its file, which a later copy of the same object replaces. No part of it is a tenant's text."""
        identity = "\0".join((self.cluster.fingerprint or self.cluster.server, self.resource.name, self.uid))
        return f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}.json"

    def __str__(self) -> str:
        return "/".join(filter(None, (self.resource.name, self.namespace, self.name)))
