"""A real kcp of two shards, with its cache server and front proxy, on loopback and with its own collector off."""

import json
import secrets
import signal
import subprocess
from contextlib import contextmanager, suppress

from kfork.kube.local import free_ports
from support.certificates import certificate
from support.kcp import WITHOUT_COLLECTOR
from support.objects import Kube, eventually, unique
from support.servers import write_kubeconfig

SHARDS = ("root", "second")
WORKSPACE = "tenancy.kcp.io/v1alpha1", "Workspace"


class ShardedKcp:
    """The running programs, and how to reach them as each of their users."""

    def __init__(self, programs, home):
        """`programs` is the folder of kcp, cache-server and kcp-front-proxy."""
        self._programs, self.home, self._processes = programs, home, {}
        names = (*SHARDS, "cache", "proxy")
        ports = iter(free_ports(3 * len(names)))
        self._ports = {name: (next(ports), next(ports), next(ports)) for name in names}
        self.urls = {name: f"https://127.0.0.1:{own[0]}" for name, own in self._ports.items()}
        self.authority, self._serving_key = certificate(home, "serving")
        # Every shard trusts this certificate, while each of these tokens is good for one shard alone.
        self.masters = self._client_certificate("masters", "system:masters")
        self.shard_tokens = {shard: secrets.token_hex(16) for shard in SHARDS}
        # kcp records no creator for system:masters, and such a workspace never gets ready.
        self.creator_token, self.tenant_token = secrets.token_hex(16), secrets.token_hex(16)

    def _client_certificate(self, name, group):
        """Return a kubeconfig's user for a new certificate, which is its own authority."""
        files = certificate(self.home, name, "clientAuth", group=group)
        return {"client-certificate": str(files[0]), "client-key": str(files[1])}

    def kubeconfig(self, server, user, cluster=None):
        """Write a kubeconfig for a shard or "proxy", as a token or a kubeconfig's user. Return its path."""
        url = self.urls[server] + (f"/clusters/{cluster}" if cluster else "")
        section = {"server": url, "certificate-authority": str(self.authority)}
        credentials = {"token": user} if isinstance(user, str) else user
        # A shard looks for this context in the kubeconfig of root.
        return write_kubeconfig(self.home / unique("kubeconfig"), section, credentials, context="shard-base")

    def kube(self, cluster):
        """Return a client that reaches a cluster through the front proxy, as the creator of all workspaces."""
        return Kube(f"{self.urls['proxy']}/clusters/{cluster}", self.creator_token, self.authority)

    def make_workspace(self, path, shard):
        """Create a workspace on a shard. Return it once it can be used."""
        parent, _, name = path.rpartition(":")
        kube, inside = self.kube(parent), self.kube(path)
        spec = {"location": {"selector": {"matchLabels": {"name": shard}}}}
        body = {"apiVersion": WORKSPACE[0], "kind": WORKSPACE[1], "metadata": {"name": name}, "spec": spec}
        eventually(lambda: kube.request("POST", kube.collection(WORKSPACE, None), body)[0] == 201, 60)
        eventually(lambda: kube.call("GET", kube.path(body)).get("status", {}).get("phase") == "Ready", 120)
        eventually(lambda: inside.request("GET", "/api/v1/namespaces/default")[0] == 200, 60)
        return kube.call("GET", kube.path(body))

    @contextmanager
    def paused(self, shard):
        """Stop a shard's process for a block, so that it takes connections and answers nothing."""
        self._processes[shard].send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._processes[shard].send_signal(signal.SIGCONT)

    @contextmanager
    def down(self, shard):
        """Kill a shard for a block, and start it again afterwards."""
        process = self._processes[shard]
        process.kill()
        process.wait()
        try:
            yield
        finally:
            self._spawn(shard, process.args)
            self._wait_until_ready(shard, self.shard_tokens[shard])

    def start(self):
        """Start all the programs, and return once a workspace can be made on either shard."""
        home = self.home
        external = self._client_certificate("external", "system:kcp:external-logical-cluster-admin")
        proxy = self._client_certificate("proxy", "proxy")
        (home / "clients.crt").write_text(
            "".join((home / f"{name}.crt").read_text() for name in ("masters", "external"))
        )
        self._run("cache", "cache-server", *self._etcd_flags("cache"))
        for shard in SHARDS:
            users = f"{self.tenant_token},tenant,tenant\n{self.creator_token},creator,creator,system:kcp:admin\n"
            (home / f"{shard}.csv").write_text(f"{users}{self.shard_tokens[shard]},admin,admin,system:masters\n")
            self._run(shard, "kcp", "start", *self._shard_flags(shard, external))
            self._wait_until_ready(shard, self.shard_tokens[shard])
        mapping = {"path": "/clusters/", "backend": self.urls["root"], "backend_server_ca": str(self.authority)}
        mapping |= {"proxy_client_cert": proxy["client-certificate"], "proxy_client_key": proxy["client-key"]}
        (home / "mapping.json").write_text(json.dumps([mapping]))
        root = self.kubeconfig("root", self.masters)
        flags = f"--mapping-file={home}/mapping.json", f"--root-kubeconfig={root}", f"--shards-kubeconfig={root}"
        self._run("proxy", "kcp-front-proxy", *flags)
        self._wait_until_ready("proxy", self.creator_token, "/clusters/root/api")

    def stop(self):
        """Kill all the programs."""
        for process in self._processes.values():
            process.kill()
            process.wait()

    def _shard_flags(self, shard, external):
        home, root = self.home, self.kubeconfig("root", self.masters)
        return (
            *self._etcd_flags(shard),
            *WITHOUT_COLLECTOR,
            *(() if shard == "root" else (f"--root-shard-kubeconfig-file={root}",)),
            f"--shard-name={shard}",
            f"--shard-base-url={self.urls[shard]}",
            f"--shard-external-url={self.urls['proxy']}",
            f"--cache-kubeconfig={self.kubeconfig('cache', self.masters)}",
            f"--logical-cluster-admin-kubeconfig={root}",
            f"--external-logical-cluster-admin-kubeconfig={self.kubeconfig('proxy', external)}",
            f"--shard-client-cert-file={home}/masters.crt",
            f"--shard-client-key-file={home}/masters.key",
            f"--shard-virtual-workspace-ca-file={self.authority}",
            f"--token-auth-file={home}/{shard}.csv",
            f"--requestheader-client-ca-file={home}/proxy.crt",
            "--requestheader-username-headers=X-Remote-User",
            "--requestheader-group-headers=X-Remote-Group",
            "--requestheader-extra-headers-prefix=X-Remote-Extra-",
            f"--service-account-key-file={self.authority}",
            f"--service-account-private-key-file={self._serving_key}",
            f"--service-account-signing-key-file={self._serving_key}",
        )

    def _etcd_flags(self, name):
        """Return the ports of a program's embedded etcd, which keeps to localhost by itself."""
        _, client, peer = self._ports[name]
        return f"--embedded-etcd-client-port={client}", f"--embedded-etcd-peer-port={peer}"

    def _run(self, name, program, *arguments):
        (self.home / name).mkdir()
        common = (
            f"--root-directory={self.home / name}",
            # The default of each is every interface.
            "--bind-address=127.0.0.1",
            f"--secure-port={self._ports[name][0]}",
            f"--tls-cert-file={self.authority}",
            f"--tls-private-key-file={self._serving_key}",
            f"--client-ca-file={self.home}/clients.crt",
        )
        self._spawn(name, [self._programs / program, *arguments, *common])

    def _spawn(self, name, command):
        with (self.home / f"{name}.log").open("ab") as log:
            self._processes[name] = subprocess.Popen(command, cwd=self.home / name, stdout=log, stderr=log, env={})

    def _wait_until_ready(self, name, token, path="/readyz"):
        def is_ready():
            for each, process in self._processes.items():
                assert process.poll() is None, (self.home / f"{each}.log").read_text()[-3000:]
            with suppress(OSError):
                return Kube(self.urls[name], token, self.authority).request("GET", path)[0] == 200

        eventually(is_ready, 200)


@contextmanager
def running_sharded_kcp(programs, home):
    """Start a `ShardedKcp` with its data in `home`, and yield it."""
    kcp = ShardedKcp(programs, home)
    try:
        kcp.start()
        yield kcp
    finally:
        kcp.stop()
