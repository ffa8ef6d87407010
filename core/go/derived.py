"""Telling the files that tools write (vendored, generated, checksums) from those that people write."""

import re
from posixpath import basename, dirname, join

from ..git import Repository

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


def has_generated_marker(path: str, content: bytes) -> bool:
    """Return whether a file's header has the `Code generated ... DO NOT EDIT` marker.

    Templates and scripts never count, because a generator's own source holds the same words.
    """
    if path.endswith(_TEMPLATE_ENDINGS):
        return False
    header = _END_OF_HEADER.split(content[:_HEADER_SIZE], maxsplit=1)[0]
    return _MARKER.search(header) is not None


def is_go_source(path: str) -> bool:
    """Return whether `go build ./...` would look at a file, going by its path."""
    return path.endswith(".go") and not _is_ignored_by_go(path)


def is_go_module(path: str) -> bool:
    """Return whether a path is that of a go.mod, other than one of test data or of vendored code."""
    return basename(path) == "go.mod" and not _is_ignored_by_go(path)


def _is_ignored_by_go(path: str) -> bool:
    return any(name in ("testdata", "vendor") or name.startswith((".", "_")) for name in path.split("/"))
