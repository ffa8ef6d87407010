"""Telling the files that tools write (vendored, generated, checksums) from those that people write."""

import re
from posixpath import basename, dirname, join

from ..git import Changes, Repository

MODULE_FILES = ("go.mod", "go.work")
SUM_FILES = ("go.sum", "go.work.sum")
VENDOR_LIST = "vendor/modules.txt"

# Go's convention, which generators of other languages follow behind their own comment sign.
_MARKER = re.compile(rb"^[ \t]*(?://|#|/\*|<!--) *Code generated .*DO NOT EDIT\b", re.MULTILINE)
_END_OF_HEADER = re.compile(rb"^package \w", re.MULTILINE)
_HEADER_SIZE = 4096
_TEMPLATE_ENDINGS = (".tmpl", ".tpl", ".gotmpl", ".template", ".j2", ".txt", ".md", ".sh", ".py")


def is_derived(path: str) -> bool:
    """Return whether a path alone shows that a tool writes the file: a checksum or lock file, or anything vendored."""
    return vendoring_folder(path) is not None or basename(path) in (*SUM_FILES, "kfork-copies.lock")


def vendoring_folder(path: str) -> str | None:
    """Return the folder whose `vendor` holds the path, which is empty for the root, or None if it is not vendored."""
    before, found, _ = f"/{path}".partition("/vendor/")
    return before[1:] if found else None


def module_folder(path: str) -> str:
    """Return the folder of the module or Go workspace that a go.mod, a go.sum or a vendored file belongs to."""
    folder = vendoring_folder(path)
    return dirname(path) if folder is None else folder


def is_go_vendor(repo: Repository, tree: str, folder: str) -> bool:
    """Return whether this folder's `vendor` is Go's, so that `go` can regenerate it."""

    def exists(name: str) -> bool:
        return repo.objects.entry(tree, join(folder, name)) is not None

    return exists(VENDOR_LIST) and any(map(exists, MODULE_FILES))


def is_hand_edit(repo: Repository, changes: Changes, path: str) -> bool:
    """Return whether the changes edit a vendored file by hand, that is, without changing its module's version."""
    folder = vendoring_folder(path) or ""
    vendor_list = join(folder, VENDOR_LIST)
    if not any(join(folder, name) in changes for name in (VENDOR_LIST, *MODULE_FILES)):
        return True
    # Vendoring adds and removes files whenever imports change, so only an edit to an existing file can tell.
    if path == vendor_list or path not in changes or not all(changes[path]):
        return False
    if vendor_list not in changes:
        return True
    inside = path.removeprefix(join(folder, "vendor/"))
    old, new = (_module_line(repo.objects.read(side.id) if side else b"", inside) for side in changes[vendor_list])
    # A module that is replaced by a local folder changes without a new version.
    return old == new and old is not None and "=> ." not in old


def _module_line(vendor_list: bytes, path: str) -> str | None:
    """Return the line of vendor/modules.txt that gives the version of the module that holds a vendored path."""
    lines = re.findall(r"^# ((\S+) .*)", vendor_list.decode(errors="replace"), re.MULTILINE)
    candidates = [(module, line) for line, module in lines if path.startswith(f"{module}/")]
    # Modules nest, and the innermost one has the longest path.
    return max(candidates)[1] if candidates else None


def has_generated_marker(path: str, content: bytes) -> bool:
    """Return whether a file's header has the `Code generated ... DO NOT EDIT` marker.

    Templates and scripts never count, because a generator's own source holds the same words.
    """
    if path.endswith(_TEMPLATE_ENDINGS):
        return False
    header = _END_OF_HEADER.split(content[:_HEADER_SIZE], maxsplit=1)[0]
    return _MARKER.search(header) is not None
