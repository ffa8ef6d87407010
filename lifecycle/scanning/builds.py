"""Finding the kustomize builds that files are part of, also those that start outside the scan."""

import os
from collections.abc import Collection
from pathlib import Path

from ...core.sources import own_files
from ..uses.manifests.kustomizations import FILE_NAMES, Build, kustomization_in, read_build


def builds_with(paths: Collection[str], root: Path) -> list[Build]:
    """Return the builds that read any of some files, and that start in the project at `root` or above the files."""
    folders = {str(folder) for path in paths for folder in Path(path).parents}
    # A folder that can't be listed is reported by a scan that covers it.
    listed = (Path(path) for path in own_files(root, lambda _: None) if path.endswith(FILE_NAMES))
    folders |= {str(path.parent) for path in listed}
    builds = map(read_build, filter(None, map(kustomization_in, sorted(folders))))
    real_paths = set(map(os.path.realpath, paths))
    return [build for build in builds if not build.files.isdisjoint(real_paths)]
