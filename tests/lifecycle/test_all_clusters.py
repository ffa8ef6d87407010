"""Checking every logical cluster of every shard."""

import pytest

from kfork.core import KforkError
from kfork.kube.local import free_ports
from kfork.lifecycle.assessment import load_target
from kfork.lifecycle.cluster_check import check_all_clusters
from support.objects import Kube, nobody
from support.router import ADMIN, TENANT, routing
from support.servers import Reply, scripted, with_client, write_kubeconfig


def check(kubeconfig):
    return with_client(kubeconfig, lambda client: check_all_clusters(client, load_target("1.34")))


def test_each_cluster_of_each_shard(plane, tmp_path):
    kube = Kube.of(plane)
    crd, kind = kube.define("LogicalCluster", group="core.kcp.io", scope="Cluster", versions=["v1alpha1"])
    kube.make(kind=kind, name="cluster", namespace="")
    owned = kube.make(nobody(apiVersion="apps/v1beta1", kind="Deployment"), name="owned")
    try:
        with routing({"one": plane, "two": plane}) as router:
            cluster = {"server": router.url, "certificate-authority": str(router.authority)}
            router.shards = {"root": ["one"], "second": ["two"]}
            found = check(write_kubeconfig(tmp_path / "admin", cluster, {"token": ADMIN}))
            with pytest.raises(KforkError):
                check(write_kubeconfig(tmp_path / "tenant", cluster, {"token": TENANT}))
    finally:
        kube.delete(owned)
        kube.delete(crd)
        kube.wait_gone(crd)
    assert [(each.details["cluster"], each.path, each.rule) for each in found] == [
        (name, f"{name}|configmaps/default/owned", "owner-of-unserved-api") for name in ("one", "two")
    ]


def test_a_shard_or_a_cluster_that_fails_stops_no_other(tmp_path):
    down = f"http://127.0.0.1:{free_ports(1)[0]}"
    replies = {}
    with scripted(tmp_path, lambda path: replies.get(path.partition("?")[0], Reply(403))) as (kubeconfig, _):
        up = with_client(kubeconfig, _server)
        shards = [{"metadata": {"name": name}, "spec": {"baseURL": url}} for name, url in (("down", down), ("up", up))]
        clusters = [{"metadata": {"annotations": {"kcp.io/cluster": name}}} for name in "ab"]
        replies["/clusters/root/apis/core.kcp.io/v1alpha1/shards"] = Reply(body={"items": shards})
        replies["/clusters/*/apis/core.kcp.io/v1alpha1/logicalclusters"] = Reply(body={"items": clusters})
        found = check(kubeconfig)
    assert [(each.rule, each.path, each.details["cluster"], each.details.get("shard")) for each in found] == [
        ("unreadable", "a", "a", None),
        ("unreadable", "b", "b", None),
        ("unreadable", down, None, "down"),
    ]


def test_plain_kubernetes_is_never_clean(plane):
    assert [each.rule for each in check(plane.kubeconfig)] == ["unreadable"]


async def _server(client):
    return client.server
