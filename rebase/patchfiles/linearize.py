"""Rewriting a branch as the linear series of commits that is exported. No ref moves."""

from collections.abc import Set
from dataclasses import replace
from functools import partial

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ...core.notes import Note
from ..planning.chosen_drops import chosen_drops
from ..planning.repeats import is_repeat, repeated_commits
from ..series.find import Series, find_series
from ..series.merge_changes import MERGE_CHANGES_TITLE
from ..series.subject_tags import TagReader
from . import messages
from .drop_order import IsDropped, carries_first, dropped_on_apply, lines_left_to_drops
from .rehearsal import files_unlike_a_rebase


def linearize(repo: Repository, base: str, branch: str, settings: RebaseSettings) -> tuple[list[Commit], list[Note]]:
    """Return commits without merges that lead from `base` to the tree of `branch`, and notes on how they differ."""
    repo.merges.use_attributes(base, repo.diffs.between(base, branch))
    series = find_series(repo, base, branch, base, TagReader(settings), partial(chosen_drops, repo, settings))
    is_dropped = dropped_on_apply(repo, settings, series)
    exported = carries_first(repo, base, branch, _with_needed_repeats(repo, series, is_dropped), is_dropped)
    notes: list[Note] = []
    superseded = len(series.patches) - len(exported)
    if superseded:
        notes.append(messages.SUPERSEDED_LEFT_OUT(copies=superseded))

    commits: list[Commit] = []
    parent = repo.objects.commit(base)
    for commit in exported:
        merge = repo.merges.pick(commit, parent.tree)
        if merge.conflicts:
            notes.append(messages.MERGED_BY_HAND(commit=commit.id, paths=merge.paths))
        parent = _copy_commit(repo, commit, parent, repo.merges.take_side(merge, "theirs"))
        commits.append(parent)
    copies = {commit.id: copy for commit, copy in zip(exported, commits, strict=True)}
    notes += lines_left_to_drops(repo, base, branch, copies, is_dropped)

    tip = repo.objects.commit(branch)
    changed_in_merges = list(repo.diffs.between(parent.tree, tip.tree))
    if changed_in_merges:
        notes.append(messages.MERGE_CHANGES_ADDED(paths=changed_in_merges))
        message = f"{settings.tag_prefix}: <carry>: {MERGE_CHANGES_TITLE}\n".encode()
        commits.append(_copy_commit(repo, replace(tip, message=message), parent, tip.tree))
    # Without a drop, or without a rewrite, both ways give the same tree.
    if any(map(is_dropped, exported)) and commits[-1].id != branch:
        named = {note.fields["path"] for note in notes if messages.LEFT_TO_A_DROP.matches(note)}
        if paths := sorted(files_unlike_a_rebase(repo, base, branch, commits[-1].id, settings) - named):
            notes.append(messages.UNLIKE_A_REBASE(paths=paths))
    return commits, notes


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


def without_paths(repo: Repository, series: list[Commit], base: str, excluded: Set[str]) -> list[Commit]:
    """Return a linear series without its changes to the excluded paths, and without commits that changed only those."""
    changed = {path for commit in series for path in repo.diffs.of(commit.id)}
    as_in_base = {path: repo.objects.file(base, path) for path in changed if path in excluded}
    if not as_in_base:
        return series
    commits: list[Commit] = []
    parent = repo.objects.commit(base)
    for commit in series:
        tree = repo.objects.edit_tree(commit.tree, as_in_base)
        was_empty = not repo.diffs.of(commit.id)
        if tree != parent.tree or was_empty:
            parent = _copy_commit(repo, commit, parent, tree)
            commits.append(parent)
    return commits


def _copy_commit(repo: Repository, commit: Commit, parent: Commit, tree: str) -> Commit:
    """Write a copy of a commit with another parent and tree."""
    return repo.objects.commit(repo.objects.write_commit(replace(commit, tree=tree, parents=(parent.id,))))
