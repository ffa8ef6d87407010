"""Opening the trees that copies come from: a Go module that go.mod requires, or a git ref."""

import tempfile
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...core.config import Copy
from ...core.git import Git, Repository
from ...core.go import modules as go_modules
from ...core.sources import walk
from . import messages


class FolderOrigin(NamedTuple):
    """A Go module's files on disk. `revision` is `MODULE@VERSION`, or the folder that replaces the module."""

    revision: str
    folder: Path

    def files(self, path: str) -> list[str]:
        """Return the files at or below a path."""
        top = self.folder / path
        if top.is_dir():
            return sorted(str(Path(path, name)) for name in walk(top) if (top / name).is_file())
        return [path] if top.is_file() else []

    def beside(self, path: str) -> list[str]:
        """Return the files in the folder of a file, itself included."""
        folder = PurePosixPath(path).parent
        return sorted(str(folder / file.name) for file in (self.folder / folder).iterdir() if file.is_file())

    def read(self, path: str) -> bytes:
        """Return a file's content."""
        return (self.folder / path).read_bytes()


class CommitOrigin(NamedTuple):
    """The files of a git commit, whose id is `revision`."""

    revision: str
    repo: Repository

    def files(self, path: str) -> list[str]:
        """Return the regular files at or below a path, without symlinks and submodules."""
        entries = self.repo.git.records("ls-tree", "-r", "-z", "--full-tree", self.revision, "--", path or ".")
        # An entry starts with its mode, which is 100644 or 100755 for a regular file.
        return [entry.partition("\t")[2] for entry in entries if entry.startswith("100")]

    def beside(self, path: str) -> list[str]:
        """Return the files in the folder of a file, itself included."""
        folder = PurePosixPath(path).parent
        return [file for file in self.files(str(folder)) if PurePosixPath(file).parent == folder]

    def read(self, path: str) -> bytes:
        """Return a file's content."""
        return self.repo.git.run("cat-file", "blob", f"{self.revision}:{path}")


Origin = FolderOrigin | CommitOrigin


class Origins:
    """The origins of the project at `root`. Each is opened once, and stays open until `stack` closes."""

    def __init__(self, root: Path, stack: ExitStack) -> None:
        self._root = root
        self._stack = stack
        self._opened: dict[object, Origin] = {}

    def open(self, copy: Copy, revision: str | None = None) -> Origin:
        """Return a copy's origin at the version or ref `revision`, by default the one that the project uses."""
        go_mod = go_mod_of(copy, self._root) if copy.module and not revision else None
        version = revision or copy.ref or ""
        key = (copy.module, go_mod, copy.repository, version)
        if key not in self._opened:
            if copy.module is None:
                self._opened[key] = self._open_commit(copy.repository, version)
            elif go_mod:
                self._opened[key] = self._open_required_module(copy.module, go_mod)
            else:
                self._opened[key] = _download_module(version if "@" in version else f"{copy.module}@{version}")
        return self._opened[key]

    def _open_required_module(self, module: str, go_mod: Path) -> Origin:
        used = go_modules.effective_version(module, go_mod)
        if used is None:
            raise messages.MODULE_NOT_REQUIRED(go_mod=go_mod.relative_to(self._root), module=module)
        if used.version:
            return _download_module(f"{used.path}@{used.version}")
        folder = go_mod.parent / used.path
        if not folder.is_dir():
            raise messages.REPLACEMENT_MISSING(module=module, folder=used.path)
        return FolderOrigin(used.path, folder)

    def _open_commit(self, repository: str | None, ref: str) -> Origin:
        """Open a ref of the project's own repository, of one in a folder, or of one at a URL."""
        folder = self._root / (repository or "")
        if repository and ":" in repository and not folder.exists():
            folder = self._fetch(repository, ref)
            ref = "FETCH_HEAD"
        repo = self._stack.enter_context(Repository(folder))
        return CommitOrigin(repo.resolve(ref, "ref"), repo)

    def _fetch(self, url: str, ref: str) -> Path:
        """Fetch one commit into a temporary repository, as its FETCH_HEAD, and return that repository's folder."""
        folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        git = Git(folder, {"GIT_DIR": str(folder)})
        git.run("init", "--quiet", "--bare", "--template=")
        git.run("fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", url, ref)
        return folder


def go_mod_of(copy: Copy, root: Path) -> Path:
    """Return the go.mod that says which version of a copy's module the project at `root` uses."""
    if go_mod := nearest_go_mod(root, copy.to):
        return go_mod
    raise messages.NO_GO_MOD(path=copy.to)


def nearest_go_mod(root: Path, name: str) -> Path | None:
    """Return the go.mod in or above a path of the project at `root`, or None if there is none."""
    candidates = (root / folder / "go.mod" for folder in (Path(name), *Path(name).parents))
    return next((go_mod for go_mod in candidates if go_mod.is_file()), None)


def _download_module(revision: str) -> Origin:
    return FolderOrigin(revision, go_modules.download(revision))
