"""A toolbox for Kubernetes and kcp: credentials, requests, paging, watches, discovery and logical-cluster paths."""

__all__: list[str] = []
