"""A process that imports kfork once, and then forks a child to run each command.

Starting Python and importing kfork's libraries costs several times as much as most commands do. A forked child skips
that, and is still a process of its own: with its own working directory, environment, standard streams and exit code.
"""

import atexit
import gc
import importlib
import io
import json
import os
import pkgutil
import runpy
import select
import selectors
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
# Kfork imports these inside functions, so importing its modules leaves them out.
_LAZY_LIBRARIES = ("git", "importlib.metadata", "networkx", "pathspec", "rich.console", "rich.progress", "uvloop")


class ForkServer:
    """Starts the server, and has it run one command at a time."""

    # What all commands have used so far. `os.times` leaves them out, since they are not this process's children.
    cpu_seconds = 0.0

    def __init__(self):
        self._socket, theirs = socket.socketpair()
        self._replies = self._socket.makefile()
        with theirs:
            # -P keeps this folder off the module path, where its files would hide libraries of the same names.
            command = [sys.executable, "-P", __file__, str(theirs.fileno())]
            # Python looks once at what its standard streams are, so they must be pipes, as the commands' will be.
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()], **pipes)

    def run(self, arguments, folder, stdin):
        """Run kfork in `folder` with this process's environment. Return the exit code, stdout and stderr."""
        request = {
            "arguments": arguments,
            "folder": str(Path(folder or ".").absolute()),
            "environment": dict(os.environ),
        }
        with ExitStack() as stack:
            (their_input, our_input), (output, their_output), (errors, their_errors) = (_pipe(stack) for _ in range(3))
            theirs = (their_input, their_output, their_errors)
            socket.send_fds(self._socket, [b"."], [end.fileno() for end in theirs])
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            for end in theirs:
                end.close()
            received = _communicate(our_input, (stdin or "").encode(), (output, errors))
        reply = self._replies.readline()
        assert reply, f"The fork server has ended:\n{self._process.stderr.read().decode()}"
        code, cpu_seconds = json.loads(reply)
        ForkServer.cpu_seconds += cpu_seconds
        # This decodes as `subprocess.run(text=True)` does.
        return code, *(io.TextIOWrapper(io.BytesIO(data)).read() for data in received)

    def close(self):
        """Stop the server, and the command that it is running, if any."""
        self._process.terminate()
        self._process.communicate()
        self._replies.close()
        self._socket.close()


def _pipe(stack):
    """Return the reading and the writing end of a new pipe, which `stack` closes."""
    reading, writing = os.pipe()
    return stack.enter_context(io.FileIO(reading, "r")), stack.enter_context(io.FileIO(writing, "w"))


def _communicate(stdin, data, outputs):
    """Write `data` to one pipe while reading the others to their ends, and return what each gave."""
    received = {output: bytearray() for output in outputs}
    with selectors.DefaultSelector() as selector:
        selector.register(stdin, selectors.EVENT_WRITE)
        for output in outputs:
            selector.register(output, selectors.EVENT_READ)
        while selector.get_map():
            for key, _ in selector.select():
                if key.fileobj is stdin:
                    try:
                        more = data = data[stdin.write(data[: select.PIPE_BUF]) :]
                    except BrokenPipeError:
                        more = b""
                else:
                    more = key.fileobj.read(1 << 16)
                    received[key.fileobj] += more
                if not more:
                    selector.unregister(key.fileobj)
                    key.fileobj.close()
    return list(received.values())


def _import_kfork():
    """Import every module of kfork. One that can't be imported is left to fail in the command that needs it."""
    import kfork.cli

    for name in _LAZY_LIBRARIES:
        importlib.import_module(name)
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
        connection.sendall(json.dumps(_wait_for(child)).encode() + b"\n")


def _wait_for(child):
    """Return the child's exit code and CPU time. If the server is told to stop meanwhile, kill the child first."""

    def stop(*_):
        os.kill(child, signal.SIGKILL)
        os._exit(1)

    signal.signal(signal.SIGTERM, stop)
    _, status, usage = os.wait4(child, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime


def _become_command(request, streams):
    """Do what `python -m kfork.cli` does, and exit."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    time.tzset()
    tempfile.tempdir = None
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
