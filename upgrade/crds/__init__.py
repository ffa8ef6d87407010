"""Migrating the objects that are stored under CRDs, so that new CRDs can drop old versions.

`migrator.py` chooses the clusters and the order. `stages.py` takes one CRD through its stages, with the read-only
checks of `checks.py`, and `rewriter.py` writes one object.
"""
