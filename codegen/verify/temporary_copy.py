"""A temporary copy of a project, uncommitted edits included, in which generators run without changing the original.

A file's `name` is its path from the project's root, which is the same in the copy and in the original.
"""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...core.git import LOCATION_VARIABLES, Git
from ...core.globs import matches_glob
from ...core.sources import LIST_UNIGNORED, walk
from ..go_mod import local_folders


class FileStamp(NamedTuple):
    """The metadata of a file that changes whenever it is written, even with the same content."""

    inode: int
    modified_ns: int
    size: int
    mode: int


def _stamp(path: Path) -> FileStamp | None:
    """Return the stamp of a file or of a symlink itself, or None if nothing is there."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return FileStamp(status.st_ino, status.st_mtime_ns, status.st_size, status.st_mode)


class TemporaryCopy:
    """A copy at `root` of the project at `original`. Make one with `temporary_copy`."""

    def __init__(self, original: Path, root: Path) -> None:
        self.original = original
        self.root = root
        self.is_checkout = (original / ".git").exists()
        # The stamp that each copied file had in the original.
        self._copied: dict[str, FileStamp] = {}
        self._started_ns = time.time_ns()

    def original_has_changed(self, name: str) -> bool:
        """Return whether a file of the original was written after the copy was made."""
        current = _stamp(self.original / name)
        if name in self._copied:
            return current != self._copied[name]
        return current is not None and current.modified_ns > self._started_ns

    def is_tracked(self, name: str) -> bool:
        """Return whether git tracks a file in the original."""
        return self.is_checkout and bool(Git(self.original).run("ls-files", "--", name))

    def stamps(self) -> dict[str, FileStamp | None]:
        """Return the stamp of every file in the copy."""
        return {name: _stamp(self.root / name) for name in walk(self.root)}

    def ignored(self, names: Sequence[str]) -> set[str]:
        """Return those of the names that git ignores in the copy. The user's personal ignore list does not count."""
        if not self.is_checkout or not names:
            return set()
        stdin = b"".join(os.fsencode(f"./{name}") + b"\0" for name in names)
        command = ("--no-literal-pathspecs", "-c", f"core.excludesFile={os.devnull}", "check-ignore", "-z", "--stdin")
        listed = self._git().run(*command, stdin=stdin, ok=(0, 1))
        return {name.removeprefix("./") for name in os.fsdecode(listed).split("\0")}

    def populate(self, include_ignored: Sequence[str]) -> None:
        """Copy the files that git does not ignore, and those that match a glob of `include_ignored`."""
        self.root.mkdir()
        names = list(_unignored_files(self.original) if self.is_checkout else walk(self.original))
        if include_ignored:
            names += [name for name in walk(self.original) if matches_any(name, include_ignored)]
        for name in dict.fromkeys(names):
            self._copy_file(name)
        if self.is_checkout:
            self._share_history()
        self._link_sibling_folders()

    def _git(self) -> Git:
        """Return git for the copy. Its location is explicit, since a hook that runs kfork sets the original's."""
        git_dir = self.root / ".git"
        locations = (git_dir, self.root, git_dir / "index", git_dir, "")
        return Git(self.root, dict(zip(LOCATION_VARIABLES, map(str, locations), strict=True)))

    def _copy_file(self, name: str) -> None:
        """Copy a regular file or a symlink, and skip anything else."""
        source = self.original / name
        destination = self.root / name
        stamp = _stamp(source)
        if stamp is None or not (stat.S_ISREG(stamp.mode) or stat.S_ISLNK(stamp.mode)):
            return
        self._copied[name] = stamp
        destination.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            destination.symlink_to(self._link_target(name))
        else:
            shutil.copy2(source, destination)

    def _link_target(self, name: str) -> Path:
        """Return the target for the copy of a symlink, which must not lead back into the original."""
        link = self.original / name
        written = link.readlink()
        leaves_project = written.is_absolute() or os.path.normpath(Path(name).parent / written).startswith("..")
        if not leaves_project:
            return written
        resolved = Path(os.path.realpath(link))
        if resolved.is_relative_to(self.original):
            return self.root / resolved.relative_to(self.original)
        return resolved

    def _share_history(self) -> None:
        """Make the copy a git repository with the original's refs and index, which borrows the original's objects.

        Generators' scripts ask git for the root, the files and the version.
        """
        original = Git(self.original)
        copy = self._git()
        git_dir = self.root / ".git"
        common_dir = Path(original.text("rev-parse", "--path-format=absolute", "--git-common-dir"))
        object_format = original.text("rev-parse", "--show-object-format")
        copy.run("init", "--quiet", "--template=", f"--object-format={object_format}")
        (git_dir / "objects/info/alternates").write_bytes(os.fsencode(common_dir / "objects") + b"\n")
        if (common_dir / "shallow").exists():
            shutil.copy(common_dir / "shallow", git_dir)
        (git_dir / "packed-refs").write_bytes(original.run("for-each-ref", "--format=%(objectname) %(refname)"))
        if head := original.text("rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1)):
            copy.run("update-ref", "--no-deref", "HEAD", head)
        copy.run("update-index", "-z", "--index-info", stdin=original.run("ls-files", "-z", "--stage"))

    def _link_sibling_folders(self) -> None:
        """Link, beside the copy, each folder beside the original that a go.mod or a go.work points at.

        A fork's go.mod often replaces a module with a checkout beside its own.
        """
        for name in self._copied:
            if name.rpartition("/")[2] not in ("go.mod", "go.work") or not (self.root / name).is_file():
                continue
            for folder in local_folders((self.root / name).read_bytes()):
                match Path(os.path.normpath(Path(name).parent / folder)).parts:
                    case ("..", sibling, *_) if sibling != ".." and not os.path.lexists(self.root.parent / sibling):
                        (self.root.parent / sibling).symlink_to(self.original.parent / sibling)
                    case _:
                        pass


def matches_any(name: str, globs: Sequence[str]) -> bool:
    """Return whether a file, or a folder above it, matches one of the globs."""
    return any(matches_glob(name, glob) for glob in globs)


def _unignored_files(root: Path) -> Iterator[str]:
    """Yield the files that git does not ignore, including those of submodules and other nested checkouts."""
    for name in Git(root).records(*LIST_UNIGNORED):
        path = root / name
        if path.is_symlink() or not path.is_dir():
            yield name
        elif (path / ".git").exists():
            yield from (f"{name.removesuffix('/')}/{inner}" for inner in _unignored_files(path))


@contextmanager
def temporary_copy(root: Path, include_ignored: Sequence[str]) -> Generator[TemporaryCopy]:
    """Copy the project at `root`, and delete the copy on exit. `include_ignored` has globs of ignored files to copy."""
    root = root.resolve()
    temporary = tempfile.TemporaryDirectory(prefix="kfork-verify-", ignore_cleanup_errors=True)
    try:
        with temporary as folder:
            # The copy keeps the folder's name, because generators derive import paths from it.
            copy = TemporaryCopy(root, Path(folder).resolve() / (root.name or "root"))
            copy.populate(include_ignored)
            yield copy
    finally:
        # Deleting a large tree takes long enough for a signal to interrupt it.
        temporary.cleanup()
