"""Deciding whether to pick, squash or drop each patch, as far as history alone can tell."""
