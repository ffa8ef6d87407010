"""Turning patch files into commits, without moving a ref or writing a file."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...core.git import ApplyError, ApplyOptions, Repository, person
from ...core.notes import Note
from ..ends import named
from ..model import Ref
from . import file_choice, index_lines, messages, placement
from .folder import FileProblem, PatchFile, PatchFolder, read_folder


class ApplyFailure(NamedTuple):
    """A patch file that does not apply, with git's explanation."""

    file: str
    error: ApplyError


class ImportedSeries(NamedTuple):
    """A commit for each patch up to the first that does not apply, and that patch's failure."""

    commits: list[str]
    failure: ApplyFailure | None
    # Doubts about the patches that did apply.
    remarks: list[FileProblem]


def read_series(repo: Repository, folder: Path, patches: Path) -> PatchFolder:
    """Read the folder `patches`, which is relative to `folder`. Raise an error if it holds no series."""
    series = read_folder(repo, folder / patches)
    if not (series.patches or series.unreadable or series.missing):
        if series.remarks:
            raise messages.ALL_LEFT_OUT(folder=patches, files=[remark.file for remark in series.remarks])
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


def import_patches(
    repo: Repository, patches: Sequence[PatchFile], base: str, *, fuzzy: bool = False, is_own_base: bool = True
) -> ImportedSeries:
    """Apply the patches in order on `base`, and write a commit for each.

    `fuzzy` allows what quilt allows. `is_own_base` says whether the patches are known to be made on `base`.
    """
    commits: list[str] = []
    remarks: list[FileProblem] = []
    tip = repo.objects.commit(base)
    # An undated patch gets the date of the base, so that its commit has the same id each time.
    base_time = tip.committer.removeprefix(person(tip.committer))
    for patch in patches:
        try:
            placement.check_paths(repo, patch, tip.tree)
            choice, tree, of_result = _apply_first_choice(repo, patch, tip.tree, fuzzy=fuzzy)
            placement.check_new_paths(repo, choice.patch, tip.tree, tree)
            if not is_own_base:
                placement.check_blocks(repo, choice.patch, tip.tree, tree)
            by_number = placement.check_lines(repo, choice.patch, tip.tree, tree)
        except ApplyError as error:
            return ImportedSeries(commits, ApplyFailure(patch.name, error), remarks)
        unplaced = messages.PLACED_BY_NUMBER(paths=by_number) if by_number and not is_own_base else None
        of_base = () if is_own_base else placement.doubts_without_base(repo, choice.patch, base, tip.tree, tree)
        doubts = (*choice.notes, *of_result, unplaced, *of_base)
        remarks += (FileProblem("patch-doubtful", patch.name, note, "warning") for note in doubts if note)
        mail = patch.mail._replace(author=patch.mail.author + base_time) if patch.mail.is_undated else patch.mail
        tip = repo.objects.commit(repo.objects.write_commit(mail.draft(tree, tip.id)))
        commits.append(tip.id)
    return ImportedSeries(commits, None, remarks)


def _apply_first_choice(
    repo: Repository, patch: PatchFile, tree: str, *, fuzzy: bool
) -> tuple[file_choice.Choice, str, list[Note | None]]:
    """Return the first choice of files with which a patch applies, and what `_apply` gives for it."""
    *preferred, last = file_choice.choices(repo, patch, tree)
    for choice in preferred:
        with suppress(ApplyError):
            return choice, *_apply(repo, choice.patch, tree, fuzzy=fuzzy)
    return last, *_apply(repo, last.patch, tree, fuzzy=fuzzy)


def _apply(repo: Repository, patch: PatchFile, tree: str, *, fuzzy: bool) -> tuple[str, list[Note | None]]:
    """Return the tree that a patch gives and any reasons to doubt it, or raise ApplyError."""
    diff, options = patch.mail.diff, patch.options
    try:
        new_tree = repo.patching.apply(diff, tree, options)
    except ApplyError:
        # With less context, a patch that the tree already has could apply a second time.
        may_retry = fuzzy and not _attempt(repo, diff, tree, options._replace(reverse=not options.reverse))
        if may_retry and (fuzzy_tree := _attempt(repo, diff, tree, options._replace(fuzzy=True))):
            return fuzzy_tree, [messages.APPLIED_WITH_FUZZ()]
        raise
    new_tree, inexact = placement.merged_tree(repo, patch, tree, new_tree)
    return new_tree, [index_lines.check(repo, patch, tree, new_tree), inexact]


def _attempt(repo: Repository, diff: bytes, tree: str, options: ApplyOptions) -> str | None:
    try:
        return repo.patching.apply(diff, tree, options)
    except ApplyError:
        return None
