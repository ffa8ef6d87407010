"""Running git. This is the only module that imports GitPython."""

import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..calls import log_command
from ..errors import KforkError
from . import messages

OLDEST_GIT = (2, 39)

# Git sets these inside hooks and aliases. They would point a command in another worktree back at the caller's.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

# The events that kfork's git commands can raise.
_HOOK_EVENTS = (
    "post-checkout",
    "post-commit",
    "post-index-change",
    "pre-auto-gc",
    "pre-push",
    "prepare-commit-msg",
    "reference-transaction",
)
# This release has hooks in its configuration, and can switch them off only by name.
_GIT_WITHOUT_EVENT_SWITCH = (2, 54)

# Personal configuration must not change a result, or run a program.
_PINNED_SETTINGS = (
    "apply.ignoreWhitespace=no",
    "attr.tree=",
    f"core.attributesFile={os.devnull}",
    "core.bigFileThreshold=512m",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "diff.algorithm=histogram",
    "diff.indentHeuristic=true",
    "diff.suppressBlankEmpty=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    # A driver that nobody has defined gives git's own merge. One called `text` could be the user's.
    "merge.default=kfork-builtin",
    "merge.directoryRenames=conflict",
    "merge.renameLimit=32767",
    "merge.renames=true",
    "merge.renormalize=false",
    "submodule.recurse=false",
    # core.hooksPath does not stop the hooks that the configuration defines.
    *(f"hook.{event}.enabled=false" for event in _HOOK_EVENTS),
)
_COMMAND = ("git", "--literal-pathspecs", *(word for setting in _PINNED_SETTINGS for word in ("-c", setting)))
_PINNED_VARIABLES = {"GIT_ATTR_NOSYSTEM": "1", "GIT_DIFF_OPTS": "", "GIT_OPTIONAL_LOCKS": "0"}


class GitError(KforkError):
    """A git command failed."""

    def __init__(self, command: str, stderr: bytes) -> None:
        error = messages.GIT_FAILED(command=command, stderr=stderr.decode(errors="replace").strip())
        super().__init__(error.cause, error.hint, code=error.code, fields=error.fields)


def subcommand_of(args: Iterable[str]) -> str:
    """Return the subcommand among git's arguments, which may start with options and settings."""
    return next(word for word in args if not word.startswith("-") and "=" not in word)


class GitResult(NamedTuple):
    """The exit code and the output of a git command."""

    code: int
    stdout: bytes
    stderr: bytes


@dataclass(frozen=True)
class GitProcess:
    """A git command that is running, with pipes to its three standard streams."""

    process: "subprocess.Popen[bytes]"
    # GitPython ends the process when this handle is garbage-collected.
    handle: object


class Git:
    """Runs git in one folder, with arguments that never pass through a shell."""

    # By PATH. They are shared by all instances, because asking for one starts a process.
    _versions: ClassVar[dict[str | None, tuple[int, ...]]] = {}

    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        if "git" not in sys.modules:
            # Importing GitPython runs this.
            log_command(("git", "version"))
        try:
            import git
        except ImportError as error:
            raise messages.GIT_NOT_FOUND() from error
        self._env = {**_PINNED_VARIABLES, **(env or {})}
        self._gitpython: Any = git.Git(folder)

    def elsewhere(self, folder: Path, env: Mapping[str, str]) -> "Git":
        """Return a runner for another folder, with `env` added to this one's variables."""
        return Git(folder, {**self._env, **env})

    @property
    def version(self) -> tuple[int, ...]:
        """The version of git, such as (2, 39, 5)."""
        path = os.environ.get("PATH")
        if path not in Git._versions:
            log_command(("git", "version"))
            Git._versions[path] = self._gitpython.version_info
        return Git._versions[path]

    def require_supported_version(self) -> None:
        """Raise an error if the git that is on PATH is too old for kfork."""
        if self.version < OLDEST_GIT:
            found, oldest = (".".join(map(str, version)) for version in (self.version, OLDEST_GIT))
            raise messages.GIT_TOO_OLD(version=found, oldest=oldest)

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> GitProcess:
        """Start a command without waiting for it."""
        # The pinned settings are the same for every command, so they would only hide what matters.
        log_command(("git", *args))
        handle = self._gitpython.execute(
            [*_COMMAND, *self._hooks_off, *args],
            istream=subprocess.PIPE,
            as_process=True,
            env={**self._env, **(env or {})},
        )
        return GitProcess(handle.proc, handle)

    @cached_property
    def _hooks_off(self) -> list[str]:
        """The options that switch off each configured hook by its name, on a git that needs that."""
        if self.version[:2] != _GIT_WITHOUT_EVENT_SWITCH:
            return []
        query = ["git", "config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$"]
        keys: str = self._gitpython.execute(query, env=self._env, with_exceptions=False)
        # Unlike -c, this option takes a name with an = in it. The variable is one whose value is 0.
        return [
            f"--config-env={key.removesuffix('event')}enabled=GIT_OPTIONAL_LOCKS" for key in keys.split("\0") if key
        ]

    def attempt(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> GitResult:
        """Run a command and return its result, whatever its exit code."""
        running = self.start(*args, env=env)
        stdout, stderr = running.process.communicate(stdin)
        return GitResult(running.process.returncode, stdout, stderr)

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: tuple[int, ...] = (0,)
    ) -> bytes:
        """Run a command and return its stdout. Raise GitError if its exit code is not in `ok`."""
        result = self.attempt(*args, stdin=stdin, env=env)
        if result.code not in ok:
            raise GitError(subcommand_of(args), result.stderr or result.stdout)
        return result.stdout

    def text(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: tuple[int, ...] = (0,)
    ) -> str:
        """Run a command and return its stdout, decoded as file names are, without the final line feed."""
        return os.fsdecode(self.run(*args, stdin=stdin, env=env, ok=ok)).removesuffix("\n")

    def records(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """Run a command that was given -z, and return its NUL-terminated records."""
        return os.fsdecode(self.run(*args, env=env)).split("\0")[:-1]
