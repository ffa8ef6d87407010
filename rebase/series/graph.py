"""The shape of a fork's history: which commits a merge discarded, and the order in which to replay the rest.

Forks that never force-push record each rebase as a merge. The series is picked onto the new tag, and the old branch is
then merged with `-s ours`, so that the result descends from it but takes nothing from it:

    v1 --- A --- B ---------.
     |                       M      M has the tree of B'. So A and B are discarded, and the series is A', B'.
    v2 --- A' --- B' -------'
"""

import heapq
from collections.abc import Iterator, Sequence, Set

from ...core.git import Commit


class CommitGraph:
    """The commits of old_base..branch, each given after its parents. Parents outside that range are upstream's."""

    def __init__(self, commits: Sequence[Commit], old_base: str) -> None:
        self.commits = {commit.id: commit for commit in commits}
        # A commit's position is always higher than its parents'.
        self._ids = list(self.commits)
        self._positions = {commit: position for position, commit in enumerate(self._ids)}
        self._on_old_base = {old_base}
        for commit in commits:
            if self._on_old_base.intersection(commit.parents):
                self._on_old_base.add(commit.id)

    def merges(self) -> list[Commit]:
        """Return the merge commits, newest first."""
        return [commit for commit in reversed(self.commits.values()) if len(commit.parents) > 1]

    def is_on_old_base(self, commit: str) -> bool:
        """Return whether a commit is the old base or descends from it. Older copies of the series do not."""
        return commit in self._on_old_base

    def only_in(self, included: str, excluded: str) -> list[str]:
        """Return the commits of the range that `git rev-list included ^excluded` would list, newest first.

        It walks down from both commits at once, always from the highest position. So by the time that a commit is
        visited, all its children have been, and it is known whether `excluded` reaches it.
        """
        # For the position of each commit seen so far, whether `excluded` reaches it.
        is_excluded: dict[int, bool] = {}
        # The positions still to visit. They are negated, because heapq pops the smallest.
        queue: list[int] = []

        def enqueue(commit: str, *, exclude: bool) -> None:
            position = self._positions.get(commit)
            if position is None:
                return
            if position not in is_excluded:
                heapq.heappush(queue, -position)
            is_excluded[position] = exclude or is_excluded.get(position, False)

        enqueue(included, exclude=False)
        enqueue(excluded, exclude=True)
        found: list[str] = []
        # Once only excluded commits are queued, all that is below them is excluded too.
        while not all(is_excluded[-negated] for negated in queue):
            position = -heapq.heappop(queue)
            commit = self.commits[self._ids[position]]
            if not is_excluded[position]:
                found.append(commit.id)
            for parent in commit.parents:
                enqueue(parent, exclude=is_excluded[position])
        return found

    def discarded_by_merges(self, trees: dict[str, str], exempt: Set[str]) -> dict[str, str]:
        """Map each commit that a merge discarded to that merge. `trees` has the tree of each parent of each merge.

        A merge whose tree is one parent's took nothing from the others, unless it is `exempt`. What it discards stays
        discarded on every other path too, because a later merge has it in its merge base.
        """
        discarded: dict[str, str] = {}
        for merge in self.merges():
            same_tree = [parent for parent in merge.parents if trees[parent] == merge.tree]
            if merge.id in discarded or merge.id in exempt or not same_tree:
                continue
            # If several parents have that tree, the current series is the one on the old base.
            kept = next((parent for parent in same_tree if self.is_on_old_base(parent)), same_tree[0])
            for parent in merge.parents:
                for commit in self.only_in(parent, kept):
                    discarded.setdefault(commit, merge.id)
        return discarded

    def replay_order(self, rebase_merges: set[str], last: Set[str]) -> Iterator[Commit]:
        """Yield all the commits, each after its parents. `rebase_merges` are the merges that recorded earlier rebases.

        Of the sides of a merge, the one on the old base comes first, or else the one that has been through more
        rebases. That puts the last rebase's patches before pull requests that were merged while it was in review.
        A side that ends in one of the commits `last` comes after the others.
        """
        rebase_counts = self._count_rebases(rebase_merges)

        def precedence(parent: str) -> tuple[bool, bool, int]:
            return parent not in last, self.is_on_old_base(parent), rebase_counts.get(parent, 0)

        # A depth-first walk from the tip, with a stack of its own because a series can outgrow Python's recursion
        # limit. Each commit is popped twice: first to push its parents, and again once those have been yielded.
        seen: set[str] = set()
        stack = [(self._ids[-1], False)] if self._ids else []
        while stack:
            commit, parents_done = stack.pop()
            if parents_done:
                yield self.commits[commit]
            elif commit in self.commits and commit not in seen:
                seen.add(commit)
                stack.append((commit, True))
                parents = sorted(self.commits[commit].parents, key=precedence, reverse=True)
                stack += [(parent, False) for parent in reversed(parents)]

    def _count_rebases(self, rebase_merges: set[str]) -> dict[str, int]:
        """Return for each commit the highest number of rebase merges on a path that leads to it."""
        counts: dict[str, int] = {}
        for commit in self.commits.values():
            below = max((counts.get(parent, 0) for parent in commit.parents), default=0)
            counts[commit.id] = below + 1 if commit.id in rebase_merges else below
        return counts
