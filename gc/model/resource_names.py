"""The names of the resources that the collector treats specially."""

from ...kube.resources import Resource

NAMESPACES = "namespaces"
SERVICES = "services"
CRDS = "customresourcedefinitions.apiextensions.k8s.io"
API_SERVICES = "apiservices.apiregistration.k8s.io"
API_BINDINGS = "apibindings.apis.kcp.io"
LOGICAL_CLUSTERS = "logicalclusters.core.kcp.io"
WORKSPACES = "workspaces.tenancy.kcp.io"

# These are used without discovery.
NAMESPACE_RESOURCE = Resource("v1", "Namespace", NAMESPACES, namespaced=False, verbs=frozenset())
ENDPOINTS_RESOURCE = Resource("v1", "Endpoints", "endpoints", namespaced=True, verbs=frozenset())
