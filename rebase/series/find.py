"""Finding the series: every commit of the range in replay order, less what history itself has already replaced."""

from dataclasses import dataclass

from ...core.git import Commit, Repository
from ...core.text import short
from ..model import Patch
from .graph import Graph
from .subject_tags import TagReader
from .superseded import replaced_copies


@dataclass(frozen=True)
class Series:
    # Every non-merge commit. Those that the new base contains, or that a merge replaced, are already dropped.
    patches: list[Patch]
    # The commits that make up the fork's tree, in replay order.
    live: list[Commit]
    # The upstream commits that the live ones were written on.
    roots: set[str]


def find_series(repo: Repository, old_base: str, branch: str, onto: str, reader: TagReader) -> Series:
    graph = Graph([repo.objects.commit(commit) for commit in repo.history.commits(branch, f"^{old_base}")], old_base)
    own = set(repo.history.commits(branch, f"^{old_base}", f"^{onto}"))
    trees = {parent: repo.objects.commit(parent).tree for merge in graph.merges() for parent in merge.parents}
    discarded = graph.discarded(trees)
    superseded = {commit: f"merge {short(merge)} took nothing from it" for commit, merge in discarded.items()}
    superseded |= replaced_copies(repo, graph, own - set(discarded), reader)

    patches: list[Patch] = []
    live: list[Commit] = []
    for commit in graph.replay_order(set(discarded.values())):
        if len(commit.parents) > 1:
            continue
        patch = Patch(commit.id, commit.subject)
        if commit.id not in own:
            patch = patch.dropped("upstream", "it is an ancestor of the new base")
        elif commit.id in superseded:
            patch = patch.dropped("superseded", superseded[commit.id])
        patches.append(patch)
        if commit.id not in superseded:
            live.append(commit)
    repo.diffs.load(commit.id for commit in live if commit.id in own)
    roots = {parent for commit in live if commit.id in own for parent in commit.parents if parent not in own}
    return Series(patches, live, roots)
