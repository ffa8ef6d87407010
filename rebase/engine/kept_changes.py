"""Checking whether a patch's change to a file is still there after a regeneration step has rewritten the file."""

from ...core.git import Entry, Repository
from ..model import Patch


def has_change(repo: Repository, patch: Patch, path: str, tree: str) -> bool:
    """Return whether a file of `tree` has the lines that a patch adds to it, and none that the patch removes."""
    change = repo.diffs.of(patch.commit).get(path)
    if change is None:
        return False
    old = _lines(repo, change.old)
    new = _lines(repo, change.new)
    if old == new:
        # The patch only reorders lines or changes the mode, so nothing but its very file will do.
        return repo.objects.entry(tree, path) == change.new
    now = set(repo.objects.read_file(tree, path).split(b"\n"))
    return new - old <= now and now.isdisjoint(old - new)


def _lines(repo: Repository, file: Entry | None) -> set[bytes]:
    return set(repo.objects.read(file.id).split(b"\n")) if file and file.is_file else set()
