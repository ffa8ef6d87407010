"""Talking to Kubernetes and kcp: credentials, requests, paging, discovery and logical-cluster paths."""

__all__: list[str] = []
