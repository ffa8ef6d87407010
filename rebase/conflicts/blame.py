"""Naming the upstream commits that caused a conflict.

In a merge here, "ours" is the new branch, which has upstream's changes, and "theirs" is the patch.
"""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from ...core.git import Entry, Hunk, Merge, Repository, Stages, ranges_touch
from ..model import Plan
from .disputes import Dispute, telling_lines

# A conflict in vendored code can span hundreds of files, and each costs a walk of history.
MAX_BLAMED_FILES = 50
_MAX_DIFF_LINES = 24
# The rank of a commit that changes no disputed line.
_UNRELATED = (True, True)


class Culprit(Struct, frozen=True):
    """An upstream commit that changed the part of a file in which a patch conflicts."""

    path: str
    commit: str
    subject: str
    # Its hunks at the disputed lines, with a - or a + before each line. Only a file's first culprit has them.
    diff: tuple[str, ...] = ()


def find_culprits(
    repo: Repository, plan: Plan, tip: str, merge: Merge, disputes: Mapping[str, Dispute]
) -> Iterator[Culprit]:
    """Yield the upstream commits behind the `disputes` of a patch that was merged into the commit `tip`.

    They are grouped by file. Those that changed the very lines that the patch does come first, then those that changed
    other disputed lines, and equals are newest first.
    """
    upstream = set(repo.history.commits(*plan.upstream_range))
    for path, dispute in disputes.items() if upstream else ():
        commits = [own for own in _commits_behind(repo, plan, tip, path, merge.conflicts[path]) if own in upstream]
        repo.diffs.load(commits)
        ranks = {commit: _rank(repo, commit, path, dispute) for commit in commits}
        if all(rank == _UNRELATED for rank in ranks.values()):
            # Git can't follow lines back into a deletion.
            others = repo.history.commits_changing(path, *plan.upstream_range)
            repo.diffs.load(others)
            ranks |= {own: rank for own in others if (rank := _rank(repo, own, path, dispute)) != _UNRELATED}
        for position, commit in enumerate(sorted(ranks, key=lambda commit: ranks[commit])):
            diff = () if position else _diff(repo, commit, path, dispute)
            yield Culprit(path, commit, repo.objects.commit(commit).subject, diff)


def _rank(repo: Repository, commit: str, path: str, dispute: Dispute) -> tuple[bool, bool]:
    """Return a key that sorts a commit which changed a file by how close it comes to the dispute."""
    sides = repo.diffs.of(commit).get(path, (None, None))
    old, new = (telling_lines(repo.objects.read(side.id) if side and side.is_file else b"") for side in sides)
    return dispute.patched.isdisjoint(old - new), not (dispute.removed & (old - new) or dispute.added & (new - old))


def _diff(repo: Repository, commit: str, path: str, dispute: Dispute) -> tuple[str, ...]:
    """Return the hunks of a commit that hold disputed lines. Of a long one, only those lines are given."""
    old, new = repo.diffs.of(commit).get(path, (None, None))
    if not (old and new and old.is_file and new.is_file):
        return ()
    lines: list[bytes] = []
    for hunk in repo.diffs.blob_hunks(old.id, new.id):
        signed = [(b"-" + line, telling_lines(line) & dispute.removed) for line in hunk.removed]
        signed += [(b"+" + line, telling_lines(line) & dispute.added) for line in hunk.added]
        if any(is_disputed for _, is_disputed in signed):
            lines += (line for line, is_disputed in signed if is_disputed or len(signed) <= _MAX_DIFF_LINES // 2)
    shown = tuple(line.decode(errors="replace").rstrip("\r") for line in lines[:_MAX_DIFF_LINES])
    return shown if len(shown) == len(lines) else (*shown, "…")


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
