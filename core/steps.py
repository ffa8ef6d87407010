"""Running a command that the user configured, such as a regeneration step, a generator or `--exec`."""

import os
import selectors
import signal
import subprocess
import sysconfig
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from . import messages
from .calls import log_command
from .config import Step
from .git import LOCATION_VARIABLES
from .notes import Note

_STDERR = 2
# How long an interrupted step has to remove its own files, between SIGTERM and SIGKILL.
_SECONDS_TO_STOP = 2


class StepResult(NamedTuple):
    """How a step ended."""

    # Negative if a signal killed it, and None if it could not start.
    code: int | None
    # Its stdout and stderr as they were interleaved, if they were captured.
    output: bytes
    # How it failed, as the end of a sentence about it. None if it succeeded.
    failure: Note | None


def run_step(step: Step, root: Path, variables: Mapping[str, str], *, capture: bool = False) -> StepResult:
    """Run a step in the checkout at `root`, with `variables` added to its environment.

    Unless it is captured, the step's output goes to stderr, because stdout is reserved for kfork's result.
    """
    command = ("sh", "-ec", step.run) if isinstance(step.run, str) else step.run
    folder = root / step.dir
    log_command(command)
    # A file rather than a pipe, which a process that the step leaves behind would hold open.
    with tempfile.TemporaryFile() as captured:
        destination = captured if capture else _STDERR
        try:
            code = _run_in_group(command, folder, _environment(folder, variables), destination)
        except OSError as error:
            return StepResult(None, b"", messages.COMMAND_NOT_STARTED(reason=error.strerror, program=error.filename))
        captured.seek(0)
        return StepResult(code, captured.read(), _failure(code))


def _run_in_group(command: Sequence[str], folder: Path, env: Mapping[str, str], output: IO[bytes] | int) -> int:
    """Run a command and return its exit code. If kfork is interrupted, first stop the command and its children."""
    # All of the command's processes inherit one end of this pipe, so the other end shows when the last has gone.
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as all_ended, os.fdopen(writer, "wb") as inherited, _process_group() as group:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=group,
            pass_fds=(writer,),
        )
        try:
            inherited.close()
            return process.wait()
        except BaseException:
            # The caller is about to delete the folder, in which nothing may still write.
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, number)
                _wait_for_end(all_ended)
            process.kill()
            process.wait()
            raise


def _wait_for_end(pipe: IO[bytes]) -> None:
    """Wait a short while for every writer of a pipe to close it."""
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        selector.select(_SECONDS_TO_STOP)


def _failure(code: int) -> Note | None:
    if code == 0:
        return None
    return messages.COMMAND_KILLED(signal=-code) if code < 0 else messages.COMMAND_EXITED(status=code)


def _environment(folder: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """Return a step's environment: the caller's, without the variables that would point git at another worktree."""
    env = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES} | dict(variables)
    env["PWD"] = str(folder)
    # So that a step can call kfork, even if that was started by its path.
    env["PATH"] = os.pathsep.join((env.get("PATH", os.defpath), sysconfig.get_path("scripts")))
    return env


@contextmanager
def _process_group() -> Generator[int]:
    """Make a process group that dies with kfork, however kfork dies, so that no step outlives its run."""
    script = "trap '' TERM; read _ || kill -9 0"
    with subprocess.Popen(("sh", "-c", script), stdin=subprocess.PIPE, process_group=0) as watcher:
        yield watcher.pid
        watcher.communicate(b"done\n")
