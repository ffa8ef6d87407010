"""The source of the modules that a go.mod requires, before a bump and after it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from ...core.errors import KforkError
from ...core.go import mod as gomod
from ...core.go import modules
from ...core.go.mod import GoMod
from .declarations import Package
from .sources import go_files


class Dependencies:
    """What one go.mod requires. `folder` is where it is, to which its local replacements are relative."""

    def __init__(self, file: GoMod, folder: Path) -> None:
        self.file = file
        self._folder = folder
        self._download = cache(modules.download)
        self._packages: dict[Path, Package] = {}

    def folder_of(self, module: str) -> Path:
        """Return the folder of a required module, which is downloaded if need be."""
        used = self.file.effective(module)
        return self._download(f"{used.path}@{used.version}") if used.version else self._folder / used.path

    def package(self, import_path: str) -> Package | None:
        """Return a package of a required module, or None if that has none."""
        module = self.file.provider_of(import_path)
        if module not in self.file.requires:
            return None
        folder = self.folder_of(module or "") / import_path.removeprefix(module or "").lstrip("/")
        package = self._packages.setdefault(folder, Package(folder))
        return package if package.exists else None

    def requirements_of(self, module: str) -> list[str]:
        """Return the modules that a required module requires in turn."""
        go_mod = self.folder_of(module) / "go.mod"
        return list(gomod.parse(go_mod.read_bytes()).requires) if go_mod.is_file() else []

    def packages_spelling(self, name: str, module: str) -> list[str]:
        """Return the import path of each package of a module that others may import, and that spells a name."""
        top, word = self.folder_of(module), name.encode()
        folders = {file.parent.relative_to(top) for file in _public_files(top) if word in file.read_bytes()}
        return [str(module / folder) for folder in sorted(folders)]


def _public_files(top: Path) -> Iterator[Path]:
    files = (file for file in go_files(top) if not file.stem.endswith("_test"))
    return (file for file in files if "internal" not in file.relative_to(top).parts)


class Change:
    """The dependencies of one module before and after a bump.

    Code that is gone is looked for in the modules that were `moved`, and in those of their requirements that
    `is_searched` accepts.
    """

    def __init__(
        self, old: Dependencies, new: Dependencies, moved: Collection[str], is_searched: Callable[[str], bool]
    ) -> None:
        self.old = old
        self.new = new
        self._moved = moved
        self._is_searched = is_searched
        self.new_homes = cache(self._new_homes)

    @cached_property
    def _searched(self) -> list[str]:
        """The modules to look in, as far as they can be had."""
        required = self.new.file.requires
        pending = [module for module in self._moved if module in required]
        seen, found = set(pending), list[str]()
        for module in pending:
            with suppress(KforkError):
                more = {name for name in self.new.requirements_of(module) if self._is_searched(name)} & required.keys()
                pending += sorted(more - seen)
                seen |= more
                found.append(module)
        return sorted(found)

    def _new_homes(self, name: str) -> list[str]:
        """Return the packages that declare a name now, and did not before."""

        def declares(side: Dependencies, path: str) -> bool:
            # A library may be newer than the old release.
            with suppress(KforkError):
                package = side.package(path)
                return package is not None and package.find(name) is not None
            return False

        spelling = (path for module in self._searched for path in self.new.packages_spelling(name, module))
        return [path for path in spelling if declares(self.new, path) and not declares(self.old, path)]
