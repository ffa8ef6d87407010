"""What to pick for a merge that brings in commits which a range excludes, as one of `main` does in `main..topic`.

At any commit, the range's change is the difference from the newest excluded commit that it rests on.
"""

from dataclasses import replace
from typing import NamedTuple

from ...core.git import Commit, Repository
from . import messages


class MergePicks(NamedTuple):
    """The part of a merge that is within a range."""

    picks: list[Commit]
    # Whether they also hold the range's earlier commits, and so take their place.
    has_earlier: bool = False


def picks_within_range(repo: Repository, merge: Commit, excluded: str) -> MergePicks | None:
    """Return the picks for a commit of a range, or None if it brings in nothing of the history of `excluded`.

    They are the merged commits that are in the range, and then the merge itself for what it changed by hand. If that
    can't be told apart from the resolution of a conflict, the merge stands for the whole range so far.
    """
    if len(merge.parents) < 2:
        return None
    objects, history = repo.objects, repo.history
    old_bases, new_bases = (history.merge_bases(excluded, commit) for commit in (merge.parents[0], merge.id))
    if set(old_bases) == set(new_bases):
        return None
    if len(new_bases) > 1:
        raise messages.RANGE_MERGE_UNCLEAR(merge=merge.id)
    inner = map(objects.commit, history.commits(*merge.parents[1:], f"^{merge.parents[0]}", f"^{excluded}"))
    picks = [commit for commit in inner if len(commit.parents) < 2]
    tree = _merged_by_git(repo, merge, picks, old_bases[0], new_bases[0]) if len(old_bases) == 1 else None
    if tree is None:
        return MergePicks([replace(merge, parents=(new_bases[0],))], has_earlier=True)
    by_hand = replace(merge, parents=(objects.scaffold(tree, *merge.parents),))
    return MergePicks(picks if tree == merge.tree else [*picks, by_hand])


def _merged_by_git(repo: Repository, merge: Commit, picks: list[Commit], old_base: str, new_base: str) -> str | None:
    """Return the tree that a merge has without changes of its own, or None if a conflict's resolution may have some."""
    objects = repo.objects
    old, new, own = objects.tree_id(old_base), objects.tree_id(new_base), objects.parent_tree(merge)
    joined = repo.merges.plain(old, new, own)
    if any(_edits(repo, old, own, path) != _edits(repo, new, merge.tree, path) for path in joined.conflicts):
        return None
    tree = objects.edit_tree(joined.tree, {path: objects.file(merge.tree, path) for path in joined.conflicts})
    for commit in picks:
        picked = repo.merges.pick(commit, tree)
        if picked.conflicts:
            return None
        tree = picked.tree
    return tree


def _edits(repo: Repository, before: str, after: str, path: str) -> object:
    """Return what happens to a file between two trees, in a form that is equal for the same edit of other versions."""
    old, new = (repo.objects.file(tree, path) for tree in (before, after))
    if old and new and old.is_file and new.is_file and (hunks := repo.diffs.blob_hunks(old.id, new.id)):
        return old.mode, new.mode, [(hunk.removed, hunk.added) for hunk in hunks]
    return before, after
