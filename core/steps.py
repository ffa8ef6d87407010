"""Running a command that the user configured, such as a regeneration step, a generator or `--exec`."""

import os
import subprocess
import sysconfig
import tempfile
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from . import messages
from .calls import log_command
from .config import Step
from .git import LOCATION_VARIABLES
from .notes import Note

_STDERR = 2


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
            with _process_group() as group:
                code = subprocess.call(
                    command,
                    cwd=folder,
                    env=_environment(folder, variables),
                    stdin=subprocess.DEVNULL,
                    stdout=destination,
                    stderr=destination,
                    process_group=group,
                )
        except OSError as error:
            return StepResult(None, b"", messages.COMMAND_NOT_STARTED(reason=error.strerror, program=error.filename))
        captured.seek(0)
        return StepResult(code, captured.read(), _failure(code))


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
    with subprocess.Popen(("sh", "-c", "read _ || kill -9 0"), stdin=subprocess.PIPE, process_group=0) as watcher:
        yield watcher.pid
        watcher.communicate(b"done\n")
