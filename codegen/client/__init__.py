"""Generating a typed, cluster-aware Python client from CRDs or APIResourceSchemas.

`schemas` reads the input, `models` turns it into classes, and `generate` renders those with `templates/` and adds the
files of `runtime/`.
"""
