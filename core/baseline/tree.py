"""A temporary checkout of the merge base, which is a git repository of its own so that every check can run in it."""

import os
import shutil
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path

from ..checkout import checked_out
from ..config import FILE_NAME
from ..environment import with_variables
from ..git import LOCATION_VARIABLES, Git, Repository
from ..limits import MAX_SOURCE_BYTES
from ..sources import LIST_UNIGNORED


class BaseTree:
    """The files of `commit` at `root`. It borrows the objects of `repo`, and writes nothing there."""

    def __init__(self, repo: Repository, commit: str, root: Path) -> None:
        self.root = root
        self._repo = repo
        self._commit = commit
        self._git_dir = root / ".git"
        locations = (self._git_dir, root, self._git_dir / "index", self._git_dir, "")
        self._git = Git(root, dict(zip(LOCATION_VARIABLES, map(str, locations), strict=True)))
        self._share_history()

    def _share_history(self) -> None:
        original = self._repo.git
        object_format = original.text("rev-parse", "--show-object-format")
        # The refs are written below as a file, whatever format the user prefers.
        env = {"GIT_DEFAULT_REF_FORMAT": "files"}
        self._git.run("init", "--quiet", "--template=", f"--object-format={object_format}", env=env)
        (self._git_dir / "objects/info/alternates").write_bytes(os.fsencode(self._repo.common_dir / "objects") + b"\n")
        if (self._repo.common_dir / "shallow").exists():
            shutil.copy(self._repo.common_dir / "shallow", self._git_dir)
        (self._git_dir / "packed-refs").write_bytes(original.run("for-each-ref", "--format=%(objectname) %(refname)"))
        self._git.run("update-ref", "--no-deref", "HEAD", self._commit)
        self._git.run("read-tree", self._commit)

    @cached_property
    def renames(self) -> dict[str, str]:
        """The old path of each file that was renamed since, by its path in the user's checkout, committed or not."""
        checkout = self._repo.root
        assert checkout is not None
        before = set(self._git.records("ls-files", "-z"))
        gone = [name for name in before if not os.path.lexists(checkout / name)]
        added = [name for name in set(self._repo.git.records(*LIST_UNIGNORED)) - before if _is_source(checkout / name)]
        if not gone or not added:
            return {}
        index = shutil.copy(self._git_dir / "index", self._git_dir / "renames-index")
        git = self._git.elsewhere(checkout, {"GIT_WORK_TREE": str(checkout), "GIT_INDEX_FILE": str(index)})
        for names, options in ((gone, ["--force-remove"]), (added, ["--add", "--replace"])):
            request = b"".join(os.fsencode(name) + b"\0" for name in names)
            git.run("-c", "core.safecrlf=false", "update-index", "-z", *options, "--stdin", stdin=request)
        fields = git.records("diff-index", "--cached", "-z", "--raw", "-M", "--diff-filter=R", self._commit, "--")
        # Each rename is three records: a header, the old path and the new path.
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    @contextmanager
    def with_settings_of(self, project: Path) -> Generator[None]:
        """Put another project's kfork.toml, or its lack of one, in place of the tree's own for the block."""
        file, saved = self.root / FILE_NAME, self._git_dir / FILE_NAME
        # It is moved and not overwritten, since it may be a link to a file of the user's.
        if os.path.lexists(file):
            file.rename(saved)
        try:
            if (project / FILE_NAME).exists():
                shutil.copyfile(project / FILE_NAME, file)
            yield
        finally:
            file.unlink(missing_ok=True)
            if os.path.lexists(saved):
                saved.rename(file)


def _is_source(path: Path) -> bool:
    """Return whether a path is a regular file that a check could read."""
    is_regular = os.access(path, os.R_OK) and path.is_file() and not path.is_symlink()
    return is_regular and path.stat().st_size <= MAX_SOURCE_BYTES


@contextmanager
def base_tree(repo: Repository, commit: str) -> Generator[BaseTree]:
    """Check a commit out in a temporary folder, and delete that on exit."""
    # A go.mod or a copy may point at a checkout beside this one.
    with checked_out(repo, commit, with_siblings=True) as root:
        yield BaseTree(repo, commit, root.resolve())


def outside_hook() -> AbstractContextManager[None]:
    """Unset, for the block, the variables with which a git hook would point a check back at the user's repository."""
    return with_variables(dict.fromkeys(LOCATION_VARIABLES))
