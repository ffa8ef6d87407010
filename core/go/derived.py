"""Telling files that a tool makes from those that people write."""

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
    """By its name alone: a checksum or lock file, or anything vendored."""
    return vendoring_folder(path) is not None or basename(path) in (*SUM_FILES, "kfork-copies.lock")


def vendoring_folder(path: str) -> str | None:
    """The folder in whose `vendor` a path lies."""
    before, found, _ = f"/{path}".partition("/vendor/")
    return before[1:] if found else None


def module_folder(path: str) -> str:
    """The module or workspace that a go.mod, a go.sum or a vendored file belongs to."""
    folder = vendoring_folder(path)
    return dirname(path) if folder is None else folder


def is_go_vendor(repo: Repository, tree: str, folder: str) -> bool:
    """Whether `go` can make this folder's `vendor` again."""
    has = repo.objects.entry
    return bool(has(tree, join(folder, VENDOR_LIST))) and any(has(tree, join(folder, name)) for name in MODULE_FILES)


def is_hand_edit(repo: Repository, changes: Changes, path: str) -> bool:
    """Of a vendored file. Vendoring rewrites one only along with its module's version."""
    folder = vendoring_folder(path) or ""
    listed = join(folder, VENDOR_LIST)
    if not any(join(folder, name) in changes for name in (VENDOR_LIST, *MODULE_FILES)):
        return True
    if path == listed or path not in changes or not all(changes[path]):
        return False
    if listed not in changes:
        return True
    inside = path.removeprefix(join(folder, "vendor/"))
    old, new = (_module_line(repo.objects.read(side.id) if side else b"", inside) for side in changes[listed])
    # A module from a folder changes without a new version.
    return old == new and old is not None and "=> ." not in old


def _module_line(vendor_list: bytes, path: str) -> str | None:
    lines = re.findall(r"^# ((\S+) .*)", vendor_list.decode(errors="replace"), re.MULTILINE)
    return max(((module, line) for line, module in lines if path.startswith(f"{module}/")), default=("", None))[1]


def says_generated(path: str, content: bytes) -> bool:
    """A generator's template or script holds the same words, but is written by hand."""
    if path.endswith(_TEMPLATE_ENDINGS):
        return False
    return _MARKER.search(_END_OF_HEADER.split(content[:_HEADER_SIZE], maxsplit=1)[0]) is not None
