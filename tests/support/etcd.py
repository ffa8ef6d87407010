"""Real etcd members on loopback."""

import json
import os
import shlex
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count

from kfork import upgrade

from .conda import programs_for_tests
from .objects import eventually

# A member may start long after its ports were chosen. The kernel gives no port from here to a connection, and each of
# xdist's workers has a range of its own.
_PORTS = count(20_000 + 500 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))


def _unused_ports():
    for port in _PORTS:
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            continue
        yield port


@cache
def has_http_port():
    """Return whether the tests' etcd is new enough to serve HTTP on a port of its own."""
    ran = subprocess.run([programs_for_tests() / "etcd", "--help"], capture_output=True, text=True, env={})
    return "--listen-client-http-urls" in ran.stdout + ran.stderr


class Members:
    """The ports and processes of an etcd cluster that can have the members a, b and c."""

    def __init__(self, folder, tls=None, grpc_only=""):
        """`tls` is a certificate and its key, for servers and clients alike.

        The members in `grpc_only` serve no JSON gateway at the URL that they advertise.
        """
        self.folder = folder
        self.tls = tls
        scheme = "https" if tls else "http"
        ports = _unused_ports()
        self.client = {name: f"{scheme}://127.0.0.1:{next(ports)}" for name in "abc"}
        self.peer = {name: f"http://127.0.0.1:{next(ports)}" for name in "abc"}
        self.http = {name: f"{scheme}://127.0.0.1:{next(ports)}" for name in grpc_only}
        self._processes = []

    def command(self, name):
        """Return the shell command that runs a member. It takes its other settings from ETCD_ variables."""
        flags = [f"--data-dir={self.folder}/{name}", f"--listen-peer-urls={self.peer[name]}"]
        flags += [f"--listen-client-urls={self.client[name]}", f"--advertise-client-urls={self.client[name]}"]
        if name in self.http:
            flags += [
                f"--listen-client-http-urls={self.http[name]}" if has_http_port() else "--enable-grpc-gateway=false"
            ]
        if self.tls:
            flags += ["--client-cert-auth", f"--trusted-ca-file={self.tls[0]}"]
            flags += [f"--cert-file={self.tls[0]}", f"--key-file={self.tls[1]}"]
        program = shlex.join([str(programs_for_tests() / "etcd"), *flags])
        return f"echo $$ >{shlex.quote(f'{self.folder}/{name}.pid')}; exec {program}"

    def start(self, name, settings):
        """Start a member with these ETCD_ variables."""
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._processes.append(subprocess.Popen(["sh", "-c", self.command(name)], env=settings, **quiet))

    def kill(self, name):
        """Kill a member, whether this class or kfork started it."""
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(int((self.folder / f"{name}.pid").read_text()), signal.SIGKILL)
            (self.folder / f"{name}.pid").unlink()

    def ctl(self, name, *arguments):
        """Run etcdctl against a member, and return its JSON output, or None if it fails."""
        tls = [f"--cacert={self.tls[0]}", f"--cert={self.tls[0]}", f"--key={self.tls[1]}"] if self.tls else []
        command = [programs_for_tests() / "etcdctl", f"--endpoints={self.client[name]}", "-w", "json", *tls, *arguments]
        ran = subprocess.run(command, capture_output=True, env={})
        return None if ran.returncode else json.loads(ran.stdout)

    def roles(self):
        """Return whether each member is a voter or a learner, by name."""
        rows = eventually(lambda: self.ctl("a", "member", "list"))["members"]
        return {row.get("name", ""): "learner" if row.get("isLearner") else "voter" for row in rows}

    def access(self, endpoint=None):
        """Return the EtcdAccess for `endpoint`, or else for the member a."""
        cert, key = self.tls or (None, None)
        return upgrade.EtcdAccess([endpoint or self.client["a"]], cacert=cert, cert=cert, key=key)

    def join(self, name, endpoint=None, **options):
        """Run `join_etcd` for a member. Unless the options say otherwise, kfork also starts it."""
        join = upgrade.Join(name=name, peer_url=self.peer[name], **{"start_command": self.command(name)} | options)
        return upgrade.join_etcd(self.access(endpoint), join)


@contextmanager
def one_member(folder, tls=None, grpc_only=""):
    """Yield Members of which only a is running, and kill them all afterwards."""
    members = Members(folder, tls, grpc_only)
    peer = members.peer["a"]
    members.start(
        "a", {"ETCD_NAME": "a", "ETCD_INITIAL_CLUSTER": f"a={peer}", "ETCD_INITIAL_ADVERTISE_PEER_URLS": peer}
    )
    try:
        eventually(lambda: members.ctl("a", "put", "first", "x"))
        yield members
    finally:
        for name in members.client:
            members.kill(name)
        for process in members._processes:
            process.wait()
