"""Finding which commits of a linear series cannot be dropped or moved without another."""

from collections.abc import Iterator, Sequence

from ...core.git import Repository
from ...core.go.derived import is_derived


def direct_dependencies(repo: Repository, commits: Sequence[str]) -> dict[str, list[str]]:
    """Map each of `commits`, which are given oldest first, to the earlier ones that it depends on.

    A dependency that follows from the others is left out.
    """
    import networkx

    graph: networkx.DiGraph[str] = networkx.DiGraph()
    graph.add_nodes_from(commits)
    graph.add_edges_from(_dependencies(repo, commits))
    direct = networkx.transitive_reduction(graph)
    return {commit: [other for other in commits if direct.has_edge(commit, other)] for commit in commits}


def _dependencies(repo: Repository, commits: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pair each commit with each earlier one that created a file it changes, or wrote a line in or next to a hunk."""
    # For each file, the commit that wrote each line, down to the last line that any commit reached. None is the base.
    writers_by_path: dict[str, list[str | None]] = {}
    creators: dict[str, str] = {}
    repo.diffs.load(commits)
    for commit in map(repo.objects.commit, commits):
        changes = {path: change for path, change in repo.diffs.of(commit.id).items() if not is_derived(path)}
        needed: set[str | None] = set()
        for path, hunks in repo.diffs.hunks(repo.objects.parent_tree(commit), commit.tree, changes).items():
            needed.add(creators.get(path))
            writers = writers_by_path.setdefault(path, [])
            # From the bottom up, so that a hunk does not shift the line numbers of those still to come.
            for hunk in reversed(hunks):
                writers += [None] * (hunk.old.stop - len(writers))
                needed.update(writers[max(hunk.old.start - 1, 0) : hunk.old.stop + 1])
                writers[hunk.old.start : hunk.old.stop] = [commit.id] * len(hunk.new)
            if changes[path].old is None:
                creators[path] = commit.id
        yield from ((commit.id, other) for other in needed if other and other != commit.id)
