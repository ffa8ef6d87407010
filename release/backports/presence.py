"""Whether a branch has a change. Only a replay counts: titles repeat, and a misplaced copy has the same patch id."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ...core.git import Commit, Repository
from ...core.github.pull_requests import PICKED_FROM
from ...core.text import short
from ...rebase.conflicts.blame import MAX_FILES, contested_hunks, traceable

_MAX_STEPS_BACK = 200
_MAX_PATHS = 500


class Missing(NamedTuple):
    """An earlier commit that changed a conflict's lines, and that the target lacks."""

    path: str
    commit: str
    subject: str


def present(repo: Repository, picks: Sequence[Commit], tip: str) -> dict[str, str]:
    """By the id of each pick that the branch has, the evidence."""
    # A merge driver such as `ours` would make any change look present.
    repo.merges.take_attributes(repo.objects.empty_tree, {})
    found: dict[str, str] = {}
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
    """Runs in which each is the parent of the next."""
    chains: list[list[Commit]] = []
    for pick in picks:
        if chains and pick.parents == (chains[-1][-1].id,):
            chains[-1].append(pick)
        else:
            chains.append([pick])
    return chains


def as_written(repo: Repository, pick: Commit) -> Commit:
    """A commit that git knows, of a pick whose tree or parents may differ from its origin's."""
    return repo.objects.commit(repo.objects.write_commit(pick))


def _evidence(repo: Repository, change: Commit, tip: str) -> str | None:
    objects = repo.objects
    if change.tree == objects.parent_tree(change):
        return None
    is_ancestor, change = repo.history.is_ancestor(change.id, tip), as_written(repo, change)
    # The branch may have built on it since. The newest state in which it replays cleanly decides.
    for state in map(objects.commit, _states(repo, change, tip)):
        merge = repo.merges.pick(change, state.tree)
        if not merge.conflicts and merge.tree == state.tree:
            since = f" on {short(state.id)} changes nothing, and the branch has edited those lines since"
            return "replaying it" + (" changes nothing" if state.id == tip else since)
        # Only of an ancestor is it known that a part which is gone was once there.
        lacks_a_part = not is_ancestor and repo.merges.settle(merge, "ours") != state.tree
        if not merge.conflicts or lacks_a_part or repo.history.is_ancestor(state.id, (*change.parents, tip)[0]):
            break
    return None


def _states(repo: Repository, change: Commit, tip: str) -> Iterator[str]:
    yield tip
    yield from repo.history.line_changing(islice(repo.diffs.of(change.id), _MAX_PATHS), tip, _MAX_STEPS_BACK)


def claimed_copies(repo: Repository, origin: str, tip: str) -> list[str]:
    """The branch's commits that say they were picked from `origin`."""
    entries = repo.history.log(tip, f"^{origin}", "--fixed-strings", f"--grep={origin}")
    return [entry.id for entry in entries if origin in PICKED_FROM.findall(entry.message)]


def missing_commits(
    repo: Repository, pick: Commit, tip: str, paths: Sequence[str], picked: Sequence[str]
) -> Iterator[Missing]:
    """For each conflicted path, oldest first. `picked` are the commits of the same backport."""
    tree, earlier = repo.objects.commit(tip).tree, (*pick.parents, f"^{tip}")
    lacks_any = pick.parents and not repo.history.is_ancestor(pick.parents[0], tip)
    conflicts = repo.merges.pick(pick, tree).conflicts if lacks_any else {}
    origins = {change.old: path for path, change in repo.diffs.of(pick.id).items()}
    for path in (path for path in paths[:MAX_FILES] if path in conflicts):
        stages = conflicts[path]
        source = origins.get(stages.base, path) if stages.base else path
        spans = [hunk.old for hunk in contested_hunks(repo, stages)]
        if stages.base and stages.base == repo.objects.entry(pick.parents[0], source) and spans:
            commits = repo.history.changing_lines(source, traceable(repo, stages.base, spans), *earlier)
        else:
            commits = repo.history.changing(source, *earlier)
        for commit in map(repo.objects.commit, reversed(commits[:_MAX_STEPS_BACK])):
            if commit.id not in picked and not _evidence(repo, commit, tip):
                yield Missing(path, commit.id, commit.subject)
