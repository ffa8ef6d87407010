"""A real kcp on loopback, with its own garbage collector off."""

import base64
import secrets
import subprocess
from contextlib import contextmanager, suppress
from typing import NamedTuple

import yaml

from kfork.kube.local import free_ports
from support.objects import Kube, eventually

# All but `garbagecollector`. kcp has no flag that switches one off.
CONTROLLERS = """apibinder apibinding apiexport apiexportendpointslice apisreplicateclusterrole
apisreplicateclusterrolebinding apisreplicatelogicalcluster cache clustercachedresourcendpointslice
corereplicateclusterrole corereplicateclusterrolebinding defaultapibindinglifecycle dynamicrestmapper partition quota
tenancyreplicateclusterrole tenancyreplicatelogicalcluster tenancyreplicationclusterrolebinding workspace-scheduler"""

WITHOUT_COLLECTOR = (
    "--run-controllers=false",
    f"--unsupported-run-individual-controllers={','.join(CONTROLLERS.split())}",
)


class Kcp(NamedTuple):
    """How to reach a running kcp, as each of its users."""

    url: str
    authority: object
    admin_token: str
    tenant_token: str
    # kcp records no creator for system:masters, and such a workspace never gets ready.
    creator_token: str
    # The flags with which etcdctl reaches kcp's embedded etcd.
    etcd_flags: tuple


@contextmanager
def running_kcp(program, home):
    """Start the kcp binary `program` with its data in `home`, and yield a Kcp once it is ready."""
    port, etcd_port, peer_port = free_ports(3)
    tenant_token, creator_token = secrets.token_hex(16), secrets.token_hex(16)
    (home / "tokens.csv").write_text(
        f"{tenant_token},tenant,tenant\n{creator_token},creator,creator,system:kcp:admin\n"
    )
    flags = (
        f"--root-directory={home}",
        # Its default is every interface. Its etcd keeps to localhost by itself.
        "--bind-address=127.0.0.1",
        f"--secure-port={port}",
        f"--embedded-etcd-client-port={etcd_port}",
        f"--embedded-etcd-peer-port={peer_port}",
        f"--token-auth-file={home}/tokens.csv",
        *WITHOUT_COLLECTOR,
    )
    with (home / "kcp.log").open("wb") as log:
        process = subprocess.Popen([program, "start", *flags], cwd=home, stdout=log, stderr=log, env={})

    def ready():
        """Return the administrator's token if kcp is ready, and otherwise None."""
        assert process.poll() is None, (home / "kcp.log").read_text()[-3000:]
        with suppress(OSError, TypeError):
            config = yaml.safe_load((home / "admin.kubeconfig").read_text())
            (home / "ca.crt").write_bytes(
                base64.b64decode(config["clusters"][0]["cluster"]["certificate-authority-data"])
            )
            token = next(row["user"]["token"] for row in config["users"] if row["name"] == "shard-admin")
            status, _ = Kube(f"https://127.0.0.1:{port}", token, home / "ca.crt").request("GET", "/readyz")
            return token if status == 200 else None

    keys = home / "etcd-server" / "secrets"
    etcd_flags = (
        f"--endpoints=https://localhost:{etcd_port}",
        f"--cacert={keys}/ca/cert.pem",
        f"--cert={keys}/client/cert.pem",
        f"--key={keys}/client/key.pem",
    )
    try:
        yield Kcp(
            f"https://127.0.0.1:{port}",
            home / "ca.crt",
            eventually(ready, 240),
            tenant_token,
            creator_token,
            etcd_flags,
        )
    finally:
        process.kill()
        process.wait()
