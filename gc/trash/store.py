"""The folder of the trash: writing files durably and privately, pruning them, and reading them. All of it blocks."""

import math
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...core.errors import KforkError
from ...core.findings import Finding
from ...core.notes import Note
from ..settings import TrashSettings
from . import messages
from .entry import FORMAT_VERSION, TrashEntry

# The files go in a folder of kfork's own, so that it can be made private whatever else the named one holds.
_SUBFOLDER = "objects"
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}\.json")
_PARTIAL_PREFIX = ".kfork-partial-"
# An empty file, with the time of the newest copy that was pruned.
_PRUNED_MARK = ".kfork-pruned"
# The limit on size never removes a younger file. A large cascade would otherwise prune its own first objects.
_MIN_AGE_SECONDS = 3600
# Making room frees this share more than is needed, so that a full trash is not pruned for each object.
_HEADROOM = 0.1
# A file counts as whole blocks of this size, since most are much smaller than the room that they take.
_BLOCK_BYTES = 4096


class _File(NamedTuple):
    """The time at which a file was written, and its size."""

    written_at: float
    size: int


class TrashStore:
    """A trash folder, for a collector to write to. Its methods may run in several threads at once."""

    def __init__(self, settings: TrashSettings, on_pruned: Callable[[Note], None]) -> None:
        """`on_pruned` is told whenever saved objects are removed."""
        self.settings = settings
        self._folder = settings.folder / _SUBFOLDER
        self._on_pruned = on_pruned
        self._lock = threading.Lock()
        # By name, the oldest first.
        self._files: dict[str, _File] = {}
        # The size of those files, in bytes.
        self.size = 0

    def prune(self) -> None:
        """Make the folder if need be, and remove what is too old or too much. Raise a KforkError if that fails.

        The folder is read anew, because people and other collectors may change it.
        """
        try:
            self._make_folder()
            with self._lock:
                self._scan()
                self._remove_oldest("age", self.settings.max_age, down_to=-1)
                self._make_room(0)
        except OSError as error:
            raise messages.UNWRITABLE(folder=self.settings.folder, reason=error.strerror) from error

    def load(self, entry: TrashEntry) -> TrashEntry | None:
        """Return the saved version of an entry's object, if there is one that can be read."""
        try:
            return msgspec.json.decode((self._folder / entry.file_name).read_bytes(), type=TrashEntry)
        except (OSError, ValueError):
            return None

    def save(self, entries: Sequence[TrashEntry]) -> None:
        """Return once the entries would outlast a power cut. Raise a KforkError if they can't be made to."""
        files = {entry.file_name: msgspec.json.encode(entry) for entry in entries}
        try:
            self._make_folder()
            self._reserve(files)
            try:
                for name, data in files.items():
                    self._write(name, data)
                _sync_folder(self._folder)
            except OSError:
                with self._lock:
                    self._scan()
                raise
        except OSError as error:
            raise messages.UNWRITABLE(folder=self.settings.folder, reason=error.strerror) from error

    def _make_folder(self) -> None:
        for folder in (*reversed(self._folder.parents), self._folder):
            if not folder.is_dir():
                folder.mkdir(mode=0o700, exist_ok=True)
                _sync_folder(folder.parent)
        status = self._folder.lstat()
        if self._folder.is_symlink() or status.st_uid != os.geteuid():
            raise messages.NOT_PRIVATE(folder=self._folder)
        if status.st_mode & 0o077:
            if not all(map(_is_own_file, self._folder.iterdir())):
                raise messages.NOT_PRIVATE(folder=self._folder)
            self._folder.chmod(0o700)

    def _reserve(self, files: dict[str, bytes]) -> None:
        """Count files that are about to be written, after making room for them."""
        with self._lock:
            replaced = sum(self._files[name].size for name in files if name in self._files)
            if not self._make_room(sum(_in_blocks(len(data)) for data in files.values()) - replaced):
                raise messages.FULL(folder=self.settings.folder, limit=self.settings.max_bytes)
            for name, data in files.items():
                self._forget(name)
                self._files[name] = _File(time.time(), _in_blocks(len(data)))
                self.size += self._files[name].size

    def _write(self, name: str, data: bytes) -> None:
        """Write a file that only its owner can read, and that is either whole or not there."""
        descriptor, partial = tempfile.mkstemp(prefix=_PARTIAL_PREFIX, dir=self._folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(self._folder / name)
        except OSError:
            Path(partial).unlink(missing_ok=True)
            raise

    def _scan(self) -> None:
        """Read the times and sizes of the files, and remove the partial ones that a kill has left."""
        found: list[tuple[_File, str]] = []
        for path in self._folder.iterdir():
            try:
                status = path.stat()
            except FileNotFoundError:
                continue
            if _ENTRY_NAME.fullmatch(path.name):
                found.append((_File(status.st_mtime, _in_blocks(status.st_size)), path.name))
            elif path.name.startswith(_PARTIAL_PREFIX) and status.st_mtime < time.time() - _MIN_AGE_SECONDS:
                path.unlink(missing_ok=True)
        self._files = {name: file for file, name in sorted(found)}
        self.size = sum(file.size for file in self._files.values())

    def _make_room(self, needed: int) -> bool:
        """Remove the oldest files if so many more bytes would pass the limit. Return whether they fit now."""
        limit = self.settings.max_bytes
        if needed <= limit < self.size + needed:
            self._remove_oldest("size", _MIN_AGE_SECONDS, down_to=limit * (1 - _HEADROOM) - needed)
        return self.size + needed <= limit

    def _remove_oldest(self, limit: str, min_age: float, *, down_to: float) -> None:
        """Remove files that are at least so many seconds old, the oldest first, until the size is down to a value."""
        removed = 0
        while self._files and self.size > down_to:
            name = next(iter(self._files))
            if self._files[name].written_at > time.time() - min_age:
                break
            self._mark_pruned(self._files[name].written_at)
            (self._folder / name).unlink(missing_ok=True)
            self._forget(name)
            removed += 1
        if removed:
            self._on_pruned(messages.PRUNED(number=removed, limit=f"limit on {limit}"))

    def _mark_pruned(self, written_at: float) -> None:
        mark = self._folder / _PRUNED_MARK
        mark.touch(mode=0o600)
        os.utime(mark, (written_at, written_at))

    def _forget(self, name: str) -> None:
        if file := self._files.pop(name, None):
            self.size -= file.size


def is_store_failure(error: KforkError) -> bool:
    """Return whether an error is about the folder, so that no other object can be saved either."""
    return any(template.matches(error) for template in (messages.UNWRITABLE, messages.FULL, messages.NOT_PRIVATE))


class _Versioned(msgspec.Struct):
    """The one field that every version of the format has."""

    version: int


def entry_path(folder: Path, entry: TrashEntry) -> Path:
    """Return the file of an entry in a trash folder."""
    return folder / _SUBFOLDER / entry.file_name


def is_near_pruned(folder: Path, entries: Iterable[TrashEntry]) -> bool:
    """Return whether a pruned copy was saved at about the same time as these, and so may be of the same cascade."""
    try:
        pruned_at = (folder / _SUBFOLDER / _PRUNED_MARK).stat().st_mtime
        return any(entry_path(folder, entry).stat().st_mtime < pruned_at + _MIN_AGE_SECONDS for entry in entries)
    except FileNotFoundError:
        return False


def read_entries(folder: Path, findings: list[Finding]) -> Iterator[TrashEntry]:
    """Yield the entries of a trash folder, and add an error to `findings` for each file that can't be read."""
    try:
        is_unused = not any(folder.iterdir())
        paths = [] if is_unused else sorted((folder / _SUBFOLDER).iterdir())
    except OSError as error:
        raise messages.UNREADABLE(folder=error.filename, reason=error.strerror) from error
    for path in paths:
        if not _ENTRY_NAME.fullmatch(path.name):
            continue
        try:
            data = path.read_bytes()
            version = msgspec.json.decode(data, type=_Versioned).version
            if version == FORMAT_VERSION:
                yield msgspec.json.decode(data, type=TrashEntry)
                continue
            note = messages.ENTRY_TOO_NEW(version=version)
        except FileNotFoundError:
            # A running collector has just pruned it.
            continue
        except (OSError, ValueError) as error:
            note = messages.ENTRY_UNREADABLE(problem=error)
        findings.append(Finding("entry-unreadable", "error", str(path), None, note.text))


def _is_own_file(path: Path) -> bool:
    return bool(_ENTRY_NAME.fullmatch(path.name)) or path.name.startswith((_PARTIAL_PREFIX, _PRUNED_MARK))


def _in_blocks(size: int) -> int:
    return math.ceil(size / _BLOCK_BYTES) * _BLOCK_BYTES


def _sync_folder(folder: Path) -> None:
    """Make the names in a folder durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
