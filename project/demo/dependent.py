"""The demo's second repository, which only depends on Kubernetes: on a tiny stand-in, from a proxy in a folder."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ...core.environment import with_variables
from ...core.git import Git
from ...core.go.command import ask_go
from ...core.sources import walk
from .repository import DATA, GIT_CONFIG

_MODULE = "k8s.io/client-go"


class DependentRepository:
    """A small program at `root`. The library that it uses moves a package, and gives a function another argument."""

    WORKTREE = ".bump"

    def __init__(self, root: Path) -> None:
        self.root = root

    def fix_call(self) -> None:
        """Give the broken call its new argument, and commit that in the bump's worktree."""
        worktree = self.root / self.WORKTREE
        source = worktree / "main.go"
        source.write_bytes(source.read_bytes().replace(b"Run(2)", b'Run(2, "widgets")'))
        Git(worktree).run("commit", "--all", "--message=Name the queue")


@contextmanager
def dependent_repository(root: Path) -> Generator[DependentRepository]:
    """Build the repository. Meanwhile Go has a module cache of its own, to keep the stand-in out of the user's."""
    with tempfile.TemporaryDirectory() as scratch:
        proxy = Path(scratch, "proxy")
        _write_proxy(proxy / _MODULE / "@v")
        variables = {
            "GOPROXY": proxy.as_uri(),
            "GONOPROXY": "none",
            "GOSUMDB": "off",
            "GOWORK": "off",
            "GOMODCACHE": os.fspath(Path(scratch, "modules")),
            "GOFLAGS": "-modcacherw",
        }
        with with_variables(variables):
            shutil.copytree(DATA / "bump" / "operator", root, copy_function=shutil.copyfile)
            ask_go(["mod", "tidy"], root)
            git = Git(root)
            git.run("init", "--initial-branch=main")
            for key, value in GIT_CONFIG.items():
                git.run("config", key, value)
            git.run("add", ".")
            git.run("commit", "--message=Run a queue")
            yield DependentRepository(root)


def _write_proxy(folder: Path) -> None:
    folder.mkdir(parents=True)
    for source in (DATA / "bump" / "client-go").iterdir():
        version = source.name
        (folder / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
        shutil.copyfile(source / "go.mod", folder / f"{version}.mod")
        with zipfile.ZipFile(folder / f"{version}.zip", "w") as archive:
            for name in walk(source):
                archive.writestr(f"{_MODULE}@{version}/{name}", (source / name).read_bytes())
