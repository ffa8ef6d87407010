"""Finding where an earlier release kept the code of a file that it does not have."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path

from ...constraints.header import read_header
from ..origins import FolderOrigin
from .outline import is_significant

# The share of a file's significant lines that must have come from another one, and the least number of them.
_MOVED_SHARE = 0.5
_MIN_MOVED_LINES = 3


def former_source(source: str, required: FolderOrigin, earlier: FolderOrigin) -> str | None:
    """Return the path in `earlier` of the file that is `source` in `required`, or None if its code is new.

    If the path is new, that is the file which has lost most of those lines since. One that was cloned has lost none.
    """
    if (earlier.folder / source).is_file():
        return source
    wanted = _lines(required.folder / source)
    lost = {
        name: len(shared - _lines(required.folder / name))
        for name in sorted(_candidates(source, required, earlier))
        if (shared := wanted & _lines(earlier.folder / name))
    }
    best = max(lost, key=lambda name: (lost[name], Path(name).name == Path(source).name), default=None)
    return best if best and lost[best] >= max(_MIN_MOVED_LINES, _MOVED_SHARE * len(wanted)) else None


def _candidates(source: str, required: FolderOrigin, earlier: FolderOrigin) -> Iterator[str]:
    """Yield the files of the same kind in `earlier` that are gone now, or that are in the folder of `source`."""
    suffix = posixpath.splitext(source)[1]
    for parent, folders, names in os.walk(earlier.folder):
        folders[:] = [name for name in folders if name not in ("vendor", "testdata")]
        folder = Path(parent).relative_to(earlier.folder)
        for path in (folder / name for name in names if name.endswith(suffix)):
            if folder == Path(source).parent or not (required.folder / path).is_file():
                yield path.as_posix()


def _lines(path: Path) -> set[bytes]:
    """Return a file's significant lines, or none if it is not there. Unrelated files share their licence."""
    data = path.read_bytes() if path.is_file() else b""
    body = data[read_header(data).end :] if path.suffix == ".go" else data
    return set(filter(is_significant, map(bytes.strip, body.split(b"\n"))))
