"""Two logical clusters, behind the router or in a real kcp."""

import json
import subprocess

import pytest

from support.conda import programs_for_tests
from support.objects import Kube, eventually, unique, version_of
from support.router import ADMIN, TENANT
from support.servers import write_kubeconfig


class Shard:
    """A server with logical clusters. Each subclass sets `names` to two of them."""

    def __init__(self, url, authority, admin_token, tenant_token, folder):
        self.url, self.authority, self.admin_token, self.tenant_token = url, authority, admin_token, tenant_token
        self.folder = folder

    def kube(self, name):
        """Return an administrator's client for one logical cluster."""
        return Kube(f"{self.url}/clusters/{name}", self.admin_token, self.authority)

    def kubeconfig(self, token=None, cluster=None):
        """Write a kubeconfig for the shard or for one cluster, by default an administrator's, and return its path."""
        server = {"server": self.url + (f"/clusters/{cluster}" if cluster else "")}
        server |= {"certificate-authority": str(self.authority)} if self.authority else {}
        return write_kubeconfig(self.folder / unique("kubeconfig"), server, {"token": token or self.admin_token})

    def store(self, name, config_map):
        """Write a ConfigMap straight to etcd, because a server would choose its UID."""
        flags, prefix = self.storage(name)
        key = f"{prefix}/{config_map['metadata']['namespace']}/{config_map['metadata']['name']}"
        command = [programs_for_tests() / "etcdctl", *flags, "put", key, json.dumps(config_map)]
        subprocess.run(command, check=True, capture_output=True, env={})


class RoutedShard(Shard):
    """A shard made of real API servers behind the router."""

    def __init__(self, router, folder):
        super().__init__(router.url, router.authority, ADMIN, TENANT, folder)
        self.router, self.names = router, list(router.planes)

    def storage(self, name):
        """Return etcdctl's flags for a cluster, and the key prefix of its ConfigMaps."""
        return [f"--endpoints={self.router.planes[name].etcd}"], "/registry/configmaps"

    def disposable_cluster(self):
        """Return a cluster's name, and a function that makes it look deleted."""
        kube = self.kube(self.names[1])
        _, kind = kube.define("LogicalCluster", group="core.kcp.io", scope="Cluster", versions=["v1alpha1"])
        marker = kube.make(kind=kind, name="cluster", namespace="")
        return self.names[1], lambda: kube.delete(marker)


class KcpShard(Shard):
    """A real kcp."""

    def __init__(self, kcp, folder):
        super().__init__(kcp.url, kcp.authority, kcp.admin_token, kcp.tenant_token, folder)
        self._etcd_flags = kcp.etcd_flags
        self._root = Kube(f"{kcp.url}/clusters/root", kcp.creator_token, kcp.authority)
        self.names = [self.disposable_cluster()[0] for _ in range(2)]

    def storage(self, name):
        """Return etcdctl's flags for a cluster, and the key prefix of its ConfigMaps."""
        return self._etcd_flags, f"/registry/core/configmaps/{name}"

    def disposable_cluster(self):
        """Create a workspace. Return its cluster's name, and a function that deletes it."""
        root, body = self._root, {"metadata": {"name": unique("tenant")}}
        body |= {"apiVersion": "tenancy.kcp.io/v1alpha1", "kind": "Workspace"}
        eventually(lambda: root.request("POST", "/apis/tenancy.kcp.io/v1alpha1/workspaces", body)[0] == 201)
        eventually(lambda: root.call("GET", root.path(body)).get("status", {}).get("phase") == "Ready", 60)
        return root.call("GET", root.path(body))["spec"]["cluster"], lambda: root.delete(body)


def export(shard, group):
    """Export the kind Cog of a group from root, and return its API version and kind. Without kcp, skip the test."""
    if not isinstance(shard, KcpShard):
        pytest.skip("only kcp has bound APIs")
    provider = shard.kube("root")
    version = version_of("v1") | {"schema": version_of("v1")["schema"]["openAPIV3Schema"]}
    spec = {"group": group, "names": {"kind": "Cog", "listKind": "CogList", "plural": "cogs", "singular": "cog"}}
    spec |= {"scope": "Namespaced", "versions": [version]}
    provider.make(kind=("apis.kcp.io/v1alpha1", "APIResourceSchema"), name=f"v1.cogs.{group}", namespace="", spec=spec)
    resources = [{"name": "cogs", "group": group, "schema": f"v1.cogs.{group}", "storage": {"crd": {}}}]
    provider.make(kind=("apis.kcp.io/v1alpha2", "APIExport"), name=group, namespace="", spec={"resources": resources})
    return f"{group}/v1", "Cog"


def bind(kube, kind):
    """Bind an exported kind in a cluster, wait until it is served, and return the APIBinding."""
    spec = {"reference": {"export": {"path": "root", "name": kind[0].partition("/")[0]}}}
    binding = kube.make(kind=("apis.kcp.io/v1alpha2", "APIBinding"), namespace="", spec=spec)
    eventually(lambda: kube.request("GET", kube.collection(kind, None))[0] == 200)
    return binding
