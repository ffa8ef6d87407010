"""Which commits of a straight series can't be dropped or moved without another."""

from collections.abc import Sequence

import networkx

from ...core.git import Repository
from ...core.go.derived import is_derived


def dependencies(repo: Repository, commits: Sequence[str]) -> dict[str, list[str]]:
    """For each commit, the earlier ones that wrote lines which it changes or adjoins, less those that others imply."""
    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(commits)
    # By path, who wrote each line, as far down as any commit reached.
    writers: dict[str, list[str | None]] = {}
    creators: dict[str, str] = {}
    repo.diffs.load(commits)
    for commit in map(repo.objects.commit, commits):
        changes = {path: change for path, change in repo.diffs.of(commit.id).items() if not is_derived(path)}
        needed: set[str | None] = set()
        for path, hunks in repo.diffs.hunks(repo.objects.parent_tree(commit), commit.tree, changes).items():
            needed.add(creators.get(path))
            lines = writers.setdefault(path, [])
            for hunk in reversed(hunks):
                lines += [None] * (hunk.old.stop - len(lines))
                needed.update(lines[max(hunk.old.start - 1, 0) : hunk.old.stop + 1])
                lines[hunk.old.start : hunk.old.stop] = [commit.id] * len(hunk.new)
            if changes[path].old is None:
                creators[path] = commit.id
        graph.add_edges_from((commit.id, other) for other in needed if other and other != commit.id)
    direct = networkx.transitive_reduction(graph)
    return {commit: [other for other in commits if direct.has_edge(commit, other)] for commit in commits}
