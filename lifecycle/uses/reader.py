"""Reading many files quickly, packed charts included, and saying of each what it uses or why that can't be told."""

import codecs
import gc
import multiprocessing
import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import NamedTuple

from ...core.files import NotTextError
from ...core.go.derived import is_generated_client
from ...core.limits import MAX_SOURCE_BYTES, MIB
from ...core.notes import Note
from ...core.sources import read_source
from . import messages
from .languages import UseFinder, has_text_suffix
from .manifests.helm import archives
from .model import SettingUse, UnreadableSourceError, Use
from .names import ApiNames

_BINARY_PROBE_BYTES = 8000
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_FILES_PER_TASK = 64
# With fewer files than this, a process costs more to start than it saves.
_MIN_FILES_PER_PROCESS = 4 * _FILES_PER_TASK
_MAX_PROCESSES = 8


class ScannedFile(NamedTuple):
    """A file to read."""

    # Absolute, or `-` for standard input.
    path: str
    # Relative to the root of its project.
    project_path: str
    # Whether the user named the file itself. If so, it may be a pipe, or a manifest under any name.
    is_explicit: bool
    # Whether it is known to be a manifest, and so is parsed even if it shows no sign of an API.
    is_manifest: bool = False


class ReadProblem(NamedTuple):
    """Why a file could not be read, and at which line."""

    note: Note
    line: int = 1

    @classmethod
    def from_os_error(cls, error: OSError) -> "ReadProblem":
        """Describe a failure to open or read a file or folder."""
        return cls(messages.OS_ERROR(reason=error.strerror or str(error)))


class FileUses(NamedTuple):
    """The outcome of reading one file. It is sent back from a worker process, so it must pickle."""

    uses: list[Use]
    # The bytes in which the uses were found. Empty if there are none, so that most files are not sent back.
    data: bytes = b""
    problem: ReadProblem | None = None
    # For a packed chart, the outcome for each of its files.
    members: tuple[tuple[ScannedFile, "FileUses"], ...] = ()
    settings: tuple[SettingUse, ...] = ()
    # Whether it was left alone because it is not text.
    is_binary: bool = False
    # Whether it was left alone because it is a generated client.
    is_excluded: bool = False


class UseReader:
    """Reads files, and finds the uses of APIs in them."""

    def __init__(self, names: ApiNames, *, exclude_generated_clients: bool = False) -> None:
        self._exclude_generated_clients = exclude_generated_clients
        self._finder = UseFinder(names)

    def read_all(self, files: Sequence[ScannedFile]) -> Iterator[FileUses]:
        """Yield the uses of each file, in order. Many files are shared among several processes."""
        processes = min(os.cpu_count() or 1, len(files) // _MIN_FILES_PER_PROCESS, _MAX_PROCESSES)
        # Forking is unsafe while other threads run.
        if processes < 2 or threading.active_count() > 1:
            yield from map(self.read, files)
            return
        with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start_worker, (self,)) as pool:
            yield from pool.map(_read_in_worker, files, chunksize=_FILES_PER_TASK)

    def read(self, file: ScannedFile, data: bytes | None = None) -> FileUses:
        """Return the uses in a file, or why it can't be read. If `data` is given, it stands for the file's content."""
        try:
            is_chart = archives.is_packed_subchart(file.path) or (
                file.is_explicit and file.path.endswith(archives.SUFFIX)
            )
            may_be_binary = not (is_chart or file.is_manifest or has_text_suffix(file.path))
            if data is None:
                data = _content(file, may_be_binary=may_be_binary)
            if is_chart:
                return FileUses([], members=tuple(self._read_archive(file, data)))
            if may_be_binary and _is_binary(data):
                return FileUses([], is_binary=True)
            if self._exclude_generated_clients and file.path.endswith(".go") and is_generated_client(file.path, data):
                return FileUses([], is_excluded=True)
            if len(data) > MAX_SOURCE_BYTES:
                raise UnreadableSourceError(messages.TOO_LARGE(mebibytes=MAX_SOURCE_BYTES // MIB))
            uses, settings = self._finder.find(
                file.path, data, is_explicit=file.is_explicit, is_manifest=file.is_manifest
            )
        except UnreadableSourceError as error:
            problem = ReadProblem(error.problem, error.line)
        except NotTextError as error:
            problem = ReadProblem(messages.NOT_TEXT(problem=error.problem), error.line)
        except RecursionError:
            problem = ReadProblem(messages.TOO_DEEP())
        except OSError as error:
            problem = ReadProblem.from_os_error(error)
        else:
            return FileUses(uses, data if uses or settings else b"", settings=tuple(settings))
        return FileUses([], problem=problem)

    def _read_archive(self, archive: ScannedFile, data: bytes) -> Iterator[tuple[ScannedFile, FileUses]]:
        for name, content in archives.unpack(data).items():
            file = ScannedFile(f"{archive.path}/{name}", f"{archive.project_path}/{name}", is_explicit=False)
            if isinstance(content, UnreadableSourceError):
                yield file, FileUses([], problem=ReadProblem(content.problem))
            else:
                found = self.read(file, content)
                yield file, found._replace(uses=[replace(use, obstacle=messages.IN_ARCHIVE()) for use in found.uses])


def _content(file: ScannedFile, *, may_be_binary: bool) -> bytes:
    """Read a file, or only its start if that shows it to be binary, as it may then be of any size."""
    if may_be_binary and not file.is_explicit:
        # A link to nothing has no content, and without a known suffix nothing says that it should.
        if not os.path.isfile(file.path):  # noqa: PTH113 - pathlib is too slow for a large tree
            return b""
        with open(file.path, "rb", buffering=0) as stream:  # noqa: PTH123
            if _is_binary(start := stream.read(_BINARY_PROBE_BYTES)):
                return start
    return read_source(file.path, any_kind=file.is_explicit)


def _is_binary(data: bytes) -> bool:
    """Return whether content has a NUL byte near its start, as git asks, and no byte order mark that explains it."""
    return b"\0" in data[:_BINARY_PROBE_BYTES] and not data.startswith(_WIDE_MARKS)


# In a worker process, this holds the reader that it inherited through the fork. A reader does not pickle.
_worker_readers: list[UseReader] = []


def _start_worker(reader: UseReader) -> None:
    _worker_readers.append(reader)
    # Otherwise each garbage collection would visit, and so copy, all that the parent has imported.
    gc.freeze()


def _read_in_worker(file: ScannedFile) -> FileUses:
    return _worker_readers[0].read(file)
