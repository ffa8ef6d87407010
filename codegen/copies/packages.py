"""The names that the two packages of a copied file declare: upstream's, and the one that holds the copy."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...core.config import Transform
from ...core.go import declarations, syntax
from .go_tree import package_clause
from .lock import UpstreamFile
from .merging import first_marker_line
from .origins import Origin


class _Declared(NamedTuple):
    """A file's package, and the names that the file declares for it."""

    package: str
    names: frozenset[str]


@lru_cache(maxsize=1024)
def _read(source: bytes) -> _Declared:
    root = syntax.parse(source)
    names = {name for name, _ in declarations.top_level(root) if "." not in name} - declarations.REPEATABLE_NAMES
    return _Declared("".join(map(syntax.text, syntax.parts(package_clause(root)))), frozenset(names))


def declared_in(source: bytes) -> frozenset[str]:
    """Return the names by which other code of the package can refer to a file's declarations."""
    return _read(source).names


class Packages:
    """The names in the packages of the project at `root`, and in upstream's. Each file is read once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._own: dict[str, frozenset[str]] = {}
        self._upstream: dict[tuple[Origin, str], _Declared] = {}

    def expect(self, name: str, base: UpstreamFile | None, new: UpstreamFile, transforms: Sequence[Transform]) -> None:
        """Count a file as declaring what it will once `new`, which is not transformed yet, has been merged into it.

        Otherwise a sync would qualify names by the files as it finds them, and a second sync would change them again.
        """
        if not name.endswith(".go"):
            return
        coming = declared_in(new.data)
        for transform in transforms:
            if transform.rename in coming:
                coming = coming - {transform.rename} | {transform.to or ""}
        path = self.root / name
        if not path.exists():
            self._own[name] = coming
        elif base:
            before, local = declared_in(base.data), path.read_bytes()
            # Conflict markers may hide declarations from the parser.
            now = declared_in(local) | before if first_marker_line(local) else declared_in(local)
            self._own[name] = now - (before - coming) | (coming - before)

    def own(self, name: str) -> set[str]:
        """Return the names that the project's file `name` can use from its package."""
        folder = PurePosixPath(name).parent
        for path in (self.root / folder).glob("*.go"):
            if str(folder / path.name) not in self._own and path.is_file():
                self._own[str(folder / path.name)] = declared_in(path.read_bytes())
        files = (file for file in self._own if PurePosixPath(file).parent == folder and is_visible(file, name))
        return {declared for file in files for declared in self._own[file]}

    def upstream(self, origin: Origin, source: str) -> dict[str, str]:
        """Return the names that upstream's file `source` can use from its package, each with the file that has it."""
        files = [file for file in origin.beside(source) if file == source or is_visible(file, source)]
        for file in files:
            if (origin, file) not in self._upstream:
                self._upstream[origin, file] = _read(origin.read(file))
        package = self._upstream[origin, source].package
        in_package = (file for file in reversed(files) if self._upstream[origin, file].package == package)
        return {name: file for file in in_package for name in self._upstream[origin, file].names}

    def left_upstream(self, origin: Origin, source: str, name: str) -> set[str]:
        """Return what the package of `source` exports and the package of its copy `name` does not declare."""
        exported = self.upstream(origin, source).items()
        return {each for each, file in exported if each[0].isupper() and not _is_test(file)} - self.own(name)


def is_visible(file: str, user: str) -> bool:
    """Return whether Go compiles a file together with the file `user` beside it."""
    return file.endswith(".go") and (_is_test(user) or not _is_test(file))


def _is_test(file: str) -> bool:
    return file.endswith("_test.go")
