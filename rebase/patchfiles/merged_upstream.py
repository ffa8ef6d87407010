"""Giving an imported series back its merges of upstream, which a linear series can't show.

An export does not know which commits are upstream's, but the new base does: it contains them. Without the merges, a
rebase would start from the old base, and take upstream's commits for the fork's own.

    imported:   base --- A --- U' --- B       restored:   base --- A --- M --- B      M has the tree of U'.
                                                             '---- U ---'
"""

from dataclasses import replace
from typing import NamedTuple

from ...core.git import Repository
from .folder import PatchFolder


class RestoredSeries(NamedTuple):
    """The history of a folder's patches."""

    # The commit that stands for each patch. For one of upstream's, that is upstream's own commit.
    commits: list[str]
    tip: str


def restore_merges(repo: Repository, folder: PatchFolder, commits: list[str], base: str, onto: str) -> RestoredSeries:
    """Rewrite the `commits` that a folder gave on `base` so that they merge those of `onto` that its branch had."""
    manifest, objects, history = folder.manifest, repo.objects, repo.history
    # On an older base, all that lies between the two would seem to be merged and reverted.
    if not (manifest and repo.find(manifest.base.commit) and history.is_ancestor(manifest.base.commit, base)):
        return RestoredSeries(commits, commits[-1])
    upstreams, origins = set(history.commits(onto, f"^{base}")), folder.origins(commits)
    restored: list[str] = []
    tip = base
    for commit in map(objects.commit, commits):
        origin = origins.get(commit.id, "")
        for merged, first_on_top in manifest.discarded.items():
            if first_on_top == origin and merged in upstreams:
                tip = _merge(repo, objects.commit(tip).tree, tip, merged)
        if origin in upstreams:
            tip = _merge(repo, commit.tree, tip, origin)
            restored.append(origin)
        else:
            tip = commit.id if commit.parents == (tip,) else objects.write_commit(replace(commit, parents=(tip,)))
            restored.append(tip)
    # Newest first, since merging that one brings those below it.
    for merged in reversed((*manifest.discarded, *manifest.merges)):
        if merged in upstreams and not history.is_ancestor(merged, tip):
            tip = _merge(repo, objects.commit(tip).tree, tip, merged)
    return RestoredSeries(restored, tip)


def _merge(repo: Repository, tree: str, tip: str, upstream: str) -> str:
    """Return a commit with this tree that contains both `tip` and one of upstream's commits."""
    if repo.objects.commit(upstream).tree == tree and repo.history.is_ancestor(tip, upstream):
        return upstream
    return repo.objects.scaffold(tree, tip, upstream)
