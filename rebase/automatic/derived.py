"""Telling files that a tool makes from those that people write."""

import re
from posixpath import basename, dirname, join

from ...core.git import Changes, Repository

MODULE_FILES = ("go.mod", "go.work")
SUM_FILES = ("go.sum", "go.work.sum")
VENDOR_LIST = "vendor/modules.txt"

# Go's convention, which generators of other languages follow behind their own comment sign.
_MARKER = re.compile(rb"^[ \t]*(?://|#|/\*|<!--) *Code generated .*DO NOT EDIT\b", re.MULTILINE)
_END_OF_HEADER = re.compile(rb"^package \w", re.MULTILINE)
_HEADER_SIZE = 4096
_TEMPLATE_ENDINGS = (".tmpl", ".tpl", ".gotmpl", ".template", ".j2", ".txt", ".md", ".sh", ".py")


def is_derived(path: str) -> bool:
    """By its name alone: a checksum file, or anything vendored."""
    return vendoring_folder(path) is not None or basename(path) in SUM_FILES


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


def edits_vendor_by_hand(changes: Changes, folder: str) -> bool:
    """Vendoring changes a module's version or its list of packages too."""
    return not any(join(folder, name) in changes for name in (VENDOR_LIST, *MODULE_FILES))


def says_generated(path: str, content: bytes) -> bool:
    """A generator's template or script holds the same words, but is written by hand."""
    if path.endswith(_TEMPLATE_ENDINGS):
        return False
    return _MARKER.search(_END_OF_HEADER.split(content[:_HEADER_SIZE], maxsplit=1)[0]) is not None
