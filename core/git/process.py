"""Running git. This is the only module that imports GitPython."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import KforkError

OLDEST_GIT = (2, 39)

# Set inside hooks and aliases. They would point a command in another work tree back at the caller's.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")

_PINNED_SETTINGS = (
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "diff.algorithm=histogram",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "merge.directoryRenames=conflict",
    "merge.renameLimit=32767",
    "merge.renames=true",
    "submodule.recurse=false",
)
_COMMAND = ("git", "--literal-pathspecs", *(word for setting in _PINNED_SETTINGS for word in ("-c", setting)))
_PINNED_VARIABLES = {"GIT_DIFF_OPTS": "", "GIT_OPTIONAL_LOCKS": "0"}


class GitError(KforkError):
    def __init__(self, command: str, stderr: bytes) -> None:
        super().__init__(
            f"git {command} failed: {stderr.decode(errors='replace').strip()}",
            "Fix what git reports, then run the command again.",
        )


class Finished(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes


@dataclass(frozen=True)
class Running:
    process: "subprocess.Popen[bytes]"
    # GitPython ends the process when this handle is collected.
    handle: object


class Git:
    """Runs git in one folder, with arguments that never pass through a shell."""

    def __init__(self, folder: Path, env: Mapping[str, str] | None = None) -> None:
        try:
            import git
        except ImportError as error:
            raise KforkError("git was not found", "Install git and put it on PATH.") from error
        self._env = {**_PINNED_VARIABLES, **(env or {})}
        self._gitpython: Any = git.Git(folder)

    def require_supported_version(self) -> None:
        found: tuple[int, ...] = self._gitpython.version_info
        if found < OLDEST_GIT:
            raise KforkError(
                f"git {'.'.join(map(str, found))} is too old to merge without a checkout",
                f"Install git {'.'.join(map(str, OLDEST_GIT))} or newer.",
            )

    def start(self, *args: str, env: Mapping[str, str] | None = None) -> Running:
        handle = self._gitpython.execute(
            [*_COMMAND, *args], istream=subprocess.PIPE, as_process=True, env={**self._env, **(env or {})}
        )
        return Running(handle.proc, handle)

    def attempt(self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> Finished:
        running = self.start(*args, env=env)
        stdout, stderr = running.process.communicate(stdin)
        return Finished(running.process.returncode, stdout, stderr)

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: tuple[int, ...] = (0,)
    ) -> bytes:
        finished = self.attempt(*args, stdin=stdin, env=env)
        if finished.code not in ok:
            command = next(word for word in args if not word.startswith("-") and "=" not in word)
            raise GitError(command, finished.stderr or finished.stdout)
        return finished.stdout

    def text(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: tuple[int, ...] = (0,)
    ) -> str:
        return os.fsdecode(self.run(*args, stdin=stdin, env=env, ok=ok)).removesuffix("\n")

    def records(self, *args: str, env: Mapping[str, str] | None = None) -> list[str]:
        """The NUL-terminated records of a command that was given -z."""
        return os.fsdecode(self.run(*args, env=env)).split("\0")[:-1]


class Conversation:
    """A git process that answers a line at a time, started on first use. It saves a process for each object."""

    def __init__(self, git: Git, *args: str) -> None:
        self._git = git
        self._args = args
        self._running: Running | None = None

    def ask(self, line: bytes) -> bytes:
        self._running = self._running or self._git.start(*self._args)
        process = self._running.process
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            process.stdin.write(line + b"\n")
            process.stdin.flush()
            answer = process.stdout.readline()
        except BrokenPipeError:
            answer = b""
        if not answer:
            raise GitError(self._args[0], self.close())
        return answer[:-1]

    def read(self, size: int) -> bytes:
        assert self._running is not None
        assert self._running.process.stdout is not None
        data = self._running.process.stdout.read(size)
        if len(data) < size:
            raise GitError(self._args[0], self.close())
        return data

    def close(self) -> bytes:
        """End the process, and return what it wrote to stderr."""
        running, self._running = self._running, None
        return running.process.communicate()[1] if running else b""
