"""Listing a project's own files: not vendored, not ignored."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from .config import project_root
from .git.process import Git, GitError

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
    options = ("-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
    listed = Git(folder).attempt("-c", f"core.excludesFile={os.devnull}", "ls-files", *options)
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


def fits_glob(path: str, glob: str) -> bool:
    """Whether a path from the project's root, or a folder above it, fits. `*` stays in a folder and `**` does not."""
    return _compile(glob).match(path) is not None


@cache
def _compile(glob: str) -> re.Pattern[str]:
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", glob.removeprefix("./").strip("/"))
    return re.compile("".join(meanings.get(part) or re.escape(part) for part in parts) + r"(?:/|\Z)", re.DOTALL)
