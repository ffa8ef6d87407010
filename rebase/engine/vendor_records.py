"""Telling which of a person's changes at a stop are only Go's output, which a recorded resolution can do without."""

from posixpath import basename

from ...core.git import Repository
from ...core.go import derived
from ...core.go.vendor_originals import VendorOriginals
from ..model import Patch, deferred_paths
from .vendor_history import vendored_paths


def made_by_go(repo: Repository, patch: Patch, merged: str, resolved: str) -> set[str]:
    """Return the files that a person changed between two trees, and that the patch's tidying will write anyway.

    If a vendored file is not shown to be its module's own, there are none. That may be a hand edit, and it can be told
    from a new version only beside the rest of what the person vendored.
    """
    tidied = {derived.module_folder(path) for path in deferred_paths([patch], "tidying")}
    changed = [path for path in repo.diffs.between(merged, resolved) if derived.module_folder(path) in tidied]
    sums = {path for path in changed if basename(path) in derived.SUM_FILES} - vendored_paths(changed)
    gos = {
        path for path in vendored_paths(changed) if derived.is_go_vendor(repo, resolved, derived.module_folder(path))
    }
    of_modules = [path for path in gos if not f"/{path}".endswith(f"/{derived.VENDOR_LIST}")]
    files = VendorOriginals(repo)
    is_unedited = files.originals(resolved, of_modules) == {path: files.vendored(resolved, path) for path in of_modules}
    return sums | gos if is_unedited else set()
