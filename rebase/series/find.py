"""Finding the series: the fork's commits in replay order, with those that history has already replaced dropped."""

from collections.abc import Callable, Set
from dataclasses import dataclass

from ...core.git import Commit, Repository
from ...core.notes import Note
from ..model import Patch
from . import messages
from .graph import CommitGraph
from .repeated import find_held_by_drops, find_repeated, merges_of_patch_releases
from .subject_tags import TagReader
from .superseded import find_replaced_copies


@dataclass(frozen=True)
class Series:
    """The non-merge commits between a fork's old base and its branch."""

    # All of them, in replay order. Those that the new base contains, or that a merge superseded, are already dropped.
    patches: list[Patch]
    # Those that make up the fork's tree, that is, all but the superseded ones.
    live: list[Commit]
    # The upstream commits that the live ones were written on.
    roots: set[str]


def find_series(
    repo: Repository,
    old_base: str,
    branch: str,
    onto: str,
    reader: TagReader,
    find_drops: Callable[[list[Patch]], Set[str]] = lambda _patches: set(),
) -> Series:
    """Read the series old_base..branch, for a rebase onto `onto`. All three are commit ids.

    `find_drops` tells which patches are to be dropped by choice. It only affects the evidence for superseded ones.
    """
    commits = repo.objects.commits(repo.history.commits(branch, f"^{old_base}"))
    graph = CommitGraph(commits, old_base)
    # The rest of the range is upstream's, which the fork has merged.
    fork_only = set(repo.history.commits(branch, f"^{old_base}", f"^{onto}"))

    trees = {parent: repo.objects.commit(parent).tree for merge in graph.merges() for parent in merge.parents}
    discarded = graph.discarded_by_merges(trees, set(merges_of_patch_releases(repo, graph, onto)))
    superseded: dict[str, Note] = {
        commit: messages.DISCARDED_BY_MERGE(merge=merge) for commit, merge in discarded.items()
    }
    repeated = find_repeated(repo, graph, discarded, fork_only, reader)
    superseded |= repeated
    superseded |= find_replaced_copies(repo, graph, fork_only - discarded.keys(), reader)
    ordered = graph.replay_order(rebase_merges=set(discarded.values()), last=repeated.keys())
    plain = [commit for commit in ordered if len(commit.parents) < 2]
    if superseded:
        standing = fork_only - superseded.keys()
        drops = find_drops([Patch(commit.id, commit.subject) for commit in plain if commit.id in standing])
        superseded |= find_held_by_drops(repo, graph, superseded, fork_only, drops, reader)

    patches: list[Patch] = []
    live: list[Commit] = []
    for commit in plain:
        patch = Patch(commit.id, commit.subject)
        if commit.id not in fork_only:
            patch = patch.dropped("upstream", messages.ANCESTOR_OF_NEW_BASE())
        elif commit.id in superseded:
            patch = patch.dropped("superseded", superseded[commit.id])
        patches.append(patch)
        if commit.id not in superseded:
            live.append(commit)

    own = [commit for commit in live if commit.id in fork_only]
    # Later steps ask for the diff of each, and this reads them all with one git process.
    repo.diffs.load(commit.id for commit in own)
    roots = {parent for commit in own for parent in commit.parents if parent not in fork_only}
    return Series(patches, live, roots)
