"""New files that stay behind in a folder which the other side has moved.

Git takes a file along only if it is directly in that folder, and if the two ends of the history show the move.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from posixpath import dirname

from ...core.file_kinds import ending
from ...core.git import Repository
from ...core.go.derived import is_derived
from .claim import Claim
from .decided import was_resolved
from .file_history import Route, follow_renames
from .ledger import Ledger


def stranded_files(ledger: Ledger, claim: Claim, before: str, after: str, route: Route) -> Iterator[tuple[str, str]]:
    """Yield each such file of the result, with a file that shows where its folder has gone.

    The fork's change leads from the tree `before` to `after`, and `route` from there to the new base.
    """
    objects = ledger.repo.objects
    changes = {
        path: change for path, change in ledger.repo.diffs.between(before, after).items() if not is_derived(path)
    }
    added = (path for path, change in changes.items() if not change.old and objects.file(claim.result, path))
    yield from _in_moved_folders(ledger, claim, added, before, route)
    deleted = (path for path, change in changes.items() if not change.new) if claim.plan.fork else ()
    left = {folder for path in deleted for folder in _folders_of(path)}
    vacated = [
        one for one in left if objects.entry(claim.result, one) and has_lost_most(ledger.repo, one, before, after)
    ]
    if vacated:
        paths = (path for path in objects.paths(claim.result, *vacated) if not is_derived(path))
        added = (path for path in paths if objects.file(route.target, path) and not objects.file(before, path))
        yield from _in_moved_folders(ledger, claim, added, before, Route(claim.start, claim.plan.branch.commit))


def _in_moved_folders(
    ledger: Ledger, claim: Claim, added: Iterable[str], base: str, route: Route
) -> Iterator[tuple[str, str]]:
    """Yield those of the added files whose nearest folder in the tree `base` has moved along a route."""
    repo = ledger.repo
    # By the folder, and by whether the files are directly in it.
    groups: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for path in added:
        if folder := next((one for one in _folders_of(path) if repo.objects.entries_in(base, one)), None):
            groups[folder, folder == dirname(path)].append(path)
    for (folder, is_direct), paths in groups.items():
        if not has_lost_most(repo, folder, base, route.target):
            continue
        files = repo.objects.files_in(base, folder) if is_direct else ()
        moved = _moved_files(ledger, folder, files or repo.objects.paths(base, folder), base, route)
        # What is left of the folder is still the place for other kinds of file, such as its OWNERS.
        is_gone = not repo.objects.entries_in(route.target, folder)
        for path in paths if moved else ():
            belongs = is_gone or not is_direct or ending(path) in map(ending, moved)
            if belongs and not any(was_resolved(patch, path) for patch in claim.patches):
                yield path, moved[0]


def _folders_of(path: str) -> list[str]:
    """Return the folders that hold a file, innermost first and without the root."""
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def has_lost_most(repo: Repository, folder: str, base: str, other: str) -> bool:
    """Return whether a folder has lost most of its entries between two trees, or most of its files."""
    listings = (repo.objects.entries_in, repo.objects.files_in)
    return any(
        2 * len(read(base, folder).keys() - read(other, folder).keys()) > len(read(base, folder)) for read in listings
    )


def _moved_files(ledger: Ledger, folder: str, paths: Collection[str], base: str, route: Route) -> list[str]:
    """Return the new paths of a folder's files that kept their names in another, if fewer have stayed."""
    file, empty = ledger.repo.objects.file, ledger.repo.objects.empty_blob
    # Git pairs empty files at random.
    paths = [path for path in paths if (entry := file(base, path)) and entry.id != empty]
    gone = {path for path in paths if not file(route.target, path)}
    # The two ends also show a move that was made by copying first and deleting later.
    names = {path: name for path, name in follow_renames(ledger.repo, gone, route).items() if file(route.target, name)}
    names = {path: name for path, name in ledger.renames(base, route.target).items() if path in gone} | names
    moved = [name for path, name in names.items() if f"/{name}".endswith(path.removeprefix(folder))]
    return sorted(moved) if len(moved) > len(paths) - len(gone) else []
