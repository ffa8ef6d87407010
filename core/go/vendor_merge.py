"""Telling whether git's clean merge of two `vendor` folders is one that Go would not have written."""

from collections.abc import Sequence
from posixpath import basename, dirname, join, normpath, relpath

from ..git import Repository
from . import mod as gomod
from .derived import VENDOR_LIST
from .layout import is_workspace_vendor
from .vendor_list import VendorList
from .vendor_unused import files_naming


def is_inconsistent(repo: Repository, folder: str, merged: str, sides: Sequence[str]) -> bool:
    """Return whether a folder's `vendor` in the tree `merged` fits neither of the sides that were merged.

    That is so if one side added a package to a module of which the other changed the version, or if one side stopped
    vendoring a package that the other began to import.
    """
    result, *lists = (VendorList(repo.objects.read_file(tree, join(folder, VENDOR_LIST))) for tree in (merged, *sides))
    if not result.sources.items() <= {item for listed in lists for item in listed.sources.items()}:
        return True
    missing = {package for listed in lists for package in listed.packages} - result.packages
    for path, package in files_naming(repo, merged, folder, missing):
        # If a side does without the package and has this very file, the name is no import.
        without = (side for side, listed in zip(sides, lists, strict=True) if package not in listed.packages)
        if all(repo.objects.file(side, path) != repo.objects.file(merged, path) for side in without):
            return True
    return False


def lags_behind_module(repo: Repository, folder: str, merged: str, sides: Sequence[str]) -> bool:
    """Return whether `merged` requires a module otherwise than its `vendor` has it, and no side that vendors does.

    One side may have changed the go.mod, where only the other vendors.
    """

    def unlisted(tree: str) -> set[tuple[str, str, gomod.Module]]:
        content = repo.objects.read_file(tree, join(folder, VENDOR_LIST))
        try:
            module = gomod.parse(repo.objects.read_file(tree, join(folder, "go.mod")) if content else b"")
        except gomod.GoModError:
            return set()
        listed = VendorList(content).versions
        return {(path, version, module.effective(path)) for path, version in module.requires.items()} - listed

    # A workspace chooses versions for all its modules together.
    if is_workspace_vendor(repo, merged, folder) or not (wrong := unlisted(merged)):
        return False
    return bool(wrong.difference(*map(unlisted, sides)))


def has_stale_copy(repo: Repository, folder: str, merged: str, sides: Sequence[str]) -> bool:
    """Return whether `merged` vendors a file of a local module otherwise than that has it, and no side does.

    One side may have changed a package that only the other vendors. Such a module has no version to show that.
    """
    content = repo.objects.read_file(merged, join(folder, VENDOR_LIST))
    if b"=> ." not in content:
        return False

    def differs(tree: str, copy: str, own: str) -> bool:
        vendored, original = (repo.objects.file(tree, path) for path in (copy, own))
        # A folder that is vendored is there whole, but for tests and what its package does not embed.
        is_due = not own.endswith("_test.go") and repo.objects.files_in(tree, dirname(copy))
        return bool(vendored or is_due) and (vendored and vendored.id) != (original and original.id)

    roots = [
        (join(folder, "vendor", module.path), normpath(join(folder, module.source.path)))
        for module in VendorList(content).modules
        if module.source.version is None
    ]
    folders = {
        tuple(normpath(join(other, relpath(changed, root))) for other in both)
        for changed in {*map(dirname, repo.diffs.between(sides[0], merged))}
        for both in roots
        for root in both
        if f"{changed}/".startswith(f"{root}/")
    }
    for places in folders:
        for name in {basename(path) for place in places for path in repo.objects.files_in(merged, place)}:
            pair = [join(place, name) for place in places]
            if differs(merged, *pair) and not any(differs(side, *pair) for side in sides):
                return True
    return False
