"""Running git. This is the only module that imports GitPython."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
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

    def elsewhere(self, folder: Path, env: Mapping[str, str]) -> "Git":
        return Git(folder, {**self._env, **env})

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
    """A git process that answers request after request, started on first use. It saves a process for each."""

    def __init__(self, git: Git, *args: str) -> None:
        self._git = git
        self._args = args
        self._running: Running | None = None
        self._unread = bytearray()
        self._complaints: list[bytes] = []
        self._listener: Thread | None = None

    def _process(self) -> "subprocess.Popen[bytes]":
        if self._running is None:
            self._running = self._git.start(*self._args)
            stderr = self._running.process.stderr
            assert stderr is not None
            # Left unread, a talkative merge driver would fill the pipe and hang.
            self._listener = Thread(target=lambda: self._complaints.append(stderr.read()), daemon=True)
            self._listener.start()
        return self._running.process

    def say(self, lines: bytes) -> None:
        stdin = self._process().stdin
        assert stdin is not None
        try:
            stdin.write(lines + b"\n")
            stdin.flush()
        except BrokenPipeError:
            raise GitError(self._args[0], self.close()) from None

    def ask(self, line: bytes) -> bytes:
        self.say(line)
        return self.read_until(b"\n")

    def read_until(self, end: bytes) -> bytes:
        while (found := self._unread.find(end)) < 0:
            self._receive()
        return self.read(found + len(end))[:found]

    def read(self, size: int) -> bytes:
        while len(self._unread) < size:
            self._receive()
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _receive(self) -> None:
        stdout = self._process().stdout
        assert stdout is not None
        data = os.read(stdout.fileno(), 1 << 16)
        if not data:
            raise GitError(self._args[0], self.close())
        self._unread += data

    def close(self) -> bytes:
        """End the process, and return what it wrote to stderr."""
        running, self._running = self._running, None
        if running and self._listener:
            for pipe in (running.process.stdin, running.process.stdout):
                with suppress(BrokenPipeError):
                    assert pipe is not None
                    pipe.close()
            running.process.wait()
            self._listener.join()
        return b"".join(self._complaints)
