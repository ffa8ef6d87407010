"""Finding out whether a generator needs its old outputs, because Go code that it builds or tidies imports them."""

from collections.abc import Collection, Iterator
from itertools import pairwise
from posixpath import dirname, normpath

from ...core.go import syntax
from ...core.go.derived import is_go_source
from .inventory import Inventory
from .recipes import Recipes

_BUILDING_COMMANDS = {("go", "build"), ("go", "install"), ("go", "run")}


def program_that_imports(inventory: Inventory, recipes: Recipes, outputs: Collection[str]) -> str | None:
    """Return the folder of a program that the recipes build, and that needs one of the outputs to compile."""
    output_folders = {dirname(path) for path in outputs if path.endswith(".go")}
    for program in _built_programs(inventory, recipes):
        if not output_folders.isdisjoint(_with_imports(inventory, program)):
            return program or "."
    return None


def tidies_outputs(inventory: Inventory, recipes: Recipes, outputs: Collection[str]) -> bool:
    """Return whether the recipes run `go mod tidy`, and some package would be missing without the outputs."""
    if not any(("mod", "tidy") in pairwise(command) for command in recipes.commands):
        return False
    # A package that keeps a hand-written file still resolves.
    kept = {dirname(path) for path in inventory.paths if is_go_source(path) and path not in outputs}
    return any(is_go_source(path) and dirname(path) not in kept for path in outputs)


def _built_programs(inventory: Inventory, recipes: Recipes) -> Iterator[str]:
    """Yield the folders of the main packages that a `go build`, `go install` or `go run` may name."""
    building = [command for command in recipes.commands if not _BUILDING_COMMANDS.isdisjoint(pairwise(command))]
    words = {word for command in building for word in command}
    for folder in sorted({dirname(path) for path in inventory.containing("package main") if is_go_source(path)}):
        is_named = any(_names_folder(word, folder) for word in words if "/" in word)
        if is_named and any(syntax.text(file.package) == "main" for file in inventory.go.files(folder)):
            yield folder


def _names_folder(word: str, folder: str) -> bool:
    """Return whether a word may stand for a folder. The working directory is not known, so their ends are compared."""
    path = normpath(dirname(word) if word.endswith(".go") else word).lstrip("/")
    if path.endswith("/..."):
        return f"/{path.removesuffix('...')}" in f"/{folder}/"
    return f"/{folder}".endswith(f"/{path}") or path.endswith(f"/{folder}")


def _with_imports(inventory: Inventory, start: str) -> Iterator[str]:
    """Yield a package's folder, and those of the project's packages that it imports, however indirectly."""
    seen = {start}
    waiting = [start]
    while waiting:
        folder = waiting.pop()
        yield folder
        files = (file for file in inventory.go.files(folder) if not file.is_test)
        imported = {inventory.go.folder_of(path, file) for file in files for _, path in file.imports}
        new = {other for other in imported if other is not None} - seen
        seen |= new
        waiting += new
