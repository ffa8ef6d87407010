"""What the tag hides: the packages that vanish under it, and how a generator's input comes to import them."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...core.go import syntax as gosyntax
from .expression import BadConstraintError
from .header import Build, Header
from .producers import TAG

_INPUT_MARK = re.compile(rb"\+(?:k8s:|kubebuilder:object:|genclient)")


class GoFile(NamedTuple):
    name: str
    # None if no constraint can be in it.
    header: Header | None
    # Enough of it to hold its imports.
    top: bytes

    @staticmethod
    def of(path: str, data: bytes, header: Header | None) -> "GoFile":
        body = data.find(b"\nfunc ", header.end if header else 0)
        return GoFile(path.rpartition("/")[2], header, data[: body if body >= 0 else None])

    @property
    def is_input(self) -> bool:
        return _INPUT_MARK.search(self.top) is not None


class Harm(NamedTuple):
    package: str
    vanishes: bool
    # Import paths, from a package that generators can see down to this one.
    chain: list[str]
    # Whether the chain starts at a package with generator markers.
    from_input: bool


class Packages:
    def __init__(self, folders: dict[str, list[GoFile]], affected: Iterable[str]) -> None:
        """`affected` are the folders with a file that should not be hidden."""
        self._folders = {
            folder: [file for file in files if not file.name.endswith("_test.go")] for folder, files in folders.items()
        }
        self._tagged, self._untagged = Build.usual(TAG), Build.usual()
        self._import_path = cache(self._find_import_path)
        self._visible = cache(self._find_visible)
        self._affected = dict.fromkeys(affected)
        self._vanishing = {
            f for f in self._affected if not self._visible(f) and _taken(self._folders[f], self._untagged)
        }

    def harm(self) -> dict[str, Harm]:
        """By folder."""
        importers = self._importers_from_inputs() if self._vanishing else {}
        found: dict[str, Harm] = {}
        for folder in self._affected:
            chain, vanishes = [folder], folder in self._vanishing
            while vanishes and (importer := importers.get(chain[0])):
                chain.insert(0, importer)
            from_input = len(chain) > 1
            if vanishes and not from_input:
                chain[:0] = self._any_importer(folder)
            paths = [self._import_path(step) for step in chain]
            found[folder] = Harm(paths[-1], vanishes, paths if paths[1:] else [], from_input)
        return found

    def _find_visible(self, folder: str) -> list[GoFile]:
        return _taken(self._folders[folder], self._tagged)

    def _importers_from_inputs(self) -> dict[str, str | None]:
        """For each package that an input reaches under the tag, the one before it on a shortest chain."""
        by_path = {self._import_path(folder): folder for folder in self._folders}
        inputs = (f for f, files in self._folders.items() if any(file.is_input for file in files) and self._visible(f))
        importers: dict[str, str | None] = dict.fromkeys(sorted(inputs))
        pending = deque(importers)
        while pending:
            folder = pending.popleft()
            for path in sorted({path for file in self._visible(folder) for path in _imports(file)}):
                if (imported := by_path.get(path)) and imported not in importers:
                    importers[imported] = folder
                    pending.append(imported)
        return importers

    def _any_importer(self, folder: str) -> list[str]:
        path = self._import_path(folder)
        quoted = f'"{path}"'.encode(errors="replace")
        found = (other for other, file in self._importing if quoted in file.top and path in _imports(file))
        return list(islice(found, 1))

    @cached_property
    def _importing(self) -> list[tuple[str, GoFile]]:
        """The visible files that may import a package that vanishes."""
        shared = os.fsencode(os.path.commonpath([self._import_path(folder).lstrip("/") for folder in self._vanishing]))
        suspects = (folder for folder, files in self._folders.items() if any(shared in file.top for file in files))
        return [(folder, file) for folder in sorted(suspects) for file in self._visible(folder) if shared in file.top]

    def _find_import_path(self, folder: str) -> str:
        here = Path(folder)
        with suppress(OSError):
            found = re.search(r'^\W*module\s+"?([^\s"]+)', (here / "go.mod").read_text(errors="replace"), re.MULTILINE)
            return found[1] if found else here.name
        return here.name if here.parent == here else f"{self._import_path(str(here.parent))}/{here.name}"


def _taken(files: list[GoFile], build: Build) -> list[GoFile]:
    taken: list[GoFile] = []
    for file in files:
        with suppress(BadConstraintError):
            taken += [file] if build.takes(file.name, file.header and file.header.expression) else []
    return taken


def _imports(file: GoFile) -> Iterator[str]:
    return (path for _, path, _ in gosyntax.imports(gosyntax.parse(file.top)))
