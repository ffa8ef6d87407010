"""Telling whether git's clean merge of two `vendor` folders is one that Go would not have written."""

from collections.abc import Sequence, Set
from posixpath import join

from ..git import Repository
from .derived import VENDOR_LIST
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
    return any(
        not _does_without(
            repo, path, merged, {side for side, one in zip(sides, lists, strict=True) if name not in one.packages}
        )
        for path, name in files_naming(repo, merged, folder, missing)
    )


def _does_without(repo: Repository, path: str, merged: str, sides: Set[str]) -> bool:
    """Return whether a side that lacks a package has the very file which names it. That is then no import."""
    return any(repo.objects.file(side, path) == repo.objects.file(merged, path) for side in sides)
