"""Where copies come from: a Go module that go.mod requires, or a git ref."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from ...core.config import Copy
from ...core.errors import KforkError
from ...core.git import Git, Repository
from ...core.sources import walk

T = TypeVar("T")


class Origin(NamedTuple):
    # A module's path and version, a folder that replaces it, or a commit.
    revision: str
    # The files at or below a path.
    files: Callable[[str], list[str]]
    read: Callable[[str], bytes]


class _Module(Struct, rename="pascal", frozen=True):
    path: str = ""
    version: str = ""


class _Replace(Struct, rename="pascal"):
    old: _Module
    new: _Module


class _GoMod(Struct, rename="pascal"):
    require: list[_Module] | None = None
    replace: list[_Replace] | None = None


class _Download(Struct, rename="pascal"):
    dir: str = ""
    error: str = ""


class Origins:
    """Each is opened once, and stays open until `stack` closes."""

    def __init__(self, root: Path, stack: ExitStack) -> None:
        self._root, self._stack = root, stack
        self._open: dict[object, Origin] = {}

    def of(self, copy: Copy, revision: str | None = None) -> Origin:
        """`revision` is another version or ref than the current one."""
        go_mod = self._go_mod(copy) if copy.module and not revision else None
        key = copy.module, go_mod, copy.repository, revision or copy.ref
        if key not in self._open:
            if copy.module is None:
                self._open[key] = self._from_git(copy.repository, revision or copy.ref or "")
            elif go_mod:
                self._open[key] = self._required(copy.module, go_mod)
            else:
                self._open[key] = self._download(revision if "@" in str(revision) else f"{copy.module}@{revision}")
        return self._open[key]

    def _go_mod(self, copy: Copy) -> Path:
        folders = (self._root / folder for folder in (Path(copy.to), *Path(copy.to).parents))
        found = next((folder / "go.mod" for folder in folders if (folder / "go.mod").is_file()), None)
        if found is None:
            raise KforkError(f"no go.mod is above {copy.to}", "Copy from a git `ref` instead, or add a go.mod.")
        return found

    def _required(self, module: str, go_mod: Path) -> Origin:
        parsed = self._go(_GoMod, "mod", "edit", "-json", str(go_mod))
        required = next((row for row in parsed.require or () if row.path == module), None)
        if required is None:
            shown = go_mod.relative_to(self._root)
            raise KforkError(f"{shown} does not require {module}", "Check `module`, or add the requirement.")
        replaced = {row.old: row.new for row in parsed.replace or ()}
        actual = replaced.get(required) or replaced.get(_Module(module)) or required
        if actual.version:
            return self._download(f"{actual.path}@{actual.version}")
        if not (go_mod.parent / actual.path).is_dir():
            raise KforkError(f"{module} is replaced by {actual.path}, which is not there", "Check that folder out.")
        return _folder(go_mod.parent / actual.path, actual.path)

    def _download(self, revision: str | None) -> Origin:
        found = self._go(_Download, "mod", "download", "-json", "--", str(revision))
        if not found.dir:
            raise KforkError(f"cannot download {revision}: {found.error}", "Check the version, and GOPROXY.")
        return _folder(Path(found.dir), str(revision))

    def _go(self, shape: type[T], *arguments: str) -> T:
        # Outside the project, so that its go.mod and go.sum stay as they are.
        with tempfile.TemporaryDirectory() as outside:
            try:
                env = os.environ | {"GOWORK": "off", "GO111MODULE": "on"}
                ran = subprocess.run(["go", *arguments], cwd=outside, env=env, capture_output=True, check=False)
            except FileNotFoundError as error:
                raise KforkError("a copy from a module needs `go`", "Install Go, and put it on PATH.") from error
        try:
            return msgspec.json.decode(ran.stdout, type=shape)
        except msgspec.DecodeError as error:
            cause = f"go {' '.join(arguments[:2])} failed: {ran.stderr.decode(errors='replace').strip()}"
            raise KforkError(cause, "Fix what go reports.") from error

    def _from_git(self, repository: str | None, ref: str) -> Origin:
        folder, name = self._root / (repository or ""), ref
        if repository and ":" in repository and not folder.exists():
            folder, name = Path(self._stack.enter_context(tempfile.TemporaryDirectory())), "FETCH_HEAD"
            git = Git(folder, {"GIT_DIR": str(folder)})
            git.run("init", "--quiet", "--bare", "--template=")
            git.run("fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", repository, ref)
        repo = self._stack.enter_context(Repository(folder))
        commit = repo.resolve(name, "ref")

        def files(path: str) -> list[str]:
            rows = repo.git.records("ls-tree", "-r", "-z", "--full-tree", commit, "--", path or ".")
            return [row.partition("\t")[2] for row in rows if row.startswith("100")]

        def read(path: str) -> bytes:
            return repo.git.run("cat-file", "blob", f"{commit}:{path}")

        return Origin(commit, files, read)


def _folder(folder: Path, revision: str) -> Origin:
    def files(path: str) -> list[str]:
        if not (folder / path).is_dir():
            return [path] if (folder / path).is_file() else []
        return sorted(str(Path(path, name)) for name in walk(folder / path) if (folder / path / name).is_file())

    def read(path: str) -> bytes:
        return (folder / path).read_bytes()

    return Origin(revision, files, read)
