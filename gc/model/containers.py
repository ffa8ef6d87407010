"""The objects whose deletion makes the server delete all that they hold, whoever owns that."""

from typing import NamedTuple

from .graph import OwnerGraphView
from .objects import COLLECTOR_FINALIZERS, ObjectNode
from .resource_names import API_BINDINGS, CRDS, ENDPOINTS_RESOURCE, LOGICAL_CLUSTERS, NAMESPACES, SERVICES, WORKSPACES

# By resource, the finalizers that the server itself removes once the container is empty.
CONTAINER_FINALIZERS: dict[str, tuple[str, ...]] = {
    NAMESPACES: ("kubernetes",),
    CRDS: ("customresourcecleanup.apiextensions.k8s.io",),
    API_BINDINGS: ("apis.kcp.io/apibinding-finalizer",),
    WORKSPACES: ("core.kcp.io/logicalcluster",),
    LOGICAL_CLUSTERS: ("core.kcp.io/logicalcluster-deletion",),
}


class Contents(NamedTuple):
    """What the server deletes with an object: a namespace, some resources, its whole cluster, or another cluster."""

    namespace: str = ""
    resources: tuple[str, ...] = ()
    # With both of those, the one name that is meant.
    name: str = ""
    is_whole_cluster: bool = False
    # The id of a Workspace's logical cluster.
    cluster: str = ""
    # What holds it like a finalizer, outside its metadata: a Namespace's `spec.finalizers`, and kcp's terminators.
    finalizers: tuple[str, ...] = ()
    # The failures that the server's own controller has recorded while emptying it.
    failures: tuple[str, ...] = ()

    def includes(self, node: ObjectNode) -> bool:
        """Return whether it holds an object of the container's own cluster."""
        if self.is_whole_cluster:
            return node.collection.name != LOGICAL_CLUSTERS
        if not self.resources:
            return bool(self.namespace) and node.namespace == self.namespace
        is_named = not self.name or (node.namespace, node.name) == (self.namespace, self.name)
        return node.collection.name in self.resources and is_named

    def select(self, graph: OwnerGraphView) -> list[ObjectNode]:
        """Return those objects of a graph that it holds."""
        candidates = (node for name in self.resources for node in graph.of_resource(name)) if self.resources else graph
        return list(filter(self.includes, candidates))


def endpoints_of(node: ObjectNode) -> Contents | None:
    """Return the Endpoints that the server deletes with a Service, although no reference links them. Else None."""
    return Contents(node.namespace, (ENDPOINTS_RESOURCE.name,), node.name) if node.collection.name == SERVICES else None


def is_container(node: ObjectNode) -> bool:
    """Return whether deleting an object makes the server delete others."""
    return node.collection.name in CONTAINER_FINALIZERS


def foreign_finalizers(node: ObjectNode) -> list[str]:
    """Return an object's finalizers that neither a collector nor the server itself removes."""
    own = (*COLLECTOR_FINALIZERS, *CONTAINER_FINALIZERS.get(node.collection.name, ()))
    return [name for name in node.finalizers if name not in own]
