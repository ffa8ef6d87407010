"""Running a command of kfork.toml."""

import os
import subprocess
import sysconfig
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .git import LOCATION_VARIABLES
from .settings import Step

_STDERR = 2


def run_step(step: Step, root: Path, variables: Mapping[str, str]) -> str | None:
    """Returns how the step failed, or None."""
    env = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES} | dict(variables)
    folder = root / step.dir
    env["PWD"] = str(folder)
    # So that a step can call kfork, even if that was started by its path.
    env["PATH"] = os.pathsep.join((env.get("PATH", os.defpath), sysconfig.get_path("scripts")))
    command = ("sh", "-ec", step.run) if isinstance(step.run, str) else step.run
    try:
        with _process_group() as group:
            # Standard output is reserved for kfork's result.
            options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": _STDERR, "process_group": group}
            code = subprocess.call(command, cwd=folder, env=env, **options)
    except OSError as error:
        return f"could not start: {error.strerror}: {error.filename}"
    if code == 0:
        return None
    return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"


@contextmanager
def _process_group() -> Generator[int]:
    """A process group that dies with kfork, however kfork dies, so that no step writes on into the next run."""
    with subprocess.Popen(("sh", "-c", "read _ || kill -9 0"), stdin=subprocess.PIPE, process_group=0) as watcher:
        yield watcher.pid
        watcher.communicate(b"done\n")
