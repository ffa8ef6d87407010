"""Finding the commits that a merge took nothing from only because its other side had made the same changes.

    base --- A ---.
       |           M        A has all of B's change, so M has the tree of A.
       '---- B ---'

B was not rejected. It is superseded only for as long as A is carried.
"""

from collections.abc import Iterator, Mapping, Set

from ...core.git import Commit, Repository, signed_lines
from ...core.notes import Note
from . import messages
from .graph import CommitGraph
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


def _sides(graph: CommitGraph, merge: Commit, discarded: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each parent of a merge that it discarded, with the one that it kept."""
    left = [parent for parent in merge.parents if discarded.get(parent) == merge.id]
    kept = [parent for parent in merge.parents if parent not in left and parent in graph.commits]
    yield from ((side, other) for side in left for other in kept[:1])


def _has_changes_of(repo: Repository, merge: Commit, side: str, kept: str) -> bool:
    """Return whether a merge has all that a side changed: by git's replay or, where that conflicts, by its lines."""
    objects, diffs = repo.objects, repo.diffs
    bases = repo.history.merge_bases(side, kept)
    if not bases:
        return False
    base = objects.tree_id(bases[0])
    replay = repo.merges.pick(objects.commit(side), merge.tree, base)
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
