"""Rewriting a branch as the linear series of commits that is exported. No ref moves."""

from collections.abc import Set
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ...core.notes import Note
from ..planning.chosen_drops import chosen_drops
from ..planning.repeats import is_repeat, repeated_commits
from ..proof import display, excerpt
from ..series.find import Series, find_series
from ..series.merge_changes import MERGE_CHANGES_TITLE
from ..series.subject_tags import TagReader
from . import messages
from .drop_order import IsDropped, carries_first, dropped_on_apply, lines_left_to_drops
from .manifest import UnlikeFile
from .merged_sides import as_merged
from .rehearsal import entangled_files, files_unlike_a_rebase


class LinearPatch(NamedTuple):
    """A commit of the linear series."""

    commit: Commit
    # The branch's commit. None for the patch of the changes made in merge commits.
    origin: str | None = None
    # As in `ManifestEntry`.
    entangled: tuple[str, ...] = ()


class LinearSeries(NamedTuple):
    """Commits without merges that lead from a base to the tree of a branch."""

    patches: list[LinearPatch]
    # How they differ from the branch's commits.
    notes: list[Note]
    unlike_a_rebase: list[UnlikeFile]
    # As in `Manifest`.
    merges: tuple[str, ...]
    discarded: dict[str, str | None]


def linearize(repo: Repository, base: str, branch: str, settings: RebaseSettings) -> LinearSeries:
    """Rewrite the commits of `base..branch` as a linear series, and find where dropping patches from it goes wrong."""
    repo.merges.use_attributes(base, repo.diffs.between(base, branch))
    series = find_series(repo, base, branch, base, TagReader(settings), partial(chosen_drops, repo, settings))
    is_dropped = dropped_on_apply(repo, settings, series)
    exported = carries_first(repo, base, branch, _with_needed_repeats(repo, series, is_dropped), is_dropped)
    notes: list[Note] = []
    superseded = len(series.patches) - len(exported)
    if superseded:
        notes.append(messages.SUPERSEDED_LEFT_OUT(copies=superseded))

    copies: dict[str, Commit] = {}
    parent = repo.objects.commit(base)
    for commit in exported:
        merge = repo.merges.pick(commit, parent.tree)
        if merge.conflicts and is_dropped(commit):
            merge = as_merged(repo, commit, merge, branch)
        if merge.conflicts:
            notes.append(messages.MERGED_BY_HAND(commit=commit.id, paths=merge.paths))
        parent = copies[commit.id] = _copy_commit(repo, commit, parent, repo.merges.take_side(merge, "theirs"))
    unlike: dict[str, UnlikeFile] = {}
    for original, path, lines in lines_left_to_drops(repo, base, branch, copies, is_dropped):
        notes.append(messages.LEFT_TO_A_DROP(commit=original, path=path, lines=list(map(display, lines))))
        unlike[path] = UnlikeFile(path, *excerpt(list(lines), ["-" if count > 0 else "+" for count in lines.values()]))

    origins = {copy.id: original for original, copy in copies.items()}
    repeats = [patch.commit for patch in series.patches if is_repeat(patch) and patch.commit not in copies]
    carried = [copies[commit.id].id for commit in exported if not is_dropped(commit)]
    entangled = entangled_files(repo, origins, repeats, carried)
    patches = [LinearPatch(copy, original, entangled.get(copy.id, ())) for original, copy in copies.items()]

    tip = repo.objects.commit(branch)
    changed_in_merges = list(repo.diffs.between(parent.tree, tip.tree))
    if changed_in_merges:
        notes.append(messages.MERGE_CHANGES_ADDED(paths=changed_in_merges))
        message = f"{settings.tag_prefix}: <carry>: {MERGE_CHANGES_TITLE}\n".encode()
        parent = _copy_commit(repo, replace(tip, message=message), parent, tip.tree)
        patches.append(LinearPatch(parent))
    # Without a drop or an override, or without a rewrite, both ways give the same tree.
    if patches and (settings.override or any(map(is_dropped, exported))) and parent.id != branch:
        found = files_unlike_a_rebase(repo, base, branch, parent.id, origins, settings)
        if others := {file.path: file for file in found if file.path not in unlike}:
            notes.append(messages.UNLIKE_A_REBASE(paths=list(others)))
            unlike |= others
    merges = tuple(repo.history.commits("--merges", branch, f"^{base}"))
    merged = {commit for merge in merges for commit in repo.objects.commit(merge).parents} - copies.keys()
    discarded: dict[str, str | None] = {}
    for commit in (patch.commit for patch in series.patches if patch.commit in merged):
        on_top = set(repo.history.commits("--ancestry-path", branch, f"^{commit}"))
        discarded[commit] = next((original for original in copies if original in on_top), None)
    return LinearSeries(patches, notes, list(unlike.values()), merges, discarded)


def _with_needed_repeats(repo: Repository, series: Series, is_dropped: IsDropped) -> list[Commit]:
    """Return the live patches, and before one that is to be dropped, each superseded patch that shares its change."""
    commits = list(series.live)
    drops = {commit.id for commit in commits if is_dropped(commit)}
    for patch in filter(is_repeat, series.patches):
        holders = drops.intersection(repeated_commits(patch))
        if holders and not is_dropped(repo.objects.commit(patch.commit)):
            first = next(at for at, commit in enumerate(commits) if commit.id in holders)
            commits.insert(first, repo.objects.commit(patch.commit))
    return commits


def without_paths(repo: Repository, series: LinearSeries, base: str, excluded: Set[str]) -> LinearSeries:
    """Return a linear series without its changes to the excluded paths, and without commits that changed only those."""
    changed = {path for patch in series.patches for path in repo.diffs.of(patch.commit.id)}
    as_in_base = {path: repo.objects.file(base, path) for path in changed if path in excluded}
    if not as_in_base:
        return series
    patches: list[LinearPatch] = []
    parent = repo.objects.commit(base)
    for commit, origin, entangled in series.patches:
        tree = repo.objects.edit_tree(commit.tree, as_in_base)
        was_empty = not repo.diffs.of(commit.id)
        if tree != parent.tree or was_empty:
            parent = _copy_commit(repo, commit, parent, tree)
            patches.append(LinearPatch(parent, origin, tuple(path for path in entangled if path not in excluded)))
    unlike = [file for file in series.unlike_a_rebase if file.path not in excluded]
    return series._replace(patches=patches, unlike_a_rebase=unlike)


def _copy_commit(repo: Repository, commit: Commit, parent: Commit, tree: str) -> Commit:
    """Write a copy of a commit with another parent and tree."""
    return repo.objects.commit(repo.objects.write_commit(replace(commit, tree=tree, parents=(parent.id,))))
