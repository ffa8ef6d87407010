"""The objects whose deletion makes the server delete all that they hold, whoever owns that."""

from typing import NamedTuple

from .objects import COLLECTOR_FINALIZERS, ObjectNode
from .resource_names import API_BINDINGS, CRDS, LOGICAL_CLUSTERS, NAMESPACES, WORKSPACES

# By resource, the finalizers that the server itself removes once the container is empty.
CONTAINER_FINALIZERS: dict[str, tuple[str, ...]] = {
    NAMESPACES: ("kubernetes",),
    CRDS: ("customresourcecleanup.apiextensions.k8s.io",),
    API_BINDINGS: ("apis.kcp.io/apibinding-finalizer",),
    WORKSPACES: ("core.kcp.io/logicalcluster",),
    LOGICAL_CLUSTERS: ("core.kcp.io/logicalcluster-deletion",),
}


class Contents(NamedTuple):
    """What a container holds: a namespace, the objects of some resources, its whole cluster, or another cluster."""

    namespace: str = ""
    resources: tuple[str, ...] = ()
    is_whole_cluster: bool = False
    # The id of a Workspace's logical cluster.
    cluster: str = ""
    # What holds it like a finalizer, outside its metadata: a Namespace's `spec.finalizers`, and kcp's terminators.
    finalizers: tuple[str, ...] = ()

    def includes(self, node: ObjectNode) -> bool:
        """Return whether it holds an object of the container's own cluster."""
        if self.is_whole_cluster:
            return node.collection.name != LOGICAL_CLUSTERS
        return node.namespace == self.namespace if self.namespace else node.collection.name in self.resources


def is_container(node: ObjectNode) -> bool:
    """Return whether deleting an object makes the server delete others."""
    return node.collection.name in CONTAINER_FINALIZERS


def foreign_finalizers(node: ObjectNode) -> list[str]:
    """Return an object's finalizers that neither a collector nor the server itself removes."""
    own = (*COLLECTOR_FINALIZERS, *CONTAINER_FINALIZERS.get(node.collection.name, ()))
    return [name for name in node.finalizers if name not in own]
