"""The requests that the collector makes to one logical cluster: discovery, live reads and lists, and guarded writes.

A "live" read asks the API server, rather than the graph that the watches feed. Nothing here keeps a cluster's state.
"""
