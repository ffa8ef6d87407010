"""Turning patch files into commits, without moving a ref or writing a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.git import ApplyError, Repository
from ..ends import named
from ..model import Ref
from . import messages
from .folder import PatchFile, PatchFolder, read_folder


class ApplyFailure(NamedTuple):
    """A patch file that does not apply, with git's explanation."""

    file: str
    error: ApplyError


class ImportedSeries(NamedTuple):
    """A commit for each patch up to the first that does not apply, and that patch's failure."""

    commits: list[str]
    failure: ApplyFailure | None


def read_series(folder: Path, patches: Path) -> PatchFolder:
    """Read the folder `patches`, which is relative to `folder`. Raise an error if it holds no series."""
    series = read_folder(folder / patches)
    if not (series.patches or series.unreadable or series.missing):
        raise messages.NO_PATCH_FILES(folder=patches)
    return series


def find_base(repo: Repository, series: PatchFolder, old_base: str | None) -> Ref | None:
    """Return the commit that the patches were made on: `old_base`, or else the manifest's. None if there is neither."""
    if old_base is not None:
        return named(repo, old_base, "--from")
    if series.manifest is None:
        return None
    base = series.manifest.base
    if repo.find(base.commit) is None:
        raise messages.BASE_NOT_FOUND(name=base.name, commit=base.commit)
    return Ref(base.name, base.commit)


def import_patches(repo: Repository, patches: Sequence[PatchFile], base: str) -> ImportedSeries:
    """Apply the patches in order on `base`, and write a commit for each."""
    commits: list[str] = []
    tip = base
    tree = repo.objects.commit(base).tree
    for patch in patches:
        try:
            tree = repo.patching.apply(patch.mail.diff, tree)
        except ApplyError as error:
            return ImportedSeries(commits, ApplyFailure(patch.name, error))
        tip = repo.objects.write_commit(patch.mail.draft(tree, tip))
        commits.append(tip)
    return ImportedSeries(commits, None)
