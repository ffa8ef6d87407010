"""Naming the upstream commits that caused a conflict.

In a merge here, "ours" is the new branch, which has upstream's changes, and "theirs" is the patch.
"""

from itertools import islice

from msgspec import Struct

from ...core.git import Entry, Hunk, Merge, Repository, Stages, ranges_touch
from ..model import Plan

# A conflict in vendored code can span hundreds of files, and each costs a walk of history.
MAX_BLAMED_FILES = 50


class Culprit(Struct, frozen=True):
    """An upstream commit that changed the part of a file in which a patch conflicts."""

    path: str
    commit: str
    subject: str


def find_culprits(repo: Repository, plan: Plan, tip: str, merge: Merge) -> tuple[Culprit, ...]:
    """Return the upstream commits behind the conflicts of a patch that was merged into the commit `tip`.

    They are grouped by file, newest first. Only the first MAX_BLAMED_FILES files are looked at.
    """
    upstream = set(repo.history.commits(*plan.upstream_range))
    if not upstream:
        return ()
    return tuple(
        Culprit(path, commit, repo.objects.commit(commit).subject)
        for path, stages in islice(merge.conflicts.items(), MAX_BLAMED_FILES)
        for commit in _commits_behind(repo, plan, tip, path, stages)
        if commit in upstream
    )


def _commits_behind(repo: Repository, plan: Plan, tip: str, path: str, stages: Stages) -> list[str]:
    """Return the commits that changed a file's conflicting lines or, if there are no such lines, the file."""
    if lines := _contested_lines(repo, tip, path, stages):
        # The line numbers are those of `tip`, so the walk starts there and not at the new base.
        _new_base, *excluded = plan.upstream_range
        return repo.history.commits_changing_lines(path, lines, tip, *excluded)
    commits = repo.history.commits_changing(path, *plan.upstream_range)
    is_deleted = stages.base is not None and stages.ours is None
    # For a deleted file only the deletion matters, which is the newest commit.
    return commits[:1] if is_deleted else commits


def _contested_lines(repo: Repository, tip: str, path: str, stages: Stages) -> list[range]:
    """Return the lines of our side where both sides changed a text file, or none for any other kind of conflict."""
    if not stages.ours or repo.objects.entry(tip, path) != stages.ours:
        return []
    return traceable_ranges(repo, stages.ours, [hunk.new for hunk in conflicting_hunks(repo, stages)])


def conflicting_hunks(repo: Repository, stages: Stages) -> list[Hunk]:
    """Return the hunks from the base to our side that overlap or adjoin one of the patch's.

    There are none unless the base and both sides have a regular file.
    """
    base, ours, theirs = stages
    if not (base and ours and theirs and base.is_file and ours.is_file and theirs.is_file):
        return []
    their_hunks = repo.diffs.blob_hunks(base.id, theirs.id)
    our_hunks = repo.diffs.blob_hunks(base.id, ours.id)
    return [hunk for hunk in our_hunks if any(ranges_touch(hunk.old, their_hunk.old) for their_hunk in their_hunks)]


def traceable_ranges(repo: Repository, file: Entry, spans: list[range]) -> list[range]:
    """Return ranges of a file's lines that `git log -L` can follow.

    An empty range, where lines were deleted or are to be inserted, is widened to the line on either side. An empty file
    has nothing to follow.
    """
    content = repo.objects.read(file.id) if spans else b""
    if not content:
        return []
    line_count = len(content.removesuffix(b"\n").split(b"\n"))
    return [span or range(max(span.start - 1, 0), min(span.start + 1, line_count)) for span in spans]
