"""Finding the commits that a merge took nothing from only because its other side had made the same changes.

    base --- A ---.
       |           M        A has all of B's change, so M has the tree of A.
       '---- B ---'

B was not rejected. It is superseded only for as long as A is carried.
"""

from collections.abc import Iterator, Mapping, Set
from itertools import permutations

from ...core.git import Commit, Repository, signed_lines
from ...core.notes import Note
from . import messages
from .graph import CommitGraph
from .shared_changes import SharedChanges
from .subject_tags import TagReader


def find_repeated(
    repo: Repository, graph: CommitGraph, discarded: Mapping[str, str], own: Set[str], reader: TagReader
) -> dict[str, Note]:
    """Return the evidence for each such commit. `discarded` has each one's merge, and `own` are the fork's commits."""
    repeated: dict[str, Note] = {}

    def patches(commits: list[str]) -> list[Commit]:
        return [graph.commits[one] for one in commits if one in own and len(graph.commits[one].parents) < 2]

    for merge in (graph.commits[merge] for merge in dict.fromkeys(discarded.values())):
        for side, kept in _sides(graph, merge, discarded):
            commits = graph.only_in(side, kept), graph.only_in(kept, side)
            left, taken = map(patches, commits)
            titles = [{reader.read(commit.subject).title for commit in part} for part in (left, taken)]
            has_one_base = graph.is_on_old_base(side) == graph.is_on_old_base(kept) and own >= {
                *commits[0],
                *commits[1],
            }
            # Copies on another base are a rebase of the series, which replaces the old one whatever becomes of it.
            is_rebase = not has_one_base and not titles[0].isdisjoint(titles[1])
            if not (left and taken) or is_rebase or not _has_changes_of(repo, merge, side, kept):
                continue
            repo.diffs.load(commit.id for commit in (*left, *taken))
            for commit in left:
                if discarded.get(commit.id) == merge.id and (others := _in_same_files(repo, commit, taken, merge)):
                    repeated[commit.id] = messages.REPEATED(merge=merge.id, commits=others)
    return repeated


def merges_of_patch_releases(repo: Repository, graph: CommitGraph, onto: str) -> Iterator[str]:
    """Yield each merge that has the tree of a commit of upstream's only because that made the fork's changes too.

    If `onto` lacks that commit, it may lack those changes, and so the merge must not count as discarding them.
    """
    for merge in graph.merges():
        for kept, side in permutations(merge.parents, 2):
            is_upstreams = kept not in graph.commits and repo.objects.commit(kept).tree == merge.tree
            if is_upstreams and not repo.history.is_ancestor(kept, onto) and _has_changes_of(repo, merge, side, kept):
                yield merge.id


def find_held_by_drops(
    repo: Repository,
    graph: CommitGraph,
    superseded: Mapping[str, Note],
    own: Set[str],
    dropped: Set[str],
    reader: TagReader,
) -> dict[str, Note]:
    """Return the evidence for each commit that a rebase seems to replace, but whose change is in a `dropped` patch.

    It has no copy in that rebase, as when it landed while the rebase was in review.
    """
    patches = [commit for commit in graph.commits.values() if commit.id in own and len(commit.parents) < 2]
    tags = {commit.id: reader.read(commit.subject) for commit in patches}
    live = [commit for commit in patches if commit.id not in superseded]
    drops = [commit for commit in live if commit.id in dropped]
    titles = {tags[commit.id].title for commit in live}
    templates = messages.DISCARDED_BY_MERGE, messages.REPLACED_BY_MERGE
    by_merge: dict[str, list[Commit]] = {}
    for commit in patches if drops else ():
        evidence, tag = superseded.get(commit.id), tags[commit.id]
        is_replaced = evidence and any(template.matches(evidence) for template in templates)
        if evidence and is_replaced and tag.kind != "drop" and tag.title not in titles:
            by_merge.setdefault(evidence.fields["merge"], []).append(commit)

    held: dict[str, Note] = {}
    shared = SharedChanges(repo)
    for merge, commits in ((graph.commits[merge], commits) for merge, commits in by_merge.items()):
        for side, other in permutations(merge.parents, 2):
            left, kept = set(graph.only_in(side, other)), set(graph.only_in(other, side))
            beside = [drop for drop in drops if drop.id in kept]
            candidates = [commit for commit in commits if commit.id in left] if beside else []
            repo.diffs.load(commit.id for commit in candidates)
            for commit in candidates:
                holders = [drop.id for drop in beside if shared.between(commit, drop)]
                if holders and _has_changes(repo, merge, commit, repo.objects.parent_tree(commit)):
                    held[commit.id] = messages.REPEATED(merge=merge.id, commits=holders)
    return held


def _sides(graph: CommitGraph, merge: Commit, discarded: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each parent of a merge that it discarded, with the one that it kept."""
    left = [parent for parent in merge.parents if discarded.get(parent) == merge.id]
    kept = [parent for parent in merge.parents if parent not in left and parent in graph.commits]
    yield from ((side, other) for side in left for other in kept[:1])


def _has_changes_of(repo: Repository, merge: Commit, side: str, kept: str) -> bool:
    """Return whether a merge has all that a side changed."""
    bases = repo.history.merge_bases(side, kept)
    return bool(bases) and _has_changes(repo, merge, repo.objects.commit(side), repo.objects.tree_id(bases[0]))


def _has_changes(repo: Repository, merge: Commit, commit: Commit, base: str) -> bool:
    """Return whether a merge has all that a commit changes since a tree: by git's replay or else by its lines."""
    objects, diffs = repo.objects, repo.diffs
    replay = repo.merges.pick(commit, merge.tree, base)
    if diffs.between(merge.tree, replay.tree).keys() - replay.conflicts.keys():
        return False
    for stages in replay.conflicts.values():
        if not (stages.ours and stages.theirs and all(entry is None or entry.is_file for entry in stages)):
            return False
        old = stages.base.id if stages.base else objects.write("blob", b"")
        merged, wanted = (signed_lines(diffs.blob_hunks(old, entry.id)) for entry in (stages.ours, stages.theirs))
        if not (wanted and wanted <= merged):
            return False
    return True


def _in_same_files(repo: Repository, commit: Commit, others: list[Commit], merge: Commit) -> list[str]:
    """Return those of the `others` that change a commit's files, oldest first. If one has moved, that may be any."""
    changes = repo.diffs.of(commit.id)
    has_moved = any(new and not repo.objects.file(merge.tree, path) for path, (_, new) in changes.items())
    return [other.id for other in reversed(others) if has_moved or changes.keys() & repo.diffs.of(other.id).keys()]
