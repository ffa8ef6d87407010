"""A throwaway control plane on loopback: etcd and kube-apiserver, without any controllers."""

import asyncio
import json
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..core.calls import log_command
from ..core.errors import KforkError
from . import messages
from .client import connect
from .kubeconfig import find_access

_ETCD = "etcd"
_API_SERVER = "kube-apiserver"
_START_TIMEOUT_SECONDS = 180
_POLL_SECONDS = 0.2
_MAX_START_TRIES = 5
_MAX_LOG_LINES = 10
# How Go spells EADDRINUSE. Both programs exit with status 1 whatever went wrong, so only their logs tell.
_PORT_TAKEN = "address already in use"


@dataclass(frozen=True)
class ControlPlane:
    """A running local control plane, and how to reach it."""

    server: str
    # This kubeconfig and this token are an administrator's.
    kubeconfig: Path
    token: str
    certificate_authority: Path
    # The client URL of etcd.
    etcd: str
    # A context manager that kills the API server, and starts it again on exit.
    outage: Callable[[], AbstractContextManager[None]]


def free_ports(count: int) -> list[int]:
    """Return distinct loopback ports that are free at this moment. Another process may still take one."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


@contextmanager
def control_plane(programs: Path, flags: Sequence[str] = ()) -> Generator[ControlPlane]:
    """Start a control plane, yield it once it is ready, and afterwards kill it and delete its data.

    `programs` is a folder with `etcd` and `kube-apiserver`, and `flags` are added to the API server's. If another
    process takes a port before a server has bound it, both servers are started again on other ports.
    """
    for program in (_ETCD, _API_SERVER):
        if not (programs / program).is_file():
            raise messages.CONTROL_PLANE_PROGRAM_MISSING(folder=programs, program=program)
    for attempt in range(1, _MAX_START_TRIES + 1):
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kfork-control-plane-")))
            servers = _Servers(programs, flags, folder)
            stack.callback(servers.stop)
            try:
                servers.start()
            except KforkError as error:
                if messages.CONTROL_PLANE_PORT_TAKEN.matches(error) and attempt < _MAX_START_TRIES:
                    continue
                raise
            yield servers.plane
            return


class _Servers:
    """The two processes of a control plane, with their data, keys and logs in `folder`."""

    def __init__(self, programs: Path, extra_flags: Sequence[str], folder: Path) -> None:
        self._programs = programs
        self._extra_flags = extra_flags
        self._folder = folder
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        etcd_port, self._peer_port, self._api_port = free_ports(3)
        self.plane = ControlPlane(
            server=f"https://127.0.0.1:{self._api_port}",
            kubeconfig=folder / "kubeconfig",
            token=secrets.token_hex(16),
            certificate_authority=folder / "apiserver.crt",
            etcd=f"http://127.0.0.1:{etcd_port}",
            outage=self._outage,
        )

    def start(self) -> None:
        """Start both servers, and wait until the API server is ready."""
        self._write_credentials()
        self._spawn(_ETCD, self._etcd_flags())
        self._start_api_server()

    def stop(self) -> None:
        """Kill the servers that were started."""
        self._kill(_API_SERVER)
        self._kill(_ETCD)

    @contextmanager
    def _outage(self) -> Generator[None]:
        self._kill(_API_SERVER)
        try:
            yield
        finally:
            self._start_api_server()

    def _start_api_server(self) -> None:
        self._spawn(_API_SERVER, [*self._api_server_flags(), *self._extra_flags])
        asyncio.run(self._wait_until_ready())

    def _spawn(self, program: str, flags: Sequence[str]) -> None:
        command = [self._programs / program, *flags]
        log_command(command)
        with self._log_file(program).open("wb") as log:
            # With an empty environment, no ETCD_ or proxy variable can point the servers elsewhere.
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={})
        self._processes[program] = process

    def _kill(self, program: str) -> None:
        if process := self._processes.pop(program, None):
            process.kill()
            process.wait()

    async def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_TIMEOUT_SECONDS
        while True:
            self._raise_if_exited()
            if await self._is_ready():
                return
            if time.monotonic() > deadline:
                raise messages.CONTROL_PLANE_NOT_READY(program=_API_SERVER, log=_last_lines(self._log(_API_SERVER)))
            await asyncio.sleep(_POLL_SECONDS)

    async def _is_ready(self) -> bool:
        try:
            async with connect(find_access(self.plane.kubeconfig)) as client:
                return (await client.send("GET", "/readyz")).status == 200
        except KforkError:
            # The server has not yet written its certificate, or does not yet listen.
            return False

    def _raise_if_exited(self) -> None:
        for program, process in self._processes.items():
            if process.poll() is not None:
                log = self._log(program)
                if _PORT_TAKEN in log:
                    raise messages.CONTROL_PLANE_PORT_TAKEN(program=program, log=_last_lines(log))
                raise messages.CONTROL_PLANE_EXITED(program=program, log=_last_lines(log))

    def _log_file(self, program: str) -> Path:
        return self._folder / f"{program}.log"

    def _log(self, program: str) -> str:
        return self._log_file(program).read_text(errors="replace")

    def _etcd_flags(self) -> list[str]:
        peer_url = f"http://127.0.0.1:{self._peer_port}"
        return [
            f"--data-dir={self._folder}/etcd-data",
            f"--listen-client-urls={self.plane.etcd}",
            f"--advertise-client-urls={self.plane.etcd}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
        ]

    def _api_server_flags(self) -> list[str]:
        return [
            f"--etcd-servers={self.plane.etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self._api_port}",
            f"--cert-dir={self._folder}",
            f"--token-auth-file={self._folder}/tokens.csv",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=127.0.1.0/24",
            # The server writes this key for TLS before it reads it for service accounts, which saves making another.
            f"--service-account-key-file={self._folder}/apiserver.key",
            f"--service-account-signing-key-file={self._folder}/apiserver.key",
            f"--service-account-issuer={self.plane.server}",
            # No controller makes the default service account that this plugin waits for.
            "--disable-admission-plugins=ServiceAccount",
        ]

    def _write_credentials(self) -> None:
        """Write the administrator's token for the API server, and the kubeconfig that uses it."""
        plane = self.plane
        (self._folder / "tokens.csv").write_text(f"{plane.token},admin,admin,system:masters\n")
        cluster = {"server": plane.server, "certificate-authority": str(plane.certificate_authority)}
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": plane.token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "admin"}}],
        }
        plane.kubeconfig.write_text(json.dumps(kubeconfig))


def _last_lines(log: str) -> str:
    return "\n".join(log.splitlines()[-_MAX_LOG_LINES:])
