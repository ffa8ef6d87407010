"""Checking a backport's changes to vendored files, where the target keeps its own, higher version of their module."""

from typing import NamedTuple

from ...core.git import Change, Repository
from ...core.go.derived import VENDOR_LIST, vendoring_folder
from ...rebase import RebaseResult
from ...rebase.engine import was_skipped


class VendoredFixes(NamedTuple):
    """What the new branch does not have of those changes."""

    # The original commits of which git shows that a change is missing.
    missing: list[str]
    # The files in which that version differs too much for git to tell.
    unclear: list[str]


def check_vendored_fixes(repo: Repository, result: RebaseResult) -> VendoredFixes:
    """Merge each such change into the new branch's file. One of a package that the branch does not vendor is moot."""
    found = VendoredFixes([], [])
    if result.status != "finished" or result.tip is None or (result.proof and result.proof.accepted):
        return found
    for path, (origin, change) in _net_changes(repo, result).items():
        files = (change.old, repo.objects.file(result.tip, path), change.new)
        if files[1] == change.new or not all(file and file.is_file for file in files):
            continue
        old, now, new = (repo.objects.read(file.id) for file in files if file)
        merged = repo.merges.merge_cleanly(old, now, new)
        if merged is None:
            found.unclear.append(path)
        elif merged != now and origin not in found.missing:
            found.missing.append(origin)
    return found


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
