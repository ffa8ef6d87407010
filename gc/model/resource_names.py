"""The names of the resources that the collector treats specially."""

NAMESPACES = "namespaces"
CRDS = "customresourcedefinitions.apiextensions.k8s.io"
API_SERVICES = "apiservices.apiregistration.k8s.io"
API_BINDINGS = "apibindings.apis.kcp.io"
LOGICAL_CLUSTERS = "logicalclusters.core.kcp.io"
