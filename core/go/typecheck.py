"""Having Go compile a module's packages and their tests, without linking or running anything."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ..config import Step
from ..git import Repository
from ..notes import Note
from ..steps import run_step
from . import mod as gomod
from .command import documents

_FIELDS = "Dir,GoFiles,CgoFiles,TestGoFiles,XTestGoFiles,Error,DepsErrors"
# Go's errors start with a position, as those of all its tools do.
_POSITION = re.compile(r"(.+?\.go):(\d+)(?::(\d+))?(?:: (.*))?", re.DOTALL)


class CompileError(NamedTuple):
    """One error that Go reports."""

    # From the root of the checkout. For an error with no position, it is the package's folder.
    path: str
    # Counted from 1, or 0 if Go gives none. The column counts bytes.
    line: int
    column: int
    message: str


class TypeCheck(NamedTuple):
    """What came of compiling one module."""

    errors: list[CompileError]
    # The files that were given to the compiler. Those for other systems or build tags are not.
    files: set[str]
    # Whether Go found all the packages that the module imports.
    is_loaded: bool
    # If Go could not even list the packages, how it ended, and what it wrote.
    failure: Note | None = None
    output: str = ""


def type_check(repo: Repository, root: Path, module: str, *, is_tidy: bool = True) -> TypeCheck:
    """Compile the module in the folder `module` of the checkout `root`. Unless it is tidy, Go may edit its go.mod."""
    report = repo.scratch / "packages.json"
    report.write_bytes(b"")
    # A workspace refuses the modules that it does not list, and any that would have to be edited.
    variables = {} if is_tidy and is_in_workspace(root, module) else {"GOWORK": "off"}
    flags = () if is_tidy else ("-mod=mod",)
    # With -gcflags=-e, the compiler does not stop at ten errors.
    listing = ("go", "list", "-e", "-export", "-test", "-buildvcs=false", "-gcflags=-e", f"-json={_FIELDS}", *flags)
    step = Step("build", ("sh", "-c", 'exec "$@" >"$0"', str(report), *listing, "./..."), module or ".")
    result = run_step(step, root, variables, capture=True)
    root = root.resolve()
    errors: list[CompileError] = []
    files: set[str] = set()
    is_loaded = True
    for package in documents(report.read_text(encoding="utf-8")):
        folder = _relative(root, Path(package.get("Dir") or root / module))
        names = (
            name for kind in ("GoFiles", "CgoFiles", "TestGoFiles", "XTestGoFiles") for name in package.get(kind, ())
        )
        files.update(_relative(root, root / folder / name) for name in names)
        for error in filter(None, (package.get("Error"), *package.get("DepsErrors", ()))):
            # Only an error in loading has a position of its own. The compiler's are in the text.
            is_loaded &= not error.get("Pos")
            errors += _errors(error, root, module, folder)
    # A package's errors are repeated for its test variant, and for each package that imports it.
    unique = {error if error.line else error.message: error for error in reversed(errors)}
    failure = None if errors else result.failure
    output = result.output.decode(errors="replace") if failure else ""
    return TypeCheck(sorted(unique.values()), files, is_loaded and not failure, failure, output)


def is_in_workspace(root: Path, module: str) -> bool:
    """Return whether the nearest go.work of the checkout lists a module."""
    for folder in (Path(module), *Path(module).parents):
        if (work := root / folder / "go.work").is_file():
            try:
                used = gomod.parse(work.read_bytes()).folders
            except gomod.GoModError:
                # Go is to say what is wrong with it.
                return True
            return os.path.normpath(module) in (os.path.normpath(folder / place) for place in used)
    return False


def _errors(error: dict[str, Any], root: Path, module: str, folder: str) -> Iterator[CompileError]:
    """Split one package's error into the compiler's own, each with the indented lines that follow it."""
    text = error["Err"].strip()
    parts = [f"{error['Pos']}: {text}"] if error.get("Pos") else re.split(r"\n(?=\S)", text)
    found = [match for part in parts if (match := _POSITION.fullmatch(part))]
    for match in found:
        path, line, column, message = match.groups()
        yield CompileError(_relative(root, root / module / path), int(line), int(column or 0), message or "")
    if not found:
        yield CompileError(folder, 0, 0, text)


def _relative(root: Path, path: Path) -> str:
    return os.path.relpath(path.parent.resolve() / path.name, root)
