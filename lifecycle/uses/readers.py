"""Reading files with the right reader. Each parser is loaded, and run, only for files that may need it."""

import gc
import multiprocessing
import os
import re
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ...core.files import NotTextError, decode_saved
from ...core.limits import MAX_SOURCE_BYTES
from ...core.sources import read_source
from .go_filter import GoFilter
from .use import Names, UnreadableError, Use

_SUFFIXES = (".go", ".py", ".yaml", ".yml", ".json", ".tpl")
_PYTHON_SIGNS = re.compile(rb"kubernetes|apiVersion|api_version|_custom_object|apis/")
# The last two are a kustomize target, and a template whose helper writes the apiVersion.
_YAML_SIGNS = re.compile(rb"apiVersion|api_version|\0|\bversion: *[\"']?v\d+(?:alpha|beta)|\}\}\s*kind:")
_FILES_PER_TASK = 64
_MAX_PROCESSES = 8


class File(NamedTuple):
    path: str
    # Named by the user, so it is parsed even if it shows no sign of an API.
    asked: bool


class Reading(NamedTuple):
    uses: list[Use]
    # The bytes that the uses were found in, if there are any uses.
    data: bytes = b""
    # Why the file could not be read, and the line.
    problem: tuple[str, int] | None = None


def is_scanned(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


class Readers:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._go_filter = GoFilter(names)

    def read_all(self, files: Sequence[File]) -> Iterator[Reading]:
        """In order. Many files are shared among the processors."""
        processes = min(os.cpu_count() or 1, len(files) // (4 * _FILES_PER_TASK), _MAX_PROCESSES)
        # Forking is unsafe beside other threads.
        if processes < 2 or threading.active_count() > 1:
            yield from map(self.read, files)
            return
        with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start_worker, (self,)) as pool:
            yield from pool.map(_read_in_worker, files, chunksize=_FILES_PER_TASK)

    def read(self, file: File, data: bytes | None = None) -> Reading:
        try:
            data = read_source(file.path, any_kind=file.asked) if data is None else data
            if len(data) > MAX_SOURCE_BYTES:
                raise UnreadableError(f"it is larger than {MAX_SOURCE_BYTES // 2**20} MiB")
            reader = {".go": self._go, ".py": self._python}.get(file.path[-3:].lower(), self._yaml)
            uses = reader(file, data)
        except UnreadableError as error:
            return Reading([], problem=(str(error), error.line))
        except NotTextError as error:
            return Reading([], problem=(f"{error.problem}; save it as UTF-8", error.line))
        except RecursionError:
            return Reading([], problem=("it nests too deep", 1))
        except OSError as error:
            return Reading([], problem=(error.strerror or str(error), 1))
        return Reading(uses, data if uses else b"")

    def _go(self, file: File, data: bytes) -> list[Use]:
        if b"\0" in data:
            raise UnreadableError("it holds NUL bytes, and Go source is UTF-8")
        suspects = self._go_filter.suspects(data)
        if not suspects and not file.asked:
            return []
        from .go_files import go_uses

        return go_uses(data, suspects, self._names)

    def _python(self, file: File, data: bytes) -> list[Use]:
        # NUL bytes may be UTF-16's.
        if not (file.asked or b"\0" in data or _PYTHON_SIGNS.search(data)):
            return []
        from .python_files import python_uses

        return python_uses(decode_saved(data, file.path).text, self._names)

    def _yaml(self, file: File, data: bytes) -> list[Use]:
        if not (file.asked or _YAML_SIGNS.search(data)):
            return []
        from .yaml_files import yaml_uses

        path = Path(file.path)
        if path.suffix == ".tpl" and not path.name.startswith("_") and not file.asked:
            # Only Helm's helpers are known to be YAML.
            return []
        return yaml_uses(decode_saved(data, file.path).text, path if path.is_absolute() else None, self._names)


# In a worker, the Readers of the process that forked it.
_inherited: list[Readers] = []


def _start_worker(readers: Readers) -> None:
    _inherited.append(readers)
    # Otherwise each collection would walk, and so copy, all that the parent has imported.
    gc.freeze()


def _read_in_worker(file: File) -> Reading:
    return _inherited[0].read(file)
