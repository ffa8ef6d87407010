"""Checking that git had enough to go by when it chose the files and the lines for a patch's changes."""

from collections.abc import Iterator

from ...core.git import ApplyError, Repository
from . import messages
from .folder import PatchFile
from .mail import BareChange


def check_paths(repo: Repository, patch: PatchFile, tree: str) -> None:
    """Raise ApplyError if what git would take off a patch's paths as a prefix may be a folder of the tree."""
    for folder in patch.doubts.folders:
        if folder != "." and repo.objects.entry(tree, folder) and not repo.objects.file(tree, folder):
            raise ApplyError(str(messages.PREFIX_UNCLEAR(folder=folder)))


def check_lines(repo: Repository, patch: PatchFile, tree: str, new_tree: str) -> list[str]:
    """Raise ApplyError if a hunk went by its line number in a file that is not the one that it was made for.

    Return the files in which a hunk went by its line number, and of which that is not known.
    """
    changes = list(_placed_by_number(repo, patch, tree))
    confirmed = {change.path for change in changes if _matches_index_line(repo, patch, change, (tree, new_tree))}
    unconfirmed = [change for change in changes if change.path not in confirmed]
    if differing := [change.path for change in unconfirmed if change.blobs]:
        raise ApplyError(str(messages.PLACE_UNKNOWN(paths=differing)))
    return [change.path for change in unconfirmed]


def _placed_by_number(repo: Repository, patch: PatchFile, tree: str) -> Iterator[BareChange]:
    """Yield each change with a hunk that removes no lines, or lines that its file does not have just once."""
    for change in patch.doubts.bare_changes:
        text = b"\n" + repo.objects.read_file(tree, change.path).removesuffix(b"\n") + b"\n"
        removals = (added if patch.options.reverse else removed for removed, added in change.hunks)
        if not all(lines and 0 <= text.find(b"\n" + lines) == text.rfind(b"\n" + lines) for lines in removals):
            yield change


def _matches_index_line(repo: Repository, patch: PatchFile, change: BareChange, trees: tuple[str, str]) -> bool:
    """Return whether a file starts or ends as its `index` line says. A renamed file is in only one of the trees."""
    blobs = (change.blobs or ())[:: -1 if patch.options.reverse else 1]
    files = (repo.objects.file(tree, change.path) for tree in trees)
    return any(file and file.id.startswith(blob) for file, blob in zip(files, blobs, strict=False))
