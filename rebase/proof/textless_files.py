"""The files without text that one side deletes and the other renames: empty files, binary files and symbolic links.

Git's merge keeps such a file if it is empty, or if it changed as it moved. No line shows that it is the same file, so
two trees can't tell a rename from an unrelated new file. A single commit can.
"""

import re
from collections.abc import Iterator
from functools import cache, partial
from posixpath import basename, dirname, join

from ...core.git import Changes, Entry, Repository
from .causes.people import left_out_by_choice
from .claim import Claim, is_upstreams_own
from .file_history import Route, follow
from .ledger import Ledger
from .lines import EXISTS
from .revived import Revived

_VERSION = re.compile(r"[-_]?v?\d+(?:\.\d+)+(?:-(?:alpha|beta|rc)(?:\.?\d+)*)?")
_SERIAL_NUMBER = re.compile(r"[-_]*\d+[-_]*")


def surviving_textless_files(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    """Yield each such file of the result, with the patch that deletes or renames it."""
    repo, plan, left_out = ledger.repo, claim.plan, left_out_by_choice(claim)
    onto, file = plan.onto.commit, repo.objects.file

    def survives(path: str, deleting: str) -> bool:
        account = ledger.accounts.get(path)
        # If git has seen the rename, there was a conflict.
        is_shown = account is not None and (account.is_open or account.is_whole_file_conflict)
        return _is_textless(repo, file(claim.result, path)) and not (file(deleting, path) or is_shown)

    @cache
    def new_names(deleting: str) -> set[str]:
        changes = (repo.diffs.between(side, claim.result).items() for side in (deleting, onto))
        return {_without_numbers(path) for some in changes for path, (old, _) in some if not old}

    patches = [one.commit for one in claim.live_patches if not (one.commit in left_out or is_upstreams_own(one))]
    repo.diffs.load(patches)
    for patch in patches:
        deleting = plan.branch.commit if plan.fork else patch
        for path in deleted_textless_files(repo, repo.diffs.of(patch), onto):
            if file(deleting, path) or (plan.fork and _is_forks_own(repo, claim, path)):
                continue
            # Following a file takes a search of the history, and only an empty one can have a wholly new name.
            old = repo.diffs.of(patch)[path].old
            if old and old.id != repo.objects.empty_blob and _without_numbers(path) not in new_names(deleting):
                continue
            upstreams = textless_file_on(repo, path, f"{patch}^", onto)
            if upstreams and survives(upstreams, deleting):
                yield Revived(patch, path, upstreams, [EXISTS], is_upstreams=False)
            elif plan.fork and not upstreams and file(claim.start, path):
                forks = textless_file_on(repo, path, f"{patch}^", deleting)
                if forks and survives(forks, onto):
                    yield Revived(patch, path, forks, [EXISTS], is_upstreams=True)


def _is_forks_own(repo: Repository, claim: Claim, path: str) -> bool:
    """Return whether a file came from the fork: the old base has no version of it, and no backport brought it."""
    backports = (patch.commit for patch in claim.live_patches if patch.reason == "upstream")
    return not (_versions(repo, claim.start, path) or any(path in repo.diffs.of(commit) for commit in backports))


def deleted_textless_files(repo: Repository, changes: Changes, target: str) -> list[str]:
    """Return the files without text that some changes delete outside `vendor`, and whose paths `target` lacks too."""
    gone = (path for path in _deleted(changes) if not repo.objects.file(target, path))
    # To replace a file with its next version is not to delete it.
    added = {_VERSION.sub("", path) for path, (old, _) in changes.items() if not old and _VERSION.search(path)}
    gone = (path for path in gone if _VERSION.sub("", path) not in added)
    return [path for path in gone if _is_textless(repo, changes[path].old)]


def textless_file_on(repo: Repository, path: str, source: str, target: str) -> str | None:
    """Return the path on the commit `target` of such a file of the commit `source`, or None if it is gone there."""
    path = follow(repo, [path], Route(source, target), partial(_new_path, repo))[path]
    if _is_textless(repo, repo.objects.file(target, path)):
        return path
    return next(_other_versions(repo, path, source, target), None)


def _other_versions(repo: Repository, path: str, source: str, target: str) -> Iterator[str]:
    """Yield the other versions of a file that `target` has beside its path, if `source` keeps just one at a time."""
    if _VERSION.search(basename(path)) and _versions(repo, source, path).keys() == {path}:
        yield from (name for name, entry in _versions(repo, target, path).items() if _is_textless(repo, entry))


def _versions(repo: Repository, tree: str, path: str) -> dict[str, Entry]:
    """Return the files of a tree whose paths differ from one at most in a version."""
    entries, wanted = repo.objects.entries_in(tree, dirname(path)), _VERSION.sub("", path)
    return {name: entry for name, entry in entries.items() if _VERSION.sub("", name) == wanted}


def _without_numbers(path: str) -> str:
    return _SERIAL_NUMBER.sub("", _VERSION.sub("", basename(path)))


def _new_path(repo: Repository, commit: str, path: str, is_backwards: bool) -> str | None:
    """Return the one file that a commit adds in place of the one like it that it deletes, or the reverse."""
    changes = repo.diffs.of(commit)
    inverse = {name: change.inverse() for name, change in changes.items()}
    sides = (inverse, changes) if is_backwards else (changes, inverse)
    entry = sides[0][path].old if path in changes else None
    if entry is None:
        return None
    is_empty = entry.id == repo.objects.empty_blob

    def is_alike(name: str, other: Entry | None) -> bool:
        if is_empty:
            return other is not None and other.id == entry.id
        is_renumbered = dirname(name) == dirname(path) and _without_numbers(name) == _without_numbers(path)
        return (is_renumbered or basename(name) == basename(path)) and _is_textless(repo, other)

    gone, added = ([name for name in _deleted(side) if is_alike(name, side[name].old)] for side in sides)
    if gone != [path] or len(added) != 1:
        return None
    old, new = (added[0], path) if is_backwards else (path, added[0])
    if dirname(old) == dirname(new):
        return added[0]
    if is_empty:
        # A placeholder goes when its folder is filled, and another folder may get one of its own at the same time.
        is_filled = any(dirname(name) == dirname(old) and not change.old for name, change in changes.items())
        return added[0] if basename(old) == basename(new) and not is_filled else None
    beside = (name for name in _deleted(changes) if name != old and dirname(name) == dirname(old))
    has_company = any(join(dirname(new), basename(name)) in changes for name in beside)
    return added[0] if has_company or changes[old].old == changes[new].new or not entry.is_file else None


def _deleted(changes: Changes) -> Iterator[str]:
    return (path for path, (old, new) in changes.items() if old and not new and "vendor" not in path.split("/"))


def _is_textless(repo: Repository, entry: Entry | None) -> bool:
    if entry is None:
        return False
    return not entry.is_file or entry.id == repo.objects.empty_blob or b"\0" in repo.objects.read(entry.id)
