"""Starting a git command before its output is needed, so that it runs on another core meanwhile."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Thread

from .process import Git, GitError, GitProcess, GitResult, subcommand_of

# A command's arguments and its input.
_Request = tuple[tuple[str, ...], bytes]


class Prefetcher:
    """Runs commands whose output does not depend on when they run, because they name nothing but objects.

    A command that was started and is never asked for costs time, but it changes no result.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._started: dict[_Request, Future[GitResult]] = {}
        self._running: list[tuple[GitProcess, Thread]] = []
        self._is_closed = False
        self._lock = Lock()

    def start(self, *args: str, stdin: bytes = b"", then: Callable[[bytes], None] | None = None) -> None:
        """Start a command. If it succeeds, another thread calls `then` with its output."""
        result: Future[GitResult] = Future()

        def wait(running: GitProcess) -> None:
            try:
                stdout, stderr = running.process.communicate(stdin)
                if then and not running.process.returncode:
                    then(stdout)
                result.set_result(GitResult(running.process.returncode, stdout, stderr))
            except Exception as error:
                result.set_exception(error)

        with self._lock:
            if self._is_closed or (args, stdin) in self._started:
                return
            running = self._git.start(*args)
            waiter = Thread(target=wait, args=(running,), daemon=True)
            waiter.start()
            self._started[args, stdin] = result
            self._running.append((running, waiter))

    def has_started(self, *args: str) -> bool:
        """Return whether a command without input was started, and has not been asked for yet."""
        return (args, b"") in self._started

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        """Do as `Git.run` does, but take the output of the same command if that was started."""
        started = self._started.pop((args, stdin), None)
        if started is None:
            return self._git.run(*args, stdin=stdin, ok=ok)
        code, stdout, stderr = started.result()
        if code not in ok:
            raise GitError(subcommand_of(args), stderr or stdout)
        return stdout

    def close(self) -> None:
        """End the commands that still run, and start no more."""
        with self._lock:
            self._is_closed = True
        for running, waiter in self._running:
            running.process.terminate()
            waiter.join()
