"""Telling an export's own files from the other files of a branch on which its folder is committed."""

from collections.abc import Iterable
from contextlib import suppress

from ...core.errors import KforkError
from ...core.git import Repository
from .folder import PatchFolder
from .manifest import FILE_NAME, parse_manifest


def own_paths(repo: Repository, folder: PatchFolder, trees: Iterable[str]) -> set[str]:
    """Return the repository's paths of the manifest and of each patch that it lists, on disk or in one of the trees."""
    place = folder.path.resolve()
    if repo.root is None or not place.is_relative_to(repo.root):
        return set()
    place = place.relative_to(repo.root)
    manifests = [folder.manifest] if folder.manifest else []
    for entry in {repo.objects.file(tree, (place / FILE_NAME).as_posix()) for tree in trees}:
        # A manifest that can't be read lists nothing, so its patches stay in the series like any other file.
        with suppress(KforkError):
            if entry and entry.is_file:
                manifests.append(parse_manifest(repo.objects.read(entry.id), place / FILE_NAME))
    names = {patch.file for manifest in manifests for patch in manifest.patches if patch.file}
    return {(place / name).as_posix() for name in (FILE_NAME, *names)}
