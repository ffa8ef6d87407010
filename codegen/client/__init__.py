"""Generating a typed, cluster-aware Python client from CRDs or APIResourceSchemas."""
