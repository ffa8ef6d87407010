"""Naming the upstream commits behind a conflict."""

from itertools import islice

from msgspec import Struct

from ...core.git import Entry, Hunk, Merge, Repository, Stages, touch
from ..model import Plan

# A conflict in vendored code can span hundreds of files, and each costs a walk of history.
MAX_FILES = 50


class Culprit(Struct, frozen=True):
    path: str
    commit: str
    subject: str


def find_culprits(repo: Repository, plan: Plan, tip: str, merge: Merge) -> tuple[Culprit, ...]:
    """Per conflicted file, the upstream commits that changed the contested lines, newest first."""
    upstream = set(repo.history.commits(*plan.upstream_range))
    found: list[Culprit] = []
    for path, stages in islice(merge.conflicts.items(), MAX_FILES if upstream else 0):
        if lines := _contested_lines(repo, tip, path, stages):
            commits = repo.history.changing_lines(path, lines, tip, *plan.upstream_range[1:])
        else:
            commits = repo.history.changing(path, *plan.upstream_range)
            # Of a file that is gone, only its removal matters.
            commits = commits[:1] if stages.base and not stages.ours else commits
        found += [Culprit(path, c, repo.objects.commit(c).subject) for c in commits if c in upstream]
    return tuple(found)


def _contested_lines(repo: Repository, tip: str, path: str, stages: Stages) -> list[range]:
    """The lines of our side where both sides changed a text file. Empty for any other kind of conflict."""
    if not stages.ours or repo.objects.entry(tip, path) != stages.ours:
        return []
    return traceable(repo, stages.ours, [hunk.new for hunk in contested_hunks(repo, stages)])


def contested_hunks(repo: Repository, stages: Stages) -> list[Hunk]:
    """Our side's changes to the base that meet the patch's."""
    base, ours, theirs = stages
    if not (base and ours and theirs and base.is_file and ours.is_file and theirs.is_file):
        return []
    patched = repo.diffs.blob_hunks(base.id, theirs.id)
    return [hunk for hunk in repo.diffs.blob_hunks(base.id, ours.id) if any(touch(hunk.old, p.old) for p in patched)]


def traceable(repo: Repository, file: Entry, spans: list[range]) -> list[range]:
    """Deleted lines can be traced only through the lines on either side."""
    content = repo.objects.read(file.id) if spans else b""
    size = len(content.removesuffix(b"\n").split(b"\n"))
    return [lines or range(max(lines.start - 1, 0), min(lines.start + 1, size)) for lines in spans if content]
