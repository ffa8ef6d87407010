"""Limits on the size and depth of input. Each is well above real use; docs/limits.md lists them."""

MIB = 2**20

# kfork.toml, and templates.
MAX_SETTINGS_BYTES = MIB
# Code, manifests, kubeconfigs, lock files and the manifests of patches.
MAX_SOURCE_BYTES = 64 * MIB
# One patch may hold all of `vendor`.
MAX_PATCH_BYTES = 1024 * MIB
MAX_NESTING = 200
# In one YAML document, with its aliases followed.
MAX_NODES = 2_000_000
