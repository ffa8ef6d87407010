"""Git commands that stay running and answer one request after another, such as `cat-file --batch`."""

import os
import subprocess
from contextlib import suppress
from threading import Thread

from .process import Git, GitError, GitProcess, subcommand_of

# So few that they fit in the smallest pipe. Otherwise kfork could wait to write while git does too.
REQUESTS_AT_ONCE = 48

_READ_SIZE = 2**16


class BatchProcess:
    """A git process that reads requests from its stdin, which saves starting a process for each.

    It starts on first use. If it dies, the next request or read raises GitError.
    """

    def __init__(self, git: Git, *args: str) -> None:
        self._git = git
        self._args = args
        self._running: GitProcess | None = None
        self._unread = bytearray()
        self._stderr: list[bytes] = []
        self._stderr_reader: Thread | None = None

    def _process(self) -> "subprocess.Popen[bytes]":
        """Return the process, starting it if it is not running."""
        if self._running is None:
            self._running = self._git.start(*self._args)
            stderr = self._running.process.stderr
            assert stderr is not None
            # If stderr were left unread, a merge driver that prints much would fill the pipe and hang.
            self._stderr_reader = Thread(target=lambda: self._stderr.append(stderr.read()), daemon=True)
            self._stderr_reader.start()
        return self._running.process

    def send(self, lines: bytes) -> None:
        """Write a request, followed by a line feed."""
        stdin = self._process().stdin
        assert stdin is not None
        try:
            stdin.write(lines + b"\n")
            stdin.flush()
        except BrokenPipeError:
            raise GitError(subcommand_of(self._args), self.close()) from None

    def request(self, line: bytes) -> bytes:
        """Write a request, and return the first line of the response."""
        self.send(line)
        return self.read_until(b"\n")

    def read_until(self, end: bytes) -> bytes:
        """Read through the next `end`, and return what came before it."""
        searched = 0
        while (found := self._unread.find(end, searched)) < 0:
            searched = max(len(self._unread) - len(end), 0)
            self._receive()
        return self.read(found + len(end))[:found]

    def read(self, size: int) -> bytes:
        """Read exactly `size` bytes."""
        while len(self._unread) < size:
            self._receive()
        data = bytes(self._unread[:size])
        del self._unread[:size]
        return data

    def _receive(self) -> None:
        """Wait for more output, and add it to the buffer."""
        stdout = self._process().stdout
        assert stdout is not None
        data = os.read(stdout.fileno(), _READ_SIZE)
        if not data:
            raise GitError(subcommand_of(self._args), self.close())
        self._unread += data

    def close(self) -> bytes:
        """End the process, and return what it wrote to stderr."""
        running = self._running
        self._running = None
        self._unread.clear()
        if running and self._stderr_reader:
            for pipe in (running.process.stdin, running.process.stdout):
                assert pipe is not None
                with suppress(BrokenPipeError):
                    pipe.close()
            running.process.wait()
            self._stderr_reader.join()
        return b"".join(self._stderr)
