"""New files that stay behind in a folder which the other side has moved.

Git takes a file along only if it is directly in that folder, and if the two ends of the history show the move.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from posixpath import dirname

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
    left = {folder for path, change in changes.items() if not change.new for folder in _folders_of(path)}
    vacated = [one for one in left if objects.entry(claim.result, one) and _is_vacated(ledger.repo, one, before, after)]
    if claim.plan.fork and vacated:
        paths = (path for path in objects.paths(claim.result, *vacated) if not is_derived(path))
        added = (path for path in paths if objects.file(route.target, path) and not objects.file(before, path))
        yield from _in_moved_folders(ledger, claim, added, before, Route(claim.start, claim.plan.branch.commit))


def _in_moved_folders(
    ledger: Ledger, claim: Claim, added: Iterable[str], base: str, route: Route
) -> Iterator[tuple[str, str]]:
    """Yield those of the added files whose nearest folder in the tree `base` has moved along a route."""
    repo = ledger.repo
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in added:
        folder = next((one for one in _folders_of(path) if repo.objects.entry(base, one)), None)
        # A folder that keeps its subfolders is still the place for another of those.
        if folder and (folder == dirname(path) or not repo.objects.entry(route.target, folder)):
            by_folder[folder].append(path)
    for folder, paths in by_folder.items():
        if _is_vacated(repo, folder, base, route.target) and (successor := _successor(ledger, folder, base, route)):
            decided = {path for path in paths for patch in claim.patches if was_resolved(patch, path)}
            yield from ((path, successor) for path in paths if path not in decided)


def _folders_of(path: str) -> list[str]:
    """Return the folders that hold a file, innermost first and without the root."""
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _is_vacated(repo: Repository, folder: str, base: str, other: str) -> bool:
    """Return whether a folder of one tree is gone in another, or has lost all the files that were directly in it."""
    objects = repo.objects
    if not objects.entry(other, folder):
        return True
    return not objects.files_in(other, folder) and bool(objects.files_in(base, folder))


def _successor(ledger: Ledger, folder: str, base: str, route: Route) -> str | None:
    """Return the new path of a file of a vacated folder, if most of its files have one."""
    repo = ledger.repo
    paths = repo.objects.files_in(base, folder) or repo.objects.paths(base, folder)
    moved = [name for name in follow_renames(repo, paths, route).values() if repo.objects.file(route.target, name)]
    return moved[0] if 2 * len(moved) > len(paths) else None
