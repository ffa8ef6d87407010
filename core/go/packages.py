"""The Go packages of a git tree, read lazily and by syntax alone."""

import re
from functools import cache, cached_property
from posixpath import basename, dirname, join, normpath
from typing import NamedTuple

from tree_sitter import Node

from ..git import Repository
from . import mod as gomod
from . import package_names, syntax
from .declarations import top_level
from .derived import is_go_source

# A file whose name ends in one of these, before any _test, is built only for that system or processor.
_PLATFORM = re.compile(
    "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows|zos|"
    "386|amd64|arm|arm64|loong64|mips|mips64|mips64le|mipsle|ppc64|ppc64le|riscv64|s390x|wasm"
)


class GoFile:
    """One version of a Go file. It is parsed when it is first looked into."""

    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.source = source
        self.folder = dirname(path)
        self.is_test = path.endswith("_test.go")

    @cached_property
    def lines(self) -> list[bytes]:
        """Its lines, without line feeds."""
        return self.source.split(b"\n")

    @cached_property
    def root(self) -> Node:
        """Its syntax tree."""
        return syntax.parse(self.source)

    @cached_property
    def package(self) -> Node | None:
        """The name in its package clause."""
        return next((syntax.parts(node)[0] for node in self.root.children if node.type == "package_clause"), None)

    @cached_property
    def declarations(self) -> list[tuple[str, Node]]:
        """The names that it declares for its package, with their identifiers."""
        return list(top_level(self.root))

    @cached_property
    def imports(self) -> list[tuple[set[str], str]]:
        """Each import, as the names by which the file may know the package, and its path."""
        return [
            ({name} if syntax.field(spec, "name") else package_names.possible_names(path), path)
            for name, path, spec in syntax.imports(self.root)
        ]

    @cached_property
    def constraint(self) -> tuple[str, ...]:
        """What limits the builds that include it. Empty if all do."""
        words = basename(self.path).removesuffix(".go").removesuffix("_test").split("_")[1:]
        header = (syntax.text(node) for node in self.root.children if node.type == "comment")
        lines = (line for line in header if line.startswith(("//go:build ", "// +build ")))
        return (*lines, *(words[-2:] if words and _PLATFORM.fullmatch(words[-1]) else ()))


class Declaration(NamedTuple):
    """The identifier that declares something, and its file."""

    file: GoFile
    name: Node


class GoTree:
    """The packages of one tree or commit, without those in `vendor`."""

    def __init__(self, repo: Repository, tree: str, beside: "GoTree | None" = None) -> None:
        """A file that is the same in the tree `beside` is read and parsed once for both."""
        self._known: dict[tuple[str, str], GoFile] = beside._known if beside else {}
        self._objects = repo.objects
        self._tree = tree
        self.files = cache(self._read_folder)
        self._declarations = cache(self._find_declarations)
        self._module = cache(self._find_module)
        self.folder_of = cache(self._folder_of)

    def file(self, path: str) -> GoFile | None:
        """Return the Go file at a path, if there is one."""
        return next((file for file in self.files(dirname(path)) if file.path == path), None)

    def declarations(
        self, folder: str, name: str, package: str | None = None, *, with_tests: bool = False
    ) -> list[Declaration]:
        """Return the top-level declarations of a name in a folder, or only in its files of one package."""
        return [
            found
            for found in self._declarations(folder, name)
            if (with_tests or not found.file.is_test) and package in (None, syntax.text(found.file.package))
        ]

    def _find_declarations(self, folder: str, name: str) -> list[Declaration]:
        spelling = name.rpartition(".")[2].encode()
        files = (file for file in self.files(folder) if spelling in file.source)
        return [Declaration(file, node) for file in files for own, node in file.declarations if own == name]

    def _folder_of(self, import_path: str, importer: GoFile) -> str | None:
        """Return the folder that an import path stands for, even a missing one, or None if it is not the tree's."""
        home, module = self._module(importer.folder)
        if module is None:
            return None
        prefix = module.provider_of(import_path)
        source = module.effective(prefix) if prefix and prefix != module.module else gomod.Module(".", None)
        if prefix is None or source.version is not None:
            return None
        place = join(home, source.path)
        folder = normpath(join(place, import_path.removeprefix(prefix).lstrip("/")))
        return None if folder.startswith(("/", "..")) else "" if folder == "." else folder

    def module_of(self, file: GoFile) -> tuple[str, gomod.GoMod | None]:
        """Return the folder of a file's module, and its go.mod if it has one that can be read."""
        return self._module(file.folder)

    def _read_folder(self, folder: str) -> list[GoFile]:
        entries = self._objects.files_in(self._tree, folder).items()
        keys = [(path, entry.id) for path, entry in entries if is_go_source(path)]
        unread = [key for key in keys if key not in self._known]
        for (path, blob), source in zip(unread, self._objects.read_many(blob for _, blob in unread), strict=True):
            self._known[path, blob] = GoFile(path, source)
        return [self._known[key] for key in keys]

    def _find_module(self, folder: str) -> tuple[str, gomod.GoMod | None]:
        if text := self._objects.read_file(self._tree, join(folder, "go.mod")):
            try:
                return folder, gomod.parse(text)
            except gomod.GoModError:
                return folder, None
        return self._module(dirname(folder)) if folder else ("", None)
