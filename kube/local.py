"""A throwaway control plane on loopback: etcd and kube-apiserver, and no controllers."""

import asyncio
import json
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import KforkError
from .client import connect
from .kubeconfig import find_access

_START_SECONDS = 180


@dataclass(frozen=True)
class ControlPlane:
    server: str
    # An administrator's.
    kubeconfig: Path
    token: str
    certificate_authority: Path
    etcd: str
    # Kills the API server, and starts it again on the way out.
    outage: Callable[[], AbstractContextManager[None]]


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def control_plane(programs: Path, flags: Sequence[str] = ()) -> Generator[ControlPlane]:
    """`programs` is a folder with `etcd` and `kube-apiserver`. `flags` go to the API server."""
    for name in ("etcd", "kube-apiserver"):
        if not (programs / name).is_file():
            raise KforkError(f"{programs} holds no {name}", "Name a folder with both etcd and kube-apiserver.")
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kfork-control-plane-")))
        client_port, peer_port, port = free_ports(3)
        server = ExitStack()

        def start_server() -> None:
            arguments = (*_server_flags(plane, home, port), *flags)
            process = server.enter_context(_running(programs / "kube-apiserver", arguments, home))
            asyncio.run(_wait_until_ready(plane, {"etcd": etcd, "kube-apiserver": process}, home))

        @contextmanager
        def outage() -> Generator[None]:
            server.close()
            try:
                yield
            finally:
                start_server()

        plane = ControlPlane(
            f"https://127.0.0.1:{port}",
            home / "kubeconfig",
            secrets.token_hex(16),
            home / "apiserver.crt",
            f"http://127.0.0.1:{client_port}",
            outage,
        )
        _write_credentials(plane, home)
        peer = f"http://127.0.0.1:{peer_port}"
        etcd_flags = (
            f"--data-dir={home}/etcd-data",
            f"--listen-client-urls={plane.etcd}",
            f"--advertise-client-urls={plane.etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        etcd = stack.enter_context(_running(programs / "etcd", etcd_flags, home))
        stack.enter_context(server)
        start_server()
        yield plane


def _server_flags(plane: ControlPlane, home: Path, port: int) -> Sequence[str]:
    return (
        f"--etcd-servers={plane.etcd}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--cert-dir={home}",
        f"--token-auth-file={home}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-cluster-ip-range=127.0.1.0/24",
        # The server writes this pair for TLS before it reads it, which saves making a key.
        f"--service-account-key-file={home}/apiserver.key",
        f"--service-account-signing-key-file={home}/apiserver.key",
        f"--service-account-issuer={plane.server}",
        # No controller makes the default service account that this plugin waits for.
        "--disable-admission-plugins=ServiceAccount",
    )


def _write_credentials(plane: ControlPlane, home: Path) -> None:
    (home / "tokens.csv").write_text(f"{plane.token},admin,admin,system:masters\n")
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


@contextmanager
def _running(program: Path, arguments: Sequence[str], home: Path) -> Generator["subprocess.Popen[bytes]"]:
    with (home / f"{program.name}.log").open("wb") as log:
        # With no environment, no ETCD_ or proxy variable can point the servers elsewhere.
        process = subprocess.Popen([program, *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={})
    try:
        yield process
    finally:
        process.kill()
        process.wait()


async def _wait_until_ready(plane: ControlPlane, processes: "dict[str, subprocess.Popen[bytes]]", home: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not (ended := [name for name, process in processes.items() if process.poll() is not None]):
        with suppress(KforkError):
            async with connect(find_access(plane.kubeconfig)) as client:
                if (await client.send("GET", "/readyz")).status == 200:
                    return
        if time.monotonic() > deadline:
            break
        await asyncio.sleep(0.2)
    name = ended[0] if ended else "kube-apiserver"
    log = "\n".join((home / f"{name}.log").read_text(errors="replace").splitlines()[-10:])
    raise KforkError(f"{name} {'ended' if ended else 'did not get ready'}:\n{log}", "Check its version and flags.")
