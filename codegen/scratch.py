"""A throwaway copy of a work tree, as it is now, in which generators can do no harm."""

import os
import re
import shutil
import stat
import tempfile
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..core.git import LOCATION_VARIABLES, Git
from ..core.sources import LIST_UNIGNORED, fits_glob, walk

# Changes whenever a file is written, even with the same content.
Stamp = tuple[int, int, int, int]


def stamp(path: Path) -> Stamp | None:
    try:
        found = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_ino, found.st_mtime_ns, found.st_size, found.st_mode


class Scratch:
    def __init__(self, original: Path, root: Path) -> None:
        self.original, self.root = original, root
        self.is_checkout = (original / ".git").exists()
        # Each copied file, as it was in the original.
        self.copied: dict[str, Stamp | None] = {}
        self._began = time.time_ns()

    def has_changed_since(self, name: str) -> bool:
        """Whether the user's file was touched after the copy was made."""
        found = stamp(self.original / name)
        return found != self.copied[name] if name in self.copied else bool(found and found[1] > self._began)

    def is_tracked(self, name: str) -> bool:
        return self.is_checkout and bool(Git(self.original).run("ls-files", "--", name))

    def stamps(self) -> dict[str, Stamp | None]:
        return {name: stamp(self.root / name) for name in walk(self.root)}

    def ignored(self, names: Sequence[str]) -> set[str]:
        if not self.is_checkout or not names:
            return set()
        stdin = b"".join(os.fsencode(f"./{name}") + b"\0" for name in names)
        command = ("--no-literal-pathspecs", "-c", f"core.excludesFile={os.devnull}", "check-ignore", "-z", "--stdin")
        listed = self._git().run(*command, stdin=stdin, ok=(0, 1))
        return {name.removeprefix("./") for name in os.fsdecode(listed).split("\0")}

    def _git(self) -> Git:
        # A hook that runs kfork sets these to the user's own.
        places = (self.root / ".git", self.root, self.root / ".git/index", self.root / ".git", "")
        return Git(self.root, dict(zip(LOCATION_VARIABLES, map(str, places), strict=True)))

    def fill(self, also: Sequence[str]) -> None:
        self.root.mkdir()
        names = dict.fromkeys(_unignored(self.original) if self.is_checkout else walk(self.original))
        if also:
            names |= dict.fromkeys(name for name in walk(self.original) if any(fits_glob(name, glob) for glob in also))
        for name in names:
            self._copy(name)
        if self.is_checkout:
            self._borrow_history()
        self._link_siblings()

    def _copy(self, name: str) -> None:
        source, copy = self.original / name, self.root / name
        found = stamp(source)
        if found is None or not (stat.S_ISREG(found[3]) or stat.S_ISLNK(found[3])):
            return
        self.copied[name] = found
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not source.is_symlink():
            shutil.copy2(source, copy)
            return
        # No link may lead back into the user's tree.
        target = Path(os.path.realpath(source))
        inside = target.is_relative_to(self.original)
        spelled = source.readlink()
        stays = not spelled.is_absolute() and not os.path.normpath(Path(name).parent / spelled).startswith("..")
        copy.symlink_to(spelled if stays else self.root / target.relative_to(self.original) if inside else target)

    def _borrow_history(self) -> None:
        """Scripts ask git for the root, the files and the version. This repository only reads the user's objects."""
        theirs, ours = Git(self.original), self._git()
        common = Path(theirs.text("rev-parse", "--path-format=absolute", "--git-common-dir"))
        ours.run(
            "init", "--quiet", "--template=", f"--object-format={theirs.text('rev-parse', '--show-object-format')}"
        )
        (self.root / ".git/objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
        if (common / "shallow").exists():
            shutil.copy(common / "shallow", self.root / ".git")
        (self.root / ".git/packed-refs").write_bytes(theirs.run("for-each-ref", "--format=%(objectname) %(refname)"))
        if head := theirs.text("rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1)):
            ours.run("update-ref", "--no-deref", "HEAD", head)
        ours.run("update-index", "-z", "--index-info", stdin=theirs.run("ls-files", "-z", "--stage"))

    def _link_siblings(self) -> None:
        """A fork's go.mod often replaces a module with a checkout beside its own."""
        for name in self.copied:
            if name.rpartition("/")[2] in ("go.mod", "go.work") and (self.root / name).is_file():
                for relative in re.findall(r"\.\./[^\s\"]+", (self.root / name).read_text(errors="replace")):
                    parts = Path(os.path.normpath(Path(name).parent / relative)).parts
                    if parts[:1] == ("..",) and parts[1:2] not in ((), ("..",)):
                        link = self.root.parent / parts[1]
                        if not os.path.lexists(link):
                            link.symlink_to(self.original.parent / parts[1])


def _unignored(root: Path) -> Iterator[str]:
    for name in Git(root).records(*LIST_UNIGNORED):
        path = root / name
        if path.is_symlink() or not path.is_dir():
            yield name
        elif (path / ".git").exists():
            yield from (f"{name.removesuffix('/')}/{inner}" for inner in _unignored(path))


@contextmanager
def scratch_copy(root: Path, also: Sequence[str]) -> Generator[Scratch]:
    """`also` are globs of ignored files to take along."""
    root = root.resolve()
    with tempfile.TemporaryDirectory(prefix="kfork-verify-", ignore_cleanup_errors=True) as folder:
        # Generators derive import paths from the folder's name.
        scratch = Scratch(root, Path(folder).resolve() / (root.name or "root"))
        scratch.fill(also)
        yield scratch
