"""Telling whether a branch has a change, and which earlier commits it lacks where a change conflicts.

Only a replay counts as evidence, because titles repeat and a copy in the wrong place has the same patch id.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ...core.git import Commit, Repository
from ...core.github.pull_requests import PICKED_FROM
from ...core.notes import Note
from ...rebase.internal import MAX_BLAMED_FILES, conflicting_hunks, traceable_ranges
from . import messages

_MAX_STEPS_BACK = 200
_MAX_PATHS = 500


class MissingCommit(NamedTuple):
    """An earlier commit that changed a conflict's lines, and that the target lacks."""

    path: str
    commit: str
    subject: str


def present(repo: Repository, picks: Sequence[Commit], tip: str) -> dict[str, Note]:
    """Return the evidence for each pick that the branch at `tip` has already, by the pick's id."""
    # A merge driver such as `ours` would make any change look present.
    repo.merges.use_attributes(repo.objects.empty_tree, {})
    found: dict[str, Note] = {}
    for chain in _chains(picks):
        # A later commit may rework an earlier one's lines, so they are tried together first.
        for size in range(len(chain), 0, -1):
            whole = replace(chain[size - 1], parents=chain[0].parents)
            if evidence := _evidence(repo, whole, tip):
                found |= dict.fromkeys((pick.id for pick in chain[:size]), evidence)
                break
        # Each later pick may undo what this one brings, so the replay judges those in turn.
        if any(pick.id not in found for pick in chain):
            break
    return found


def _chains(picks: Sequence[Commit]) -> list[list[Commit]]:
    """Split the picks into runs in which each commit is the parent of the next."""
    chains: list[list[Commit]] = []
    for pick in picks:
        if chains and pick.parents == (chains[-1][-1].id,):
            chains[-1].append(pick)
        else:
            chains.append([pick])
    return chains


def as_written(repo: Repository, pick: Commit) -> Commit:
    """Store a pick as a commit of its own. Its tree or parents may differ from those of the commit whose id it has."""
    return repo.objects.commit(repo.objects.write_commit(pick))


def _evidence(repo: Repository, change: Commit, tip: str) -> Note | None:
    """Return the evidence that the branch has a change, or None if there is none.

    The branch may have edited the same lines since it took the change, so that a replay on its tip conflicts. The
    newest commit on which the change replays cleanly then decides.
    """
    if change.tree == repo.objects.parent_tree(change):
        return None
    is_ancestor = repo.history.is_ancestor(change.id, tip)
    change = as_written(repo, change)
    parent = change.parents[0] if change.parents else tip
    for state in map(repo.objects.commit, _branch_states(repo, change, tip)):
        merge = repo.merges.pick(change, state.tree)
        if not merge.conflicts and merge.tree != state.tree:
            return None
        if not merge.conflicts:
            return messages.PRESENT() if state.id == tip else messages.PRESENT_BEFORE_EDITS(commit=state.id)
        # If a part of the change is absent, only of an ancestor is it known that the part was once there.
        lacks_a_part = not is_ancestor and repo.merges.take_side(merge, "ours") != state.tree
        if lacks_a_part or repo.history.is_ancestor(state.id, parent):
            return None
    return None


def _branch_states(repo: Repository, change: Commit, tip: str) -> Iterator[str]:
    """Yield the tip, and then the branch's commits that changed the same files, newest first."""
    yield tip
    yield from repo.history.first_parents_changing(islice(repo.diffs.of(change.id), _MAX_PATHS), tip, _MAX_STEPS_BACK)


def claimed_copies(repo: Repository, origin: str, tip: str) -> list[str]:
    """Return the branch's commits whose messages say that they were picked from `origin`."""
    entries = repo.history.log(tip, f"^{origin}", "--fixed-strings", f"--grep={origin}")
    return [entry.id for entry in entries if origin in PICKED_FROM.findall(entry.message)]


def missing_commits(
    repo: Repository, pick: Commit, tip: str, paths: Sequence[str], picked: Sequence[str]
) -> Iterator[MissingCommit]:
    """Yield, for each conflicted path, the earlier commits to its lines that the branch lacks, oldest first.

    `picked` are the commits of the same backport, which do not count as missing.
    """
    if not pick.parents or repo.history.is_ancestor(pick.parents[0], tip):
        return
    earlier = (*pick.parents, f"^{tip}")
    conflicts = repo.merges.pick(pick, repo.objects.commit(tip).tree).conflicts
    # The branch may have renamed a file, so the pick's own name for it is found by its content.
    origins = {change.old: path for path, change in repo.diffs.of(pick.id).items()}
    for path in (path for path in paths[:MAX_BLAMED_FILES] if path in conflicts):
        stages = conflicts[path]
        source = origins.get(stages.base, path) if stages.base else path
        spans = [hunk.old for hunk in conflicting_hunks(repo, stages)]
        if stages.base and stages.base == repo.objects.entry(pick.parents[0], source) and spans:
            commits = repo.history.commits_changing_lines(source, traceable_ranges(repo, stages.base, spans), *earlier)
        else:
            commits = repo.history.commits_changing(source, *earlier)
        for commit in map(repo.objects.commit, reversed(commits[:_MAX_STEPS_BACK])):
            if commit.id not in picked and not _evidence(repo, commit, tip):
                yield MissingCommit(path, commit.id, commit.subject)
