"""Reading vendor/modules.txt, which says where each vendored package came from."""

from collections.abc import Iterable, Iterator, Set
from functools import cache, cached_property
from posixpath import dirname
from typing import NamedTuple

from .mod import Module


class VendoredModule(NamedTuple):
    """A module that has packages in a `vendor` folder."""

    path: str
    version: str
    # Where its files come from: itself, or its replacement.
    source: Module
    packages: tuple[str, ...]


class VendorList:
    """The modules of one `vendor` folder."""

    def __init__(self, content: bytes) -> None:
        sections: list[tuple[str, list[str]]] = []
        for line in content.decode(errors="surrogateescape").splitlines():
            if line.startswith("# "):
                sections.append((line.removeprefix("# "), []))
            elif sections and line.strip() and not line.startswith("#"):
                sections[-1][1].append(line.strip())
        modules = list(filter(None, (_module(heading, packages) for heading, packages in sections)))
        # The path, the version and the source of each module that it lists, also of one without packages.
        self.versions = {(module.path, module.version, module.source) for module in modules}
        self._by_path = {module.path: module for module in modules if module.packages}
        self._by_package = {package: module for module in self._by_path.values() for package in module.packages}
        # A folder has many files, and the answers are the same for all of them.
        self._modules_in = cache(self._find_modules_in)

    @property
    def packages(self) -> Set[str]:
        """The import paths of the vendored packages."""
        return self._by_package.keys()

    @property
    def modules(self) -> Iterable[VendoredModule]:
        """The modules that have vendored packages."""
        return self._by_path.values()

    @cached_property
    def sources(self) -> dict[str, Module]:
        """The module and version that each vendored package comes from."""
        return {package: module.source for package, module in self._by_package.items()}

    def is_orphaned_in(self, later: "VendorList", path: str) -> bool:
        """Return whether a later list lacks the package that holds a file here, or its module if no package does."""
        for folder in _with_parents(dirname(path)):
            if folder in self._by_package:
                return folder not in later._by_package
            if folder in self._by_path:
                return folder not in later._by_path
        return False

    def modules_of(self, path: str) -> list[VendoredModule]:
        """Return the modules that may have written a file, innermost first. `path` starts below `vendor`."""
        return self._modules_in(dirname(path))

    def _find_modules_in(self, folder: str) -> list[VendoredModule]:
        if module := self._by_package.get(folder):
            return [module]
        # Licences and embedded files lie outside the packages' own folders, and modules nest.
        return [module for parent in _with_parents(folder) if (module := self._by_path.get(parent))]


def _with_parents(folder: str) -> Iterator[str]:
    """Yield a folder and those that hold it, innermost first."""
    while folder:
        yield folder
        folder = folder.rpartition("/")[0]


def _module(heading: str, packages: list[str]) -> VendoredModule | None:
    """Read `PATH VERSION [=> PATH VERSION | => FOLDER]`. Go ignores any other heading too."""
    required, _, replacement = (part.strip() for part in heading.partition("=>"))
    if len(required.split()) != 2:
        return None
    path, version = required.split()
    if replacement.startswith((".", "/")):
        return VendoredModule(path, version, Module(replacement, None), tuple(packages))
    source_path, _, source_version = (replacement or required).partition(" ")
    return VendoredModule(path, version, Module(source_path, source_version or None), tuple(packages))
