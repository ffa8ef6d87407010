"""Checking a backport's changes to vendored files, where the target keeps its own, higher version of their module."""

from collections.abc import Iterator
from functools import cache
from posixpath import dirname, join
from typing import NamedTuple

from ...core.git import Change, Entry, Repository
from ...core.go.derived import VENDOR_LIST, module_folder, vendoring_folder
from ...core.go.vendor_list import VendorList
from ...rebase import RebaseResult
from ...rebase.engine import was_skipped


class VendoredFixes(NamedTuple):
    """What the new branch does not have of those changes."""

    # The original commits of which git shows that a change is missing.
    missing: list[str]
    # Their files, and those in which that version differs too much for git to tell.
    paths: list[str]


class _NetChange(NamedTuple):
    """What the picks together do to one file, and the last of them: its copy and its original."""

    change: Change
    pick: str
    origin: str


def check_vendored_fixes(repo: Repository, result: RebaseResult) -> VendoredFixes:
    """Merge each such change into the new branch's file, to see whether it has that already."""
    found = VendoredFixes([], [])
    if result.status != "finished" or result.tip is None or (result.proof and result.proof.accepted):
        return found
    for path, (change, _, origin) in _of_other_versions(repo, result, result.tip):
        has_it = _has_change(repo, change, repo.objects.file(result.tip, path))
        if not has_it:
            found.paths.append(path)
        if has_it is False and origin not in found.missing:
            found.missing.append(origin)
    return found


def _of_other_versions(repo: Repository, result: RebaseResult, tip: str) -> Iterator[tuple[str, _NetChange]]:
    """Yield the changed files of the modules that the new branch vendors at another version than the picks."""

    @cache
    def listed(commit: str, folder: str) -> VendorList:
        return VendorList(repo.objects.read_file(commit, join(folder, VENDOR_LIST)))

    for path, net in _net_changes(repo, result, tip).items():
        folder = module_folder(path)
        inside = path.removeprefix(join(folder, "vendor/"))
        picked, kept = ([one.source for one in listed(at, folder).modules_of(inside)[:1]] for at in (net.pick, tip))
        if kept and kept != picked:
            yield path, net


def _has_change(repo: Repository, change: Change, now: Entry | None) -> bool | None:
    """Return whether another version of a file has a change, or None if git can't tell."""
    if change.new in (now, change.old):
        return True
    if now and now == change.old:
        return False
    files = [file for file in (change.old, now, change.new) if file and file.is_file]
    if len(files) < 3:
        # The other version may have the code under another name.
        return None
    old, text, new = (repo.objects.read(file.id) for file in files)
    merged = repo.merges.merge_cleanly(old, text, new)
    return None if merged is None else merged == text


def _net_changes(repo: Repository, result: RebaseResult, tip: str) -> dict[str, _NetChange]:
    """Return the change to each vendored file that no person has seen to."""
    changes: dict[str, _NetChange] = {}
    for planned, patch, origin in zip(result.plan.patches, result.patches, result.plan.origins, strict=True):
        for path, change in repo.diffs.of(patch.commit).items() if planned.action != "drop" else ():
            if was_skipped(patch) or path in patch.by_hand:
                changes.pop(path, None)
            elif vendoring_folder(path) is not None and not path.endswith(VENDOR_LIST):
                if repo.objects.files_in(patch.commit, dirname(path)):
                    old = changes[path].change.old if path in changes else change.old
                    changes[path] = _NetChange(Change(old, change.new), patch.commit, origin)
                # The pick stops importing the package. An earlier fix is still needed if the branch keeps it.
                elif not repo.objects.files_in(tip, dirname(path)):
                    changes.pop(path, None)
    return changes
