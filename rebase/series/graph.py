"""The shape of a fork's history: which commits a merge threw away, and the order in which to replay the rest."""

import heapq
from collections.abc import Iterator, Sequence

from ...core.git import Commit

_FIRST, _SECOND = 1, 2


class Graph:
    """The commits of old_base..branch. Parents outside that range are upstream's."""

    def __init__(self, commits: Sequence[Commit], old_base: str) -> None:
        """`commits` has parents before their children."""
        self.commits = {commit.id: commit for commit in commits}
        self._ids = list(self.commits)
        self._rank = {commit: rank for rank, commit in enumerate(self._ids)}
        self._on_base = {old_base}
        for commit in commits:
            if self._on_base.intersection(commit.parents):
                self._on_base.add(commit.id)

    def merges(self) -> list[Commit]:
        """Newest first."""
        return [commit for commit in reversed(self.commits.values()) if len(commit.parents) > 1]

    def is_on_base(self, commit: str) -> bool:
        return commit in self._on_base

    def only_in(self, first: str, second: str) -> list[str]:
        """The commits of the range that `first` reaches and `second` does not, newest first."""
        reached: dict[int, int] = {}
        queue: list[int] = []

        def reach(commit: str, by: int) -> None:
            if (rank := self._rank.get(commit)) is not None:
                if rank not in reached:
                    heapq.heappush(queue, -rank)
                reached[rank] = reached.get(rank, 0) | by

        reach(first, _FIRST)
        reach(second, _SECOND)
        found: list[str] = []
        while any(reached[-rank] == _FIRST for rank in queue):
            rank = -heapq.heappop(queue)
            if reached[rank] == _FIRST:
                found.append(self._ids[rank])
            for parent in self.commits[self._ids[rank]].parents:
                reach(parent, reached[rank])
        return found

    def discarded(self, trees: dict[str, str]) -> dict[str, str]:
        """Each commit that an ours-style merge threw away, with that merge. `trees` covers all merges' parents.

        A merge whose tree is one parent's took nothing from the others. What it discards stays discarded on every
        other path too: a later merge has it in its merge base.
        """
        gone: dict[str, str] = {}
        for merge in self.merges():
            same = [parent for parent in merge.parents if trees[parent] == merge.tree]
            if merge.id in gone or not same:
                continue
            kept = max(same, key=self.is_on_base)
            for parent in merge.parents:
                gone |= {commit: merge.id for commit in self.only_in(parent, kept) if commit not in gone}
        return gone

    def replay_order(self, rebase_merges: set[str]) -> Iterator[Commit]:
        """Parents first, and the last rebase's carries before pull requests that merged while it was in review."""
        rebases: dict[str, int] = {}
        for commit in self.commits.values():
            rebases[commit.id] = max((rebases.get(p, 0) for p in commit.parents), default=0) + (
                commit.id in rebase_merges
            )
        seen: set[str] = set()
        stack = [(tip, False) for tip in self._ids[-1:]]
        while stack:
            current, parents_done = stack.pop()
            if parents_done:
                yield self.commits[current]
            elif current in self.commits and current not in seen:
                seen.add(current)
                stack.append((current, True))
                parents = sorted(
                    self.commits[current].parents, key=lambda p: (not self.is_on_base(p), -rebases.get(p, 0))
                )
                stack += [(parent, False) for parent in reversed(parents)]
