"""Telling from a diff's headers whether its paths start with a prefix, such as `a/` and `b/`.

Git takes the first folder off each path, even if it is a real one.
"""

import os
import re
from collections.abc import Sequence

from .. import messages
from .model import NotAPatchError

_GIT_NAMES = re.compile(rb"^diff --git (.*)", re.MULTILINE)
_MOVED = re.compile(rb"^(?:copy|rename) from (.*)\n(?:copy|rename) to (.*)", re.MULTILINE)
_FIRST_FOLDER = re.compile(rb'^(?:---|\+\+\+) "?([^/\t\n]+)/', re.MULTILINE)
_USUAL_PREFIXES = {b"a", b"b"}


def strip_level(headers: Sequence[bytes]) -> int | None:
    """Return 0 if git made the diff with `--no-prefix`, or else None. `headers` has the header of each file.

    Raise NotAPatchError if only a part of it was made so.
    """
    if not any(map(_lacks_prefix, headers)):
        return None
    if any(map(_has_prefix, headers)):
        raise NotAPatchError(messages.DIFF_MIXES_PREFIXES())
    return 0


def doubtful_folders(headers: Sequence[bytes]) -> tuple[str, ...]:
    """Return the first folders of a plain diff's paths, if nothing shows that they are prefixes."""
    if any(map(_has_prefix, headers)):
        return ()
    return tuple(sorted({os.fsdecode(folder) for header in headers for folder in _FIRST_FOLDER.findall(header)}))


def _lacks_prefix(header: bytes) -> bool:
    """Return whether a header is git's, and its first line has the file's names as they are."""
    names = _GIT_NAMES.search(header)
    if names is None:
        return False
    moved = _MOVED.search(header)
    half = names[1][: len(names[1]) // 2]
    return names[1] == b" ".join(moved.groups() if moved else (half, half))


def _has_prefix(header: bytes) -> bool:
    if _GIT_NAMES.search(header):
        return not _lacks_prefix(header)
    folders = set(_FIRST_FOLDER.findall(header))
    return len(folders) > 1 or not folders.isdisjoint(_USUAL_PREFIXES)
