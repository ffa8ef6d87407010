"""Fitting a patch into a linear series as a merge of the branch did, where it conflicts with a parallel one.

Taking the patch's own side would make its file undo the other patch. That is harmless until the file is dropped.
"""

from collections.abc import Iterator

from ...core.git import Change, Commit, Entry, Merge, Region, Repository, Stages, ranges_touch
from ..proof import LineReader, overlap


def as_merged(repo: Repository, commit: Commit, merge: Merge, branch: str) -> Merge:
    """Resolve each conflict of a pick for which a later merge has lines that add nothing but the commit's change."""
    reader = LineReader(repo)
    edits: dict[str, Entry | None] = {}
    for path, stages in merge.conflicts.items():
        own = reader.delta(path, Change(stages.base, stages.theirs))
        for file in _resolutions(repo, stages, _merged_files(repo, commit, path, branch)):
            made = reader.delta(path, Change(stages.ours, file))
            if all(overlap(count, own.get(line, 0)) == count for line, count in made.items()):
                edits[path] = file
                break
    return repo.merges.resolved(merge, edits)


def _merged_files(repo: Repository, commit: Commit, path: str, branch: str) -> Iterator[Entry]:
    """Yield a commit's file as each merge after it has it, oldest first."""
    for merge in repo.history.commits("--merges", "--ancestry-path", branch, f"^{commit.id}"):
        file = repo.objects.file(merge, path)
        if file is None:
            file = repo.objects.file(merge, repo.diffs.renames(commit.id, merge).get(path, path))
        if file and file.is_file:
            yield file


def _resolutions(repo: Repository, stages: Stages, merged: Iterator[Entry]) -> Iterator[Entry]:
    """Yield a conflicted file with its conflicts as each of the `merged` files has them."""
    objects = repo.objects
    if not (stages.theirs and all(side and side.is_file for side in stages)):
        return
    regions = repo.merges.regions(*(objects.read(side.id) for side in stages if side))
    if regions is None:
        return
    text, places = b"", list[range]()
    for region in regions:
        start = text.count(b"\n")
        text += region.ours if isinstance(region, Region) else region
        places += [range(start, text.count(b"\n"))] if isinstance(region, Region) else []
    ours = objects.write("blob", text)
    for file in merged:
        lines = text.split(b"\n")
        # From the bottom up, so that an edit does not shift the hunks that are still to come.
        for hunk in reversed(repo.diffs.blob_hunks(ours, file.id)):
            if any(ranges_touch(hunk.old, place) for place in places):
                lines[hunk.old.start : hunk.old.stop] = hunk.added
        yield Entry(stages.theirs.mode, objects.write("blob", b"\n".join(lines)))
