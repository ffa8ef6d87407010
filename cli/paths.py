"""Paths as the user's shell would name them."""

import os
from pathlib import Path


def from_here(path: str, root: Path | None, here: Path) -> str:
    """Make a path from the repository's root relative to the working directory, if that is inside the checkout."""
    if root is None or not here.is_relative_to(root):
        return path
    return os.path.relpath(root / path, here)
