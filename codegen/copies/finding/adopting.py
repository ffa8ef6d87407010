"""Giving a copied file its declaration and its base."""

import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ....core.config import Copy
from ..comparing.base import Trial
from ..comparing.fit import Fit
from ..comparing.history import Release
from ..comparing.outline import read_outline
from ..lock import UpstreamFile
from ..merging import merge
from ..packages import Packages
from ..upstream import read_former, read_upstream
from .inferring import with_part, with_transforms
from .survey import CopiedFile


class Adoption(NamedTuple):
    """A copied file with a declaration of that file alone, and its entry for the lock."""

    file: CopiedFile
    copy: Copy
    base: UpstreamFile
    fit: Fit
    # The release of the base. None if the lock has the base already.
    release: Release | None

    @property
    def base_name(self) -> str:
        """The base as `--base` takes it."""
        return self.base.revision.removeprefix(f"{self.copy.module}@")


def adopt_declared(file: CopiedFile, locked: UpstreamFile | None, packages: Packages) -> Adoption:
    """Give a declared file the base that the lock has for it, or else the one that fits."""
    assert file.declaration is not None
    copy = replace(file.declaration, source=file.source, to=file.name, existing=False, exclude=())
    if locked is None:
        return _choose_base(file, lambda _: copy, packages)
    base = read_outline(locked.data, is_go=file.source.endswith(".go"))
    return Adoption(file, copy, locked, Fit(file.lineage.closest.fit.copy, base), None)


def adopt_new(file: CopiedFile, all_new: Sequence[CopiedFile], packages: Packages) -> Adoption:
    """Work out the declaration and the base of one of the files that were found."""
    # `omit` takes whatever upstream adds, and a package can't have that twice. So only the largest part may use it.
    place = (posixpath.dirname(file.name), file.source)
    parts = [other for other in all_new if (posixpath.dirname(other.name), other.source) == place]
    may_omit = max(parts, key=lambda other: len(other.content)) is file
    whole = Copy(file.source, file.name, file.history.requirement.module)

    def declare(trial: Trial) -> Copy:
        # What the copy leaves out of a file that was split since may not be in its source any more.
        part = with_part(whole, trial.fit, may_omit=may_omit and trial.source == file.source)
        return with_transforms(part, file.content, trial, file.lineage, packages)

    return _choose_base(file, declare, packages)


def _choose_base(file: CopiedFile, declare: Callable[[Trial], Copy], packages: Packages) -> Adoption:
    """Take the closest release as the base, so that the next sync brings in the changes that were missed.

    That is wrong for a copy whose owners have followed later releases by hand, and have skipped the changes that clash
    with their own. If a merge would have such conflicts, the base is the last release that they followed.
    """

    def adopt(trial: Trial) -> Adoption:
        copy = declare(trial)
        base = read_former(copy, file.name, trial.source, trial.release.origin, packages)
        assert base is not None
        return Adoption(file, copy, base, trial.fit, trial.release)

    def conflicts(adoption: Adoption) -> int:
        new = read_upstream(adoption.copy, file.history.required.origin, packages).files.get(file.name)
        return merge(file.name, file.content, adoption.base, new)[1] if new else 0

    closest = adopt(file.lineage.closest)
    followed = file.lineage.last_followed
    if followed is file.lineage.closest or not conflicts(closest):
        return closest
    return min(closest, adopt(followed), key=conflicts)
