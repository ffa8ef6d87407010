"""Checking whether a patch's change to a file is still there after a regeneration step has rewritten the file."""

from itertools import pairwise

from ...core.git import Entry, Repository
from ..model import Patch

_Pair = tuple[bytes, bytes]
# Stands before the first line and after the last. No line is equal to it.
_EDGE = b"\n"


def has_change(repo: Repository, patch: Patch, path: str, tree: str) -> bool:
    """Return whether a file of `tree` has the lines that a patch adds to it, and none that the patch removes.

    A line counts only beside one of its neighbours, because generated files repeat the same lines in many places.
    """
    change = repo.diffs.of(patch.commit).get(path)
    if change is None:
        return False
    old, new, now = (_lines(repo, file) for file in (change.old, change.new, repo.objects.entry(tree, path)))
    if set(old) == set(new):
        # The patch only repeats or reorders lines, or changes the mode, so nothing but its very file will do.
        return repo.objects.entry(tree, path) == change.new
    pairs = set(pairwise(now))
    return (
        set(now).isdisjoint(set(old) - set(new))
        and all(before in pairs or after in pairs for before, after in _places_only_in(new, old))
        and not any(before in pairs and after in pairs for before, after in _places_only_in(old, new))
    )


def _places_only_in(lines: list[bytes], other: list[bytes]) -> list[tuple[_Pair, _Pair]]:
    """Return each line that has neither of its neighbours in the other file, paired with the one before and after."""
    known = set(pairwise(other))
    return [(before, after) for before, after in pairwise(pairwise(lines)) if known.isdisjoint((before, after))]


def _lines(repo: Repository, file: Entry | None) -> list[bytes]:
    return [_EDGE, *repo.objects.read(file.id).split(b"\n"), _EDGE] if file and file.is_file else [_EDGE]
