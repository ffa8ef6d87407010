"""The part of an object that the collector decodes from a response. All other fields are skipped."""

import sys

from msgspec import Struct, field

from ...kube.metadata import OwnerReference
from ..model.location import Location
from ..model.objects import ObjectNode, ResourceCollection


class _Annotations(Struct, gc=False):
    """The annotations that are read: kcp's for an object's logical cluster, and two that a LogicalCluster has."""

    cluster: str = field(default="", name="kcp.io/cluster")
    path: str = field(default="", name="kcp.io/path")
    shard: str = field(default="", name="core.kcp.io/shard")


class _Metadata(Struct, rename="camel", gc=False):
    """The fields of an object's metadata that garbage collection depends on."""

    uid: str = ""
    namespace: str = ""
    name: str = ""
    resource_version: str = ""
    owner_references: tuple[OwnerReference, ...] | None = None
    finalizers: tuple[str, ...] | None = None
    deletion_timestamp: str | None = None
    annotations: _Annotations | None = None


class ServerObject(Struct, gc=False):
    """An object of any kind, as it comes from the server."""

    metadata: _Metadata

    @property
    def cluster(self) -> str:
        """The logical cluster that kcp says it is in. Empty on plain Kubernetes."""
        return self.metadata.annotations.cluster if self.metadata.annotations else ""

    def location(self, name: str) -> Location:
        """Return what this object, which is a LogicalCluster, says of the cluster that the user calls `name`."""
        annotations = self.metadata.annotations or _Annotations()
        return Location(name, annotations.cluster, annotations.path, annotations.shard)

    def to_node(self, collection: ResourceCollection) -> ObjectNode:
        """Convert it to the form that the graph holds."""
        metadata = self.metadata
        return ObjectNode(
            collection,
            metadata.uid,
            # Many objects share a namespace, so they share its string too.
            sys.intern(metadata.namespace),
            metadata.name,
            metadata.resource_version,
            metadata.owner_references or (),
            metadata.finalizers or (),
            metadata.deletion_timestamp is not None,
        )
