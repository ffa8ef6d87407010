"""A process that imports kfork once, and then forks a child to run each command.

Starting Python and importing kfork's libraries costs several times as much as most commands do. A forked child skips
that, and is still a process of its own: with its own working directory, environment, standard streams and exit code.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

_MAX_REQUEST_BYTES = 1 << 20


class ForkServer:
    """Starts the server, and has it run one command at a time."""

    def __init__(self):
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile()
        with theirs:
            # -P keeps this folder off the module path, where its files would hide libraries of the same names.
            command = [sys.executable, "-P", __file__, str(theirs.fileno())]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])

    def run(self, arguments, folder, stdin):
        """Run kfork in `folder` with this process's environment. Return the exit code, stdout and stderr."""
        request = {
            "arguments": arguments,
            "folder": str(Path(folder or ".").absolute()),
            "environment": dict(os.environ),
        }
        with ExitStack() as stack:
            streams = [stack.enter_context(tempfile.TemporaryFile("w+")) for _ in range(3)]
            streams[0].write(stdin or "")
            streams[0].seek(0)
            socket.send_fds(self._socket, [b"."], [stream.fileno() for stream in streams])
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            code = int(self._replies.readline())
            for stream in streams:
                stream.seek(0)
            return code, streams[1].read(), streams[2].read()

    def close(self):
        """Stop the server, and the command that it is running, if any."""
        self._process.terminate()
        self._process.wait()
        self._replies.close()
        self._socket.close()


def _import_kfork():
    """Import every module of kfork. One that can't be imported is left to fail in the command that needs it."""
    import kfork.cli

    for path in Path(kfork.cli.__file__).parents[1].glob("*/__init__.py"):
        package = f"kfork.{path.parent.name}"
        for module in pkgutil.walk_packages([str(path.parent)], f"{package}.", onerror=lambda _name: None):
            if not module.name.endswith("__main__"):
                with suppress(Exception):
                    importlib.import_module(module.name)


def _serve(connection):
    """Fork a child for each request, and reply with its exit code, until the other end closes."""
    while streams := socket.recv_fds(connection, 1, 3)[1]:
        with connection.makefile("rb") as requests:
            request = json.loads(requests.readline(_MAX_REQUEST_BYTES))
        child = os.fork()
        if child == 0:
            connection.close()
            _become_command(request, streams)
        for stream in streams:
            os.close(stream)
        connection.sendall(b"%d\n" % _wait_for(child))


def _wait_for(child):
    """Return the child's exit code. If the server is told to stop meanwhile, kill the child first."""

    def stop(*_):
        os.kill(child, signal.SIGKILL)
        os._exit(1)

    signal.signal(signal.SIGTERM, stop)
    status = os.waitpid(child, 0)[1]
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return os.waitstatus_to_exitcode(status)


def _become_command(request, streams):
    """Do what `python -m kfork.cli` does, and exit."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    time.tzset()
    sys.argv[1:] = request["arguments"]
    code = 0
    try:
        runpy.run_module("kfork.cli", run_name="__main__")
    except SystemExit as exit_request:
        code = exit_request.code or 0
    # Exit as the interpreter does, but without freeing every module, which would take longer than the command did.
    threading._shutdown()
    atexit._run_exitfuncs()
    gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    _import_kfork()
    # The garbage collector would otherwise write to, and so copy, every inherited page in every child.
    gc.freeze()
    _serve(socket.socket(fileno=int(sys.argv[1])))
