"""Two shards of a real kcp behind its front proxy. KCP_BIN must have cache-server and kcp-front-proxy beside it."""

import os
import time
from pathlib import Path

import pytest

from support.collector import collecting
from support.command import kfork
from support.objects import HOLD, ROLE, SECRET, Kube, eventually, nobody, ref, unique
from support.sharded_kcp import running_sharded_kcp

pytestmark = [pytest.mark.xdist_group("sharded-kcp"), pytest.mark.server, pytest.mark.timeout(600)]
RBAC = "rbac.authorization.k8s.io"


@pytest.fixture(scope="module")
def kcp(tmp_path_factory):
    if not os.environ.get("KCP_BIN"):
        pytest.skip("KCP_BIN does not name a kcp binary")
    with running_sharded_kcp(Path(os.environ["KCP_BIN"]).resolve().parent, tmp_path_factory.mktemp("kcp")) as running:
        yield running


@pytest.fixture
def path():
    return f"root:{unique('tenant')}"


@pytest.fixture
def run(tmp_path):
    return lambda kubeconfig, *args: kfork(tmp_path, "gc", *args, "--format=json", f"--kubeconfig={kubeconfig}")


def errors(ran):
    return [row for row in ran.json["findings"] if row["severity"] == "error"]


def make_again(kcp, path, workspace, shard):
    parent = kcp.kube(path.rpartition(":")[0])
    parent.delete(workspace)
    eventually(lambda: not parent.get(workspace), 180)
    return kcp.make_workspace(path, shard)


@pytest.mark.parametrize("server", ["proxy", "root"])
def test_workspace_that_is_made_again_on_another_shard_is_collected(kcp, path, server):
    workspace, kube = kcp.make_workspace(path, "root"), kcp.kube(path)
    with collecting(kcp.kubeconfig(server, kcp.creator_token), f"--cluster={path}") as collector:
        kube.settle()
        again = make_again(kcp, path, workspace, "second")
        kube.settle()
        eventually(lambda: collector.get("/readyz")[0] == 200)
        last = collector.changes()[-1]
        assert (last["clusterId"], last["clusterPath"], last["shard"]) == (again["spec"]["cluster"], path, "second")


def test_tenant_with_one_namespace_follows_a_workspace_that_is_made_again(kcp, path):
    def grant():
        subjects = [{"apiGroup": RBAC, "kind": "User", "name": "tenant"}]
        access, everything = {"nonResourceURLs": ["/"]}, {"apiGroups": ["*"], "resources": ["*"]}
        for kind, namespace, rule in (
            ("ClusterRole", "", access | {"verbs": ["access"]}),
            ("Role", "default", everything | {"verbs": ["*"]}),
        ):
            role = kube.make(kind=(ROLE[0], kind), namespace=namespace, rules=[rule])
            role_ref = {"apiGroup": RBAC, "kind": kind, "name": role["metadata"]["name"]}
            kube.make(kind=(ROLE[0], f"{kind}Binding"), namespace=namespace, roleRef=role_ref, subjects=subjects)
        tenant = Kube(kube.server, kcp.tenant_token, kcp.authority)
        eventually(lambda: tenant.request("GET", "/api/v1/namespaces/default/secrets")[0] == 200)

    workspace, kube = kcp.make_workspace(path, "second"), kcp.kube(path)
    grant()
    with collecting(kcp.kubeconfig("proxy", kcp.tenant_token, path), "-n", "default") as collector:
        kube.settle()
        assert [notice for notice in collector.notices() if notice["severity"] == "error"] == []
        make_again(kcp, path, workspace, "second")
        grant()
        garbage = kube.make(nobody())
        eventually(lambda: not kube.get(garbage), 60)


def test_cluster_on_another_shard_is_explained_by_id_and_by_path(kcp, path, run):
    cluster = kcp.make_workspace(path, "second")["spec"]["cluster"]
    kcp.kube(path).make(name="web")
    for name in (cluster, path):
        found = run(kcp.kubeconfig("root", kcp.masters), "explain", "cm/web", f"--cluster={name}").json
        assert [found[field] for field in ("verdict", "clusterId", "clusterPath", "shard")] == [
            "unowned",
            cluster,
            path,
            "second",
        ]
    refused = run(kcp.kubeconfig("root", kcp.shard_tokens["root"]), "explain", "cm/web", f"--cluster={cluster}")
    assert refused.json["error"]["code"] == "gc-cluster-may-be-elsewhere"


def test_each_shard_with_its_own_token(kcp, path, run):
    kcp.make_workspace(path, "second")
    kube, root = kcp.kube(path), kcp.kubeconfig("root", kcp.shard_tokens["root"])
    garbage = kube.make(nobody())
    assert [(row["rule"], row["shard"]) for row in errors(run(root, "once", "--all-clusters"))] == [
        ("shard-refused", "second")
    ]
    own = kcp.kubeconfig("second", kcp.shard_tokens["second"])
    ran = run(root, "once", "--all-clusters", f"--shard-kubeconfig=second={own}")
    assert (ran.code, kube.get(garbage)) == (0, None)
    assert (path, "second") in [(change["clusterPath"], change["shard"]) for change in ran.json["changes"]]


def test_new_workspace_costs_at_most_ten_requests(kcp, path):
    kcp.make_workspace(path, "root")
    with collecting(kcp.kubeconfig("root", kcp.masters), "--all-clusters", "--resync-period=1h") as collector:
        eventually(lambda: collector.get("/readyz")[0] == 200)
        before, clusters = collector.metric("requests_total"), collector.metric("clusters")
        for number in range(4):
            kcp.make_workspace(f"{path}:new-{number}", ("root", "second")[number % 2])
        # The resyncs that follow an event are over after two seconds.
        time.sleep(4)
        requests = collector.metric("requests_total") - before
        assert collector.metric("clusters") == clusters + 4
        # The heartbeats of that time are among them.
        assert requests <= 4 * 10


def test_recursive_reaches_new_workspaces_on_both_shards(kcp, path):
    kcp.make_workspace(path, "root")
    with collecting(kcp.kubeconfig("proxy", kcp.creator_token, path), "--recursive") as collector:
        for below, shard in ((f"{path}:a", "second"), (f"{path}:a:b", "root")):
            kcp.make_workspace(below, shard)
            kcp.kube(below).settle()
        assert collector.get("/readyz")[0] == 200


def test_impact_of_a_workspace_and_why_it_is_stuck(kcp, path, run):
    workspace, root = kcp.make_workspace(path, "root"), kcp.kube("root")
    kcp.make_workspace(f"{path}:child", "second")
    inside, kubeconfig = kcp.kube(f"{path}:child"), kcp.kubeconfig("proxy", kcp.creator_token, "root")
    held, plain = inside.make(name="held", kind=SECRET, finalizers=[HOLD]), inside.make(name="plain")
    name = f"workspace/{workspace['metadata']['name']}"
    impact = run(kubeconfig, "impact", name).json
    assert [(row["name"], row["clusterPath"]) for row in impact["blocking"]] == [("held", f"{path}:child")]
    verdicts = {row["name"]: row["verdict"] for row in impact["deleted"]}
    assert [verdicts[each] for each in (workspace["metadata"]["name"], "child", "plain")] == [
        "delayed",
        "delayed",
        "deleted",
    ]
    root.delete(workspace)
    eventually(lambda: not inside.get(plain) and "deletionTimestamp" in inside.get(held)["metadata"], 120)
    stuck = run(kubeconfig, "explain", name)
    causes = [
        (row["name"], row["clusterPath"], row["finalizers"])
        for row in stuck.json["blockers"]
        if row["verdict"] == "held"
    ]
    assert (stuck.json["verdict"], causes) == ("waiting", [("held", f"{path}:child", [HOLD])])
    inside.patch(held, finalizers=None)
    eventually(lambda: not root.get(workspace), 180)


def test_operators_trash_and_brake_with_a_tenant_who_resumes_and_restores(kcp, path, run, tmp_path):
    workspace, kube = kcp.make_workspace(path, "second"), kcp.kube(path)
    tenant, trash = kcp.kubeconfig("proxy", kcp.creator_token, path), f"--trash={tmp_path / 'trash'}"
    top = kube.make(name="top")
    garbage = [kube.make(ref(top, block=True), kind=SECRET) for _ in range(6)]
    with collecting(kcp.kubeconfig("root", kcp.masters), "--all-clusters", trash, "--max-deletions=3") as collector:
        kube.delete(top, "Foreground")
        assert collector.wait_for("deletions-held")["clusterPath"] == path
        assert run(tenant, "resume").json["heldSince"]
        kube.wait_gone(top, *garbage)
        assert run(kcp.kubeconfig("proxy", kcp.creator_token, "root"), "restore", "cm/top", trash).code == 2
        restored = run(tenant, "restore", "cm/top", trash)
        assert (restored.code, [row["outcome"] for row in restored.json["objects"]]) == (0, ["restored"] * 7)
        kcp.kube("root").patch(workspace, ownerReferences=[nobody(apiVersion=ROLE[0], kind=ROLE[1])])
        collector.wait_for("not-saved", workspace["metadata"]["name"])
        kcp.kube("root").patch(workspace, ownerReferences=None)


def test_not_ready_while_a_shard_hangs(kcp):
    with collecting(kcp.kubeconfig("root", kcp.masters), "--all-clusters") as collector:
        eventually(lambda: collector.get("/readyz")[0] == 200)
        with kcp.paused("second"):
            eventually(lambda: collector.get("/readyz")[0] == 503, 60)
            assert [collector.metric("not_ready", shard=name) for name in ("root", "second")] == [0, 1]
        eventually(lambda: collector.get("/readyz")[0] == 200, 60)


def test_collector_of_a_shard_starts_while_root_is_down(kcp, path):
    cluster = kcp.make_workspace(path, "second")["spec"]["cluster"]
    kube = Kube(f"{kcp.urls['second']}/clusters/{cluster}", kcp.shard_tokens["second"], kcp.authority)
    flags = "--all-clusters", "--leader-elect"
    with collecting(kcp.kubeconfig("root", kcp.masters), *flags, "--lease-name=all") as of_all:
        eventually(lambda: of_all.get("/readyz")[0] == 200)
        with kcp.down("root"):
            of_all.wait_for("lease-lost")
            assert of_all.get("/readyz")[0] == 503
            of_all.kill()
            with collecting(kcp.kubeconfig("second", kcp.masters), *flags, "--shard=second") as collector:
                kube.settle()
                assert collector.get("/readyz")[0] == 200
