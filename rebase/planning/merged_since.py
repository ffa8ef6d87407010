"""Dropping the patches that upstream's own change took over when the fork merged it.

base --- X' --- M           The fork has X' no longer, but upstream's X.
   |           /
   '----- X --'--- R        So where R reverts or reworks X, git's merge follows upstream, and so does a rebase.
"""

from collections.abc import Iterator, Set

from ...core.git import Repository
from ..model import Patch
from . import messages


def drop_merged_since(
    repo: Repository, patches: list[Patch], adding_nothing: Set[str], fork_point: str, onto: str
) -> Iterator[Patch]:
    """Yield the patches, with those dropped that the fork point has and that `onto` has moved on from.

    A fork point on a release branch may have a change that `onto` never had. Such a patch stays.
    `adding_nothing` are the patches that come out empty when the series is replayed on the fork point.
    """

    def has(commit: str, patch: Patch) -> bool:
        pick, tree = repo.objects.commit(patch.commit), repo.objects.tree_id(commit)
        merge = repo.merges.plain(repo.objects.parent_tree(pick), tree, pick.tree)
        return not merge.conflicts and merge.tree == tree

    with_fixups = {patch.into for patch in patches}
    for patch in patches:
        is_alone = patch.action == "pick" and patch.commit not in with_fixups
        is_candidate = patch.commit in adding_nothing and is_alone and not patch.forced
        was_merged_over = is_candidate and not repo.history.is_ancestor(fork_point, patch.commit)
        is_gone = was_merged_over and has(fork_point, patch) and not has(onto, patch)
        if is_gone and any(has(shared, patch) for shared in repo.history.merge_bases(fork_point, onto)):
            yield patch.without_notes().dropped("upstream", messages.MERGED_SINCE(fork_point=fork_point))
        else:
            yield patch
