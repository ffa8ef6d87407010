"""Finding the earlier commits that a branch lacks where a change conflicts."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from ....core.git import Commit, Repository
from ....rebase.internal import MAX_BLAMED_FILES, conflicting_hunks, traceable_ranges
from ..selection import select
from .series import judge_picks

_MAX_COMMITS = 200


class MissingCommit(NamedTuple):
    """An earlier commit that changed a conflict's lines, and that the target lacks."""

    path: str
    commit: str
    subject: str


def missing_commits(
    repo: Repository, pick: Commit, tip: str, paths: Sequence[str], picked: Sequence[str]
) -> Iterator[MissingCommit]:
    """Yield, for each conflicted path, the earlier commits to its lines that the branch lacks, oldest first.

    `picked` are the commits of the same backport, which do not count as missing.
    """
    if not pick.parents or repo.history.is_ancestor(pick.parents[0], tip):
        return

    @cache
    def is_present(commit: str) -> bool:
        verdicts = judge_picks(repo, select(repo, None, [commit]), tip)
        return all(verdict.is_present for verdict in verdicts.values())

    # A pick that was fitted to the branch rests on a commit like this, which nobody could pick.
    scaffold = repo.objects.commit(repo.objects.scaffold(repo.objects.empty_tree))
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
        for commit in map(repo.objects.commit, reversed(commits[:_MAX_COMMITS])):
            if commit.id not in picked and commit.message != scaffold.message and not is_present(commit.id):
                yield MissingCommit(path, commit.id, commit.subject)
