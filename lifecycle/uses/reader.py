"""Reading the uses of many files quickly, with the right finder for each language.

A file is parsed only if its bytes show a sign of an API, and a parser is imported only when a file needs it.
"""

import gc
import multiprocessing
import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...core.files import NotTextError, decode_saved
from ...core.limits import MAX_SOURCE_BYTES, MIB
from ...core.notes import Note
from ...core.sources import read_source
from . import messages
from .go.prefilter import GoPrefilter
from .manifests.helm import archives
from .model import UnreadableSourceError, Use
from .names import ApiNames

if TYPE_CHECKING:
    from .manifests.helm.loader import ChartLoader

_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json", ".tpl")
_SUFFIXES = (".go", ".py", *_MANIFEST_SUFFIXES)
_PYTHON_SIGNS = re.compile(rb"kubernetes|apiVersion|api_version|_custom_object|apis/")
# The last two are a kustomize target, and a template whose helper writes the apiVersion.
_MANIFEST_SIGNS = re.compile(rb"apiVersion|api_version|\bversion\"?: *[\"']?v\d+(?:alpha|beta)|\}\}\s*kind:")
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
    # Whether the user named the file itself. If so, it is parsed even if it shows no sign of an API.
    is_explicit: bool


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
    # For a packed chart, the outcome for each of its manifests.
    members: tuple[tuple[ScannedFile, "FileUses"], ...] = ()


def is_scanned(path: str) -> bool:
    """Return whether a file that is found in a folder is of a type that a scan reads."""
    return path.lower().endswith(_SUFFIXES) or path.endswith("/Kustomization")


def is_go(path: str) -> bool:
    """Return whether a file is read as Go."""
    return path.lower().endswith(".go")


class UseReader:
    """Reads files, and finds the uses of APIs in them."""

    def __init__(self, names: ApiNames) -> None:
        self._names = names
        self._go_prefilter = GoPrefilter(names.target)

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
            if data is None:
                data = read_source(file.path, any_kind=file.is_explicit)
            if file.path.endswith(archives.SUFFIX):
                return FileUses([], members=tuple(self._read_archive(file, data)))
            uses = self._find_uses(file, data)
        except UnreadableSourceError as error:
            problem = ReadProblem(error.problem, error.line)
        except NotTextError as error:
            problem = ReadProblem(messages.NOT_TEXT(problem=error.problem), error.line)
        except RecursionError:
            problem = ReadProblem(messages.TOO_DEEP())
        except OSError as error:
            problem = ReadProblem.from_os_error(error)
        else:
            return FileUses(uses, data if uses else b"")
        return FileUses([], problem=problem)

    def _read_archive(self, archive: ScannedFile, data: bytes) -> Iterator[tuple[ScannedFile, FileUses]]:
        for name, content in archives.unpack(data).items():
            file = ScannedFile(f"{archive.path}/{name}", f"{archive.project_path}/{name}", is_explicit=False)
            if isinstance(content, UnreadableSourceError):
                yield file, FileUses([], problem=ReadProblem(content.problem))
            elif name.lower().endswith(_MANIFEST_SUFFIXES):
                found = self.read(file, content)
                yield file, found._replace(uses=[replace(use, obstacle=messages.IN_ARCHIVE()) for use in found.uses])

    @cached_property
    def _charts(self) -> "ChartLoader":
        from .manifests.helm.loader import ChartLoader

        return ChartLoader()

    def _find_uses(self, file: ScannedFile, data: bytes) -> list[Use]:
        if len(data) > MAX_SOURCE_BYTES:
            raise UnreadableSourceError(messages.TOO_LARGE(mebibytes=MAX_SOURCE_BYTES // MIB))
        if is_go(file.path):
            return self._find_in_go(file, data)
        if file.path.lower().endswith(".py"):
            return self._find_in_python(file, data)
        return self._find_in_manifest(file, data)

    def _find_in_go(self, file: ScannedFile, data: bytes) -> list[Use]:
        if b"\0" in data:
            raise UnreadableSourceError(messages.NUL_IN_GO())
        candidates = self._go_prefilter.candidates(data)
        if not candidates and not file.is_explicit:
            return []
        from .go.finder import find_go_uses

        return find_go_uses(data, candidates, self._names)

    def _find_in_python(self, file: ScannedFile, data: bytes) -> list[Use]:
        if _can_skip(file, data, _PYTHON_SIGNS):
            return []
        from .python.finder import find_python_uses

        return find_python_uses(decode_saved(data, file.path).text, self._names)

    def _find_in_manifest(self, file: ScannedFile, data: bytes) -> list[Use]:
        if _can_skip(file, data, _MANIFEST_SIGNS):
            return []
        path = Path(file.path)
        if path.suffix == ".tpl" and not path.name.startswith("_") and not file.is_explicit:
            # Of all templates with this suffix, only Helm's helpers are known to be YAML.
            return []
        from .manifests.finder import find_manifest_uses

        text = decode_saved(data, file.path).text
        return find_manifest_uses(text, path if path.is_absolute() else None, self._names, self._charts)


def _can_skip(file: ScannedFile, data: bytes, signs: re.Pattern[bytes]) -> bool:
    """Return whether a file's bytes prove that it uses no API.

    A search for ASCII words proves nothing about a file with NUL bytes, such as one in UTF-16.
    """
    return not (file.is_explicit or b"\0" in data or signs.search(data))


# In a worker process, this holds the reader that it inherited through the fork. A reader does not pickle.
_worker_readers: list[UseReader] = []


def _start_worker(reader: UseReader) -> None:
    _worker_readers.append(reader)
    # Otherwise each garbage collection would visit, and so copy, all that the parent has imported.
    gc.freeze()


def _read_in_worker(file: ScannedFile) -> FileUses:
    return _worker_readers[0].read(file)
