"""The source of the modules that a go.mod requires, before a bump and after it."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from ...core.go import modules
from ...core.go.mod import GoMod
from .declarations import Package
from .sources import go_files

_download = cache(modules.download)


class Dependencies:
    """What one go.mod requires. `folder` is where it is, to which its local replacements are relative."""

    def __init__(self, file: GoMod, folder: Path) -> None:
        self.file = file
        self._folder = folder
        self._packages: dict[Path, Package] = {}

    def folder_of(self, module: str) -> Path:
        """Return the folder of a required module, which is downloaded if need be."""
        used = self.file.effective(module)
        return _download(f"{used.path}@{used.version}") if used.version else self._folder / used.path

    def package(self, import_path: str) -> Package | None:
        """Return a package of a required module, or None if that has none."""
        module = self.file.provider_of(import_path)
        if module not in self.file.requires:
            return None
        folder = self.folder_of(module or "") / import_path.removeprefix(module or "").lstrip("/")
        package = self._packages.setdefault(folder, Package(folder))
        return package if package.exists else None

    def packages_spelling(self, name: str, within: Collection[str]) -> Iterator[str]:
        """Yield the import path of each package of some modules that others may import, and that spells a name."""
        word = name.encode()
        for module in sorted(self.file.requires.keys() & within):
            top = self.folder_of(module)
            folders = {file.parent.relative_to(top) for file in _public_files(top) if word in file.read_bytes()}
            yield from (str(module / folder) for folder in sorted(folders))


def _public_files(top: Path) -> Iterator[Path]:
    files = (file for file in go_files(top) if not file.stem.endswith("_test"))
    return (file for file in files if "internal" not in file.relative_to(top).parts)


class Change:
    """The dependencies of one module before and after a bump. `searched` are the modules that code may move among."""

    def __init__(self, old: Dependencies, new: Dependencies, searched: Collection[str]) -> None:
        self.old = old
        self.new = new
        self._searched = searched
        self.new_homes = cache(self._new_homes)

    def _new_homes(self, name: str) -> list[str]:
        """Return the packages that declare a name now, and did not before."""

        def declares(side: Dependencies, path: str) -> bool:
            package = side.package(path)
            return package is not None and package.find(name) is not None

        spelling = self.new.packages_spelling(name, self._searched)
        return [path for path in spelling if declares(self.new, path) and not declares(self.old, path)]
