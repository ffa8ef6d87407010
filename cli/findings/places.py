"""Where a finding is, as a CI system needs to be told: from the repository's root, whatever the working directory."""

import os
from pathlib import Path
from typing import NamedTuple

from ...core.findings import Finding


class Place(NamedTuple):
    """The place of a finding."""

    # For people: a path from the root with its line, or the name of a commit or an object.
    label: str
    # The path from the root, or None if the finding is about no file of the repository.
    file: str | None = None
    line: int | None = None


def place_of(finding: Finding, here: Path, root: Path) -> Place:
    """Locate a finding whose path is relative to `here`, in the repository at `root`."""
    suffix = f":{finding.line}" if finding.line else ""
    path = Path(os.path.normpath(here / finding.path))
    # Only a file has lines. Without one, the path may also be a folder, a commit or an object of a cluster.
    is_path = finding.path != "-" and (finding.line or os.path.lexists(path))
    if not is_path or not path.is_relative_to(root):
        cluster = finding.details.get("cluster")
        return Place((f"[{cluster}] " if cluster else "") + finding.path + suffix)
    name = path.relative_to(root).as_posix()
    return Place(name + suffix, name, finding.line) if finding.line or path.is_file() else Place(name)
