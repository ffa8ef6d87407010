"""Unpacking a packed chart in memory."""

import gzip
import io
import posixpath
import tarfile
import zlib
from pathlib import Path

from .....core.limits import MIB
from ... import messages
from ...model import UnreadableSourceError

# Helm's own limit for one chart. Here it also counts the archives inside an archive.
MAX_UNPACKED_BYTES = 100 * MIB
_MAX_DEPTH = 10
SUFFIX = ".tgz"

# By path, the content of a file, or why it can't be read.
Files = dict[str, bytes | UnreadableSourceError]


def unpack(data: bytes) -> Files:
    """Return the files of a chart's archive, or raise `UnreadableSourceError`.

    A packed subchart is replaced by its own files, as in `web/charts/db-1.0.tgz/db/Chart.yaml`.
    """
    return _Unpacker().unpack(data, depth=0)


def is_packed_subchart(path: str) -> bool:
    """Return whether a path is that of an archive in a folder `charts`. Helm ignores names with `_` or `.` in front."""
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) == "charts" and name.endswith(SUFFIX) and not name.startswith(("_", "."))


def packed_subcharts(path: str) -> list[str]:
    """Return the packed subcharts that go with a file, relative to its folder. Only a Chart.yaml has any."""
    if not path.endswith("/Chart.yaml"):
        return []
    names = (f"charts/{file.name}" for file in Path(path).parent.glob("charts/*") if not file.is_dir())
    return sorted(filter(is_packed_subchart, names))


class _Unpacker:
    """Unpacks an archive and those inside it, within one limit on their size."""

    def __init__(self) -> None:
        self._bytes_left = MAX_UNPACKED_BYTES

    def unpack(self, data: bytes, depth: int) -> Files:
        """Return the files of an archive that lies inside `depth` others."""
        if depth > _MAX_DEPTH:
            raise UnreadableSourceError(messages.TOO_DEEP())
        try:
            members = self._members(data)
        except (OSError, EOFError, ValueError, zlib.error, tarfile.TarError) as error:
            raise UnreadableSourceError(messages.DAMAGED_ARCHIVE()) from error
        if not any(name.partition("/")[2] == "Chart.yaml" for name in members):
            raise UnreadableSourceError(messages.ARCHIVE_WITHOUT_CHART())
        files: Files = {}
        for name, content in members.items():
            if not is_packed_subchart(name):
                files[name] = content
                continue
            try:
                files |= {f"{name}/{inner}": each for inner, each in self.unpack(content, depth + 1).items()}
            except UnreadableSourceError as error:
                files[name] = error
        return files

    def _members(self, data: bytes) -> dict[str, bytes]:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            plain = stream.read(max(self._bytes_left, 0) + 1)
        self._spend(len(plain))
        members: dict[str, bytes] = {}
        with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as archive:
            for member in archive:
                name = posixpath.normpath(member.name)
                # A sparse file is larger than its bytes in the archive.
                if name.startswith(("/", "../")) or member.issparse():
                    raise ValueError
                if member.isfile() and (file := archive.extractfile(member)):
                    members[name] = file.read()
        return members

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise UnreadableSourceError(messages.ARCHIVE_TOO_LARGE(mebibytes=MAX_UNPACKED_BYTES // MIB))
