"""Building the demo's repository from the patch files in `patches/demo`, and playing its maintainer."""

import os
import shutil
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ...core.files import is_occupied, read_text
from ...core.git import LOCATION_VARIABLES, Git
from . import messages

DATA = Path(__file__).parents[2] / "patches" / "demo"
_DEFAULT_FOLDER = "kfork-demo"
GIT_CONFIG = {"user.name": "kfork demo", "user.email": "demo@example.com", "commit.gpgSign": "false"}


class DemoConflict(NamedTuple):
    """A file that the demo resolved, and its lines from the first conflict marker to the last before it did."""

    path: str
    lines: list[str]


class DemoRepository:
    """A small Go project with two upstream releases, and a fork of the first."""

    OLD_TAG = "v1.0.0"
    NEW_TAG = "v1.1.0"
    OLD_BRANCH = "fork-1.0"
    NEW_BRANCH = "fork-1.1"
    # These are inside the repository, which is the only place that the demo may write to.
    WORKTREE = ".rebase"
    REPORT_FOLDER = "review"
    DEPENDENT_FOLDER = "operator"

    def __init__(self, root: Path) -> None:
        self.root = root
        self._git = Git(root)

    @classmethod
    def build(cls, folder: Path | None) -> "DemoRepository":
        """Build the repository in `folder`, which must be new or empty. By default it is a new `kfork-demo` folder.

        From then on, this whole process ignores the user's git configuration.
        """
        _isolate_from_git_config()
        demo = cls(_make_empty_folder(folder or _unused_default_folder()))
        demo._create_history()
        return demo

    def resolve_conflicts(self) -> list[DemoConflict]:
        """Resolve and stage each file at which the rebase has stopped, using the prepared resolutions."""
        from ...rebase import status

        result = status(self.root)
        if result is None or result.stopped_at is None:
            return []
        worktree = self.root / self.WORKTREE
        conflicts: list[DemoConflict] = []
        for path in result.stopped_at.conflicts:
            conflicts.append(DemoConflict(path, _marked_lines(read_text(worktree / path))))
            shutil.copyfile(DATA / "resolution" / path, worktree / path)
            Git(worktree).run("add", "--", path)
        return conflicts

    def switch_to_new_branch(self) -> None:
        """Check out the branch that the rebase made."""
        self._git.run("switch", self.NEW_BRANCH)

    def commit_fixes(self) -> None:
        """Commit what the `--fix` commands changed, as one more patch of the fork."""
        self._git.run("commit", "--all", "--message=UPSTREAM: <carry>: follow Kubernetes 1.32")

    def require_exit_code(self, command: str, *, actual: int, expected: int) -> None:
        """Raise an error if a kfork command ended otherwise than the scenario needs."""
        if actual != expected:
            raise messages.UNEXPECTED_EXIT(command=command, root=self.root)

    def _create_history(self) -> None:
        """Commit and tag both upstream releases, and leave the fork's branch checked out."""
        self._git.run("init", "--initial-branch=upstream")
        (self.root / ".git/info").mkdir(exist_ok=True)
        (self.root / ".git/info/exclude").write_text(f"/{self.REPORT_FOLDER}/\n/{self.DEPENDENT_FOLDER}/\n")
        for key, value in GIT_CONFIG.items():
            self._git.run("config", key, value)
        for tag in (self.OLD_TAG, self.NEW_TAG):
            self._commit_series(f"upstream-{tag}")
            self._git.run("tag", tag)
        self._git.run("switch", "--create", self.OLD_BRANCH, self.OLD_TAG)
        self._commit_series("fork")

    def _commit_series(self, name: str) -> None:
        files = sorted((DATA / name).glob("*.patch"))
        self._git.run("am", "--committer-date-is-author-date", *map(str, files))


def _isolate_from_git_config() -> None:
    """Keep the user's git settings out, so that the demo needs no identity and asks for no signing key."""
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    for name in LOCATION_VARIABLES:
        os.environ.pop(name, None)


def _unused_default_folder() -> Path:
    """Return the first of kfork-demo, kfork-demo-2 and so on that does not exist."""
    folder = Path(_DEFAULT_FOLDER)
    numbers = count(2)
    while folder.exists():
        folder = Path(f"{_DEFAULT_FOLDER}-{next(numbers)}")
    return folder


def _make_empty_folder(folder: Path) -> Path:
    """Create a folder unless it is there and empty, and return its absolute path."""
    if is_occupied(folder):
        raise messages.FOLDER_OCCUPIED(folder=folder)
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def _marked_lines(text: str) -> list[str]:
    """Return the lines from the first conflict marker to the last."""
    start = text.index("<<<<<<<")
    end = text.index("\n", text.rindex(">>>>>>>"))
    return text[start:end].split("\n")
