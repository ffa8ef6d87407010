"""A vendored Go file takes upstream's content until the module is vendored again."""

from collections.abc import Iterator
from functools import lru_cache
from posixpath import join

from ....core.go import derived
from ....core.go.vendor_list import VendorList
from ....core.notes import NoteTemplate
from ..resolver import Decision, Deferred, Pick

NAME: str = "vendor"

DEFERRED = NoteTemplate("vendor-deferred", "deferred to regeneration")


def resolve(pick: Pick) -> Iterator[Decision]:
    """Defer the conflicts in `vendor` that `go mod vendor` can resolve.

    A plan downloads no module, so this can't tell every hand edit. Regeneration finds those that it defers.
    """
    for path, _ in pick.files():
        folder = derived.vendoring_folder(path)
        if folder is None or not derived.is_go_vendor(pick.repo, pick.ours, folder):
            continue
        if _may_be_vendored_again(pick, folder, path):
            # Git pairs up similar files of different modules as renames, and then the stages hold a mix of them.
            yield Deferred(path, pick.repo.objects.file(pick.ours, path), DEFERRED(), "tidying")


def _may_be_vendored_again(pick: Pick, folder: str, path: str) -> bool:
    """Return whether vendoring can explain the patch's change to a file. If not, a person is best asked at once."""
    changes = pick.changes
    vendor_list = join(folder, derived.VENDOR_LIST)
    if not any(join(folder, name) in changes for name in (derived.VENDOR_LIST, *derived.MODULE_FILES)):
        return False
    # Vendoring adds and removes files whenever imports change, so only an edit to an existing file can tell.
    if path == vendor_list or path not in changes or not all(changes[path]):
        return True
    if vendor_list not in changes:
        return False
    lists = (_parsed(pick.repo.objects.read(side.id) if side else b"") for side in changes[vendor_list])
    inside = path.removeprefix(join(folder, "vendor/"))
    old, new = ([module.source for module in listed.modules_of(inside)[:1]] for listed in lists)
    # A module that is replaced by a local folder changes without a new version.
    return old != new or not old or old[0].version is None


@lru_cache(maxsize=2)
def _parsed(vendor_list: bytes) -> VendorList:
    """Parse a patch's two lists once, however many of its files conflict."""
    return VendorList(vendor_list)
