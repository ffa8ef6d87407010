"""Checking a backport's changes to vendored files, where the target keeps its own, higher version of their module."""

from posixpath import dirname
from typing import NamedTuple

from ...core.git import Change, Entry, Repository
from ...core.go.derived import VENDOR_LIST, vendoring_folder
from ...rebase import RebaseResult
from ...rebase.engine import was_skipped


class VendoredFixes(NamedTuple):
    """What the new branch does not have of those changes."""

    # The original commits of which git shows that a change is missing.
    missing: list[str]
    # Their files, and those in which that version differs too much for git to tell.
    paths: list[str]


def check_vendored_fixes(repo: Repository, result: RebaseResult) -> VendoredFixes:
    """Merge each such change into the new branch's file. One of a package that the branch does not vendor is moot."""
    found = VendoredFixes([], [])
    if result.status != "finished" or result.tip is None or (result.proof and result.proof.accepted):
        return found
    for path, (origin, change) in _net_changes(repo, result).items():
        now = repo.objects.file(result.tip, path)
        if now == change.new or change.old == change.new or not repo.objects.files_in(result.tip, dirname(path)):
            continue
        has_it = _has_change(repo, change, now)
        if not has_it:
            found.paths.append(path)
        if has_it is False and origin not in found.missing:
            found.missing.append(origin)
    return found


def _has_change(repo: Repository, change: Change, now: Entry | None) -> bool | None:
    """Return whether another version of a file has a change, or None if git can't tell."""
    if now and now == change.old:
        return False
    files = [file for file in (change.old, now, change.new) if file and file.is_file]
    if len(files) < 3:
        # The other version may have the code under another name.
        return None
    old, text, new = (repo.objects.read(file.id) for file in files)
    merged = repo.merges.merge_cleanly(old, text, new)
    return None if merged is None else merged == text


def _net_changes(repo: Repository, result: RebaseResult) -> dict[str, tuple[str, Change]]:
    """Return what the picks together do to each vendored file that no person has seen to, with the last of them."""
    changes: dict[str, tuple[str, Change]] = {}
    for planned, patch, origin in zip(result.plan.patches, result.patches, result.plan.origins, strict=True):
        for path, change in repo.diffs.of(patch.commit).items() if planned.action != "drop" else ():
            if was_skipped(patch) or path in patch.by_hand:
                changes.pop(path, None)
            elif vendoring_folder(path) is not None and not path.endswith(VENDOR_LIST):
                changes[path] = origin, Change(changes[path][1].old if path in changes else change.old, change.new)
    return changes
