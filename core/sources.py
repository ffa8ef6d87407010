"""Listing a project's own files: not vendored, not ignored."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .config import project_root
from .errors import KforkError
from .files import read_up_to
from .git import Git, GitError
from .limits import MAX_SOURCE_BYTES, MIB

# The arguments of git. A personal ignore list must not decide what is checked.
LIST_UNIGNORED = (
    *("-c", f"core.excludesFile={os.devnull}"),
    *("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"),
)
_NOT_OURS = frozenset({".git", "vendor", "node_modules", "site-packages", "__pycache__"})


def own_files(folder: Path, unreadable: Callable[[OSError], None]) -> Iterator[str]:
    """Absolute paths. In a checkout, git says what is ignored. Symlinks to folders are not followed."""
    if (project_root(folder) / ".git").exists() and not _is_ignored(folder):
        yield from _known_to_git(folder, unreadable)
        return
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        if ".git" in (*folders, *names) and Path(parent) != folder:
            folders.clear()
            yield from _known_to_git(Path(parent), unreadable)
        else:
            folders[:] = sorted(set(folders) - _NOT_OURS)
            yield from (f"{parent}/{name}" for name in sorted(names))


def _is_ignored(folder: Path) -> bool:
    """A folder that was asked for by name is read even so."""
    return Git(folder).attempt("--no-literal-pathspecs", "check-ignore", "--quiet", ".").code == 0


def _known_to_git(folder: Path, unreadable: Callable[[OSError], None]) -> Iterator[str]:
    listed = Git(folder).attempt(*LIST_UNIGNORED)
    if listed.code:
        raise GitError("ls-files", listed.stderr)
    # Git only warns about a folder that it can't open.
    for name, why in re.findall(r"could not open directory '(.*)': (.*)", os.fsdecode(listed.stderr)):
        unreadable(OSError(0, why, str(project_root(folder) / name)))
    for name in sorted(os.fsdecode(listed.stdout).split("\0")[:-1]):
        path = f"{folder}/{name.removesuffix('/')}"
        if not _NOT_OURS.isdisjoint(name.split("/")) or not os.path.lexists(path):
            continue
        if not os.path.isdir(path):  # noqa: PTH112 - pathlib would double the cost of listing a large tree
            yield path
        elif Path(path, ".git").exists() and not Path(path).is_symlink():
            yield from _known_to_git(Path(path), unreadable)


def walk(root: Path) -> Iterator[str]:
    """Files and symlinks, from `root`."""
    for parent, folders, names in os.walk(root, onerror=_raise):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        folders[:] = [name for name in folders if name != ".git"]
        yield from (os.path.relpath(f"{parent}/{name}", root) for name in (*names, *links) if name != ".git")


def _raise(error: OSError) -> None:
    raise error


class Chosen(NamedTuple):
    path: str
    # From the root of its project.
    inside: str
    # Whether it was named itself, rather than found in a folder.
    asked: bool
    excluded: bool


def chosen_files(
    here: Path, name: str, wanted: Callable[[str], bool], exclude: Sequence[str], unreadable: Callable[[OSError], None]
) -> Iterator[Chosen]:
    """The file that an argument names, or the `wanted` files of that folder that are not excluded."""
    path, root = Path(os.path.normpath(here / name)), project_root(here)
    if not path.exists():
        raise KforkError(f"{name} does not exist", "Name files or folders.")
    asked = not path.is_dir()
    top = root if path.is_relative_to(root) else project_root(path.parent if asked else path)
    for file in [str(path)] if asked else filter(wanted, own_files(path, unreadable)):
        inside = file.removeprefix(f"{top}/")
        excluded = any(fits_glob(inside, glob) for glob in exclude)
        if asked or not excluded:
            yield Chosen(file, inside, asked, excluded)


def read_source(path: str, *, any_kind: bool = False) -> bytes:
    """Unless `any_kind`, nothing for a pipe or a device, which may merely have a source file's name."""
    found = os.stat(path)  # noqa: PTH116 - as above
    if found.st_size > MAX_SOURCE_BYTES:
        raise OSError(errno.EFBIG, f"it is larger than {MAX_SOURCE_BYTES // MIB} MiB", path)
    if not any_kind and not stat.S_ISREG(found.st_mode):
        return b""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        return read_up_to(file, MAX_SOURCE_BYTES, path) if any_kind else file.read()


def fits_glob(path: str, glob: str, *, whole: bool = False) -> bool:
    """Whether a path from the project's root, or a folder above it, fits. `*` stays in a folder and `**` does not.

    With `whole`, only the path itself counts.
    """
    return (_compile(glob).fullmatch if whole else _compile(glob).match)(path) is not None


@cache
def _compile(glob: str) -> re.Pattern[str]:
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").strip("/"))
    return re.compile("".join(meanings.get(part) or re.escape(part) for part in parts) + r"(?:/|\Z)", re.DOTALL)
