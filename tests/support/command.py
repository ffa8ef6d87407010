"""Running the real `kfork` command in a process of its own."""

import atexit
import json
import os
import subprocess
import sys
import threading
from typing import NamedTuple

from .forkserver import ForkServer

KFORK = (sys.executable, "-m", "kfork.cli")


class Ran(NamedTuple):
    """A finished command: its exit code, stdout and stderr."""

    code: int
    out: str
    err: str

    @property
    def json(self):
        """Its stdout, parsed as JSON."""
        return json.loads(self.out)


def kfork(folder, *args, stdin=None, env=None, fresh=False):
    """Run kfork in `folder`, and fail the test if it crashes.

    The process is normally forked from one that has already imported kfork. It gets a new interpreter with `fresh`,
    with `env`, or if the test has changed a variable that Python reads only when it starts.
    """
    arguments = [str(argument) for argument in args]
    is_main_thread = threading.current_thread() is threading.main_thread()
    if fresh or env is not None or not is_main_thread or _startup_variables() != _FIRST_STARTUP_VARIABLES:
        done = subprocess.run([*KFORK, *arguments], cwd=folder, capture_output=True, text=True, input=stdin, env=env)
        ran = Ran(done.returncode, done.stdout, done.stderr)
    else:
        ran = Ran(*_run_forked(arguments, folder, stdin))
    assert "Traceback" not in ran.err, ran.err
    assert "kfork has a bug" not in ran.err, ran.err
    return ran


def _startup_variables():
    return {name: value for name, value in os.environ.items() if name.startswith(("PYTHON", "LC_")) or name == "LANG"}


_FIRST_STARTUP_VARIABLES = _startup_variables()
_server = None


def _run_forked(arguments, folder, stdin):
    global _server
    _server = _server or ForkServer()
    try:
        return _server.run(arguments, folder, stdin)
    except BaseException:
        # After a timeout or an interrupt the command may still be running, and its reply would reach the next test.
        _stop_server()
        raise


@atexit.register
def _stop_server():
    global _server
    if _server:
        _server.close()
        _server = None
