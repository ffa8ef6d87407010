"""New files that stay behind in a folder which the other side has moved.

Git takes a file along only if it is directly in that folder, and if the two ends of the history show the move.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from posixpath import dirname
from typing import NamedTuple

from ...core.file_kinds import ending
from ...core.git import Repository
from ...core.go.derived import is_derived
from .claim import Claim
from .decided import was_resolved
from .file_history import Route, follow_renames
from .ledger import Ledger


class NewFiles(NamedTuple):
    """Files of the result that one side adds in or below a folder of which the other has lost most."""

    folder: str
    paths: list[str]
    # Whether they are directly in the folder.
    is_direct: bool
    # It leads from the tree `base` to the other side.
    route: Route
    base: str


def in_vacated_folders(ledger: Ledger, claim: Claim) -> Iterator[NewFiles]:
    """Yield the fork's and upstream's new files in such folders, except those that a person has seen."""
    objects, onto = ledger.repo.objects, claim.plan.onto.commit
    for before, after in ledger.expected.merged:
        changes = {path: one for path, one in ledger.repo.diffs.between(before, after).items() if not is_derived(path)}
        added = (path for path, change in changes.items() if not change.old and objects.file(claim.result, path))
        yield from _grouped(ledger, claim, added, before, Route(source_of(ledger, claim, before), onto))
        deleted = (path for path, change in changes.items() if not change.new) if claim.plan.fork else ()
        left = {folder for path in deleted for folder in _folders_of(path)}
        if vacated := [
            one for one in left if objects.entry(claim.result, one) and _has_lost_most(ledger.repo, one, before, after)
        ]:
            paths = (path for path in objects.paths(claim.result, *vacated) if not is_derived(path))
            added = (path for path in paths if objects.file(onto, path) and not objects.file(before, path))
            yield from _grouped(ledger, claim, added, before, Route(claim.start, claim.plan.branch.commit))


def stranded_files(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, str]]:
    """Yield each of those files whose folder has moved, with a file that shows where it has gone."""
    objects = ledger.repo.objects
    for folder, paths, is_direct, route, base in in_vacated_folders(ledger, claim):
        files = objects.files_in(base, folder) if is_direct else ()
        moved = _moved_files(ledger, folder, files or objects.paths(base, folder), base, route)
        # What is left of the folder is still the place for other kinds of file, such as its OWNERS.
        is_gone = not objects.entries_in(route.target, folder)
        for path in paths if moved else ():
            if is_gone or not is_direct or ending(path) in map(ending, moved):
                yield path, moved[0]


def source_of(ledger: Ledger, claim: Claim, tree: str) -> str:
    """Return the commit on which the change that starts from a tree was made."""
    commits = () if claim.plan.fork else (ledger.repo.objects.commit(patch.commit) for patch in claim.patches)
    parents = (parent for commit in commits for parent in commit.parents)
    return next((parent for parent in parents if ledger.repo.objects.tree_id(parent) == tree), claim.start)


def _grouped(ledger: Ledger, claim: Claim, added: Iterable[str], base: str, route: Route) -> Iterator[NewFiles]:
    """Group added files by their nearest folder in the tree `base`, and yield the groups of the vacated ones."""
    repo = ledger.repo
    groups: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for path in added:
        if folder := next((one for one in _folders_of(path) if repo.objects.entries_in(base, one)), None):
            groups[folder, folder == dirname(path)].append(path)
    for (folder, is_direct), paths in groups.items():
        if _has_lost_most(repo, folder, base, route.target):
            unseen = [path for path in paths if not any(was_resolved(patch, path) for patch in claim.patches)]
            yield from [NewFiles(folder, unseen, is_direct, route, base)] if unseen else ()


def _folders_of(path: str) -> list[str]:
    """Return the folders that hold a file, innermost first and without the root."""
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _has_lost_most(repo: Repository, folder: str, base: str, other: str) -> bool:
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
