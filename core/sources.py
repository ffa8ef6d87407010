"""Listing and reading a project's own files: those that are neither vendored nor ignored."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from . import messages
from .config import project_root
from .files import read_up_to
from .git import Git, GitError
from .globs import matches_glob
from .limits import MAX_SOURCE_BYTES, MIB

# Git's arguments to list all files that are not ignored. A personal ignore list must not decide what is checked.
LIST_UNIGNORED = (
    *("-c", f"core.excludesFile={os.devnull}"),
    *("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"),
)
_SKIPPED_FOLDERS = frozenset({".git", "vendor", "node_modules", "site-packages", "__pycache__"})


def own_files(folder: Path, unreadable: Callable[[OSError], None]) -> Iterator[str]:
    """Yield the absolute paths of the project's own files below a folder.

    In a checkout, git decides what is ignored. Symlinks to folders are not followed. `unreadable` is called for each
    folder that can't be listed.
    """
    folder = folder.absolute()
    # An ignored folder is read all the same, since it was asked for by name.
    if (project_root(folder) / ".git").exists() and not _is_ignored(folder):
        yield from _files_known_to_git(folder, unreadable)
        return
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        if ".git" in (*folders, *names) and Path(parent) != folder:
            folders.clear()
            yield from _files_known_to_git(Path(parent), unreadable)
        else:
            folders[:] = sorted(set(folders) - _SKIPPED_FOLDERS)
            yield from (f"{parent}/{name}" for name in sorted(names))


def _is_ignored(folder: Path) -> bool:
    """Return whether git ignores the folder itself."""
    return Git(folder).attempt("--no-literal-pathspecs", "check-ignore", "--quiet", ".").code == 0


def _files_known_to_git(folder: Path, unreadable: Callable[[OSError], None]) -> Iterator[str]:
    """Yield the tracked and the unignored files of a checkout, and of the checkouts nested in it."""
    listed = Git(folder).attempt(*LIST_UNIGNORED)
    if listed.code:
        raise GitError("ls-files", listed.stderr)
    # A folder that git can't open shows only as a warning on stderr.
    for name, reason in re.findall(r"could not open directory '(.*)': (.*)", os.fsdecode(listed.stderr)):
        unreadable(OSError(0, reason, str(project_root(folder) / name)))
    for name in sorted(os.fsdecode(listed.stdout).split("\0")[:-1]):
        path = f"{folder}/{name.removesuffix('/')}"
        if not _SKIPPED_FOLDERS.isdisjoint(name.split("/")) or not os.path.lexists(path):
            continue
        if not os.path.isdir(path):  # noqa: PTH112 - pathlib would double the cost of listing a large tree
            yield path
        elif Path(path, ".git").exists() and not Path(path).is_symlink():
            yield from _files_known_to_git(Path(path), unreadable)


def walk(root: Path) -> Iterator[str]:
    """Yield every file and symlink below `root` and outside .git, relative to `root`."""
    for parent, folders, names in os.walk(root, onerror=_raise):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if name != ".git"]
        yield from (os.path.relpath(f"{parent}/{name}", root) for name in (*names, *links) if name != ".git")


def _raise(error: OSError) -> None:
    raise error


class SelectedFile(NamedTuple):
    """A file that a command's argument selects."""

    # Absolute.
    path: str
    # Relative to the root of its project.
    inside: str
    # Whether it was named itself, rather than found in a folder.
    asked: bool
    # Whether it matches an `exclude` glob.
    excluded: bool


def select_files(
    here: Path, name: str, wanted: Callable[[str], bool], exclude: Sequence[str], unreadable: Callable[[OSError], None]
) -> Iterator[SelectedFile]:
    """Yield the file that the argument `name` names, or that folder's `wanted` files that are not excluded.

    `name` is relative to `here`. A file that is named itself is yielded even if it is excluded.
    """
    root = project_root(here)
    path = Path(os.path.normpath(here.absolute() / name))
    if not path.exists():
        raise messages.PATH_NOT_FOUND(name=name)
    asked = not path.is_dir()
    if not path.is_relative_to(root):
        root = project_root(path.parent if asked else path)
    files = [str(path)] if asked else filter(wanted, own_files(path, unreadable))
    for file in files:
        inside = file.removeprefix(f"{root}/")
        excluded = any(matches_glob(inside, glob) for glob in exclude)
        if asked or not excluded:
            yield SelectedFile(file, inside, asked, excluded)


def read_source(path: str, *, any_kind: bool = False) -> bytes:
    """Read a source file, or raise OSError if it is unreadable or too large.

    A pipe or a device may merely have a source file's name, and reading it could block. So it counts as empty unless
    `any_kind` is set.
    """
    status = os.stat(path)  # noqa: PTH116 - pathlib is too slow for a large tree
    if status.st_size > MAX_SOURCE_BYTES:
        raise OSError(errno.EFBIG, str(messages.SOURCE_TOO_LARGE(mib=MAX_SOURCE_BYTES // MIB)), path)
    if not any_kind and not stat.S_ISREG(status.st_mode):
        return b""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return read_up_to(file, MAX_SOURCE_BYTES, path) if any_kind else file.read()
