"""The names of the resources that the collector treats specially."""

from ...kube.resources import Resource

NAMESPACES = "namespaces"
CRDS = "customresourcedefinitions.apiextensions.k8s.io"
API_SERVICES = "apiservices.apiregistration.k8s.io"
API_BINDINGS = "apibindings.apis.kcp.io"
LOGICAL_CLUSTERS = "logicalclusters.core.kcp.io"
WORKSPACES = "workspaces.tenancy.kcp.io"

# Every cluster serves this, so it can be used before discovery.
NAMESPACE_RESOURCE = Resource("v1", "Namespace", NAMESPACES, namespaced=False, verbs=frozenset())
