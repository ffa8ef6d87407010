"""Several logical clusters: real API servers behind a router, and with KCP_BIN set, a real kcp."""

from contextlib import ExitStack

import pytest

from support.collector import collecting
from support.command import kfork
from support.objects import HOLD, ROLE, SECRET, Kube, eventually, nobody, ref, unique
from support.servers import write_kubeconfig
from support.shards import RoutedShard, bind, export

RBAC = "rbac.authorization.k8s.io"
pytestmark = pytest.mark.xdist_group("tenants")


@pytest.fixture(params=["--cluster", "--all-clusters"])
def collector(request, shard):
    flags = [f"--cluster={name}" for name in shard.names] if request.param == "--cluster" else [request.param]
    with collecting(shard.kubeconfig(), *flags) as running:
        eventually(lambda: running.get("/readyz")[0] == 200)
        yield running


def test_ownership_never_crosses_clusters_even_with_equal_names_and_uids(shard, tenants, collector):
    one, two = tenants
    metadata = {"name": "owner", "namespace": one.namespace, "uid": unique("uid")}
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
    for name in shard.names:
        shard.store(name, owner)
    here, there = (kube.make(owner, kind=SECRET, name="dependent") for kube in tenants)
    foreign = two.make(one.make())
    two.wait_gone(foreign)
    one.delete(owner)
    one.wait_gone(here)
    two.settle()
    assert two.owners(there) == ["owner"]
    assert [entry["cluster"] for entry in collector.changes_to(here)] == [shard.names[0]]


def test_two_tenants_define_one_plural_with_another_kind_scope_and_version(tenants, collector):
    (one, two), group = tenants, f"{unique('group')}.test"
    _, widgets = one.define("Widget", group=group, plural="things")
    crd, gadgets = two.define("Gadget", group=group, plural="things", scope="Cluster", versions=["v2"])
    widget, gadget = one.make(kind=widgets), two.make(kind=gadgets, namespace="")
    of_widget = [one.make(widget), one.make(widget, kind=widgets)]
    of_gadget = [two.make(gadget), two.make(gadget, kind=gadgets, namespace="")]
    unknown_there = two.make(widget)
    collector.wait_for("owner-unknown", unknown_there["metadata"]["name"])
    one.delete(widget, "Foreground")
    one.wait_gone(widget, *of_widget)
    two.settle()
    assert all(map(two.get, (*of_gadget, unknown_there)))
    two.delete(gadget)
    two.wait_gone(*of_gadget)
    two.delete(unknown_there)
    # Left in place, it would have the later tests serve this cluster apart.
    two.delete(crd)
    two.wait_gone(crd)


@pytest.mark.parametrize("scopes", [("Namespaced", "Cluster"), ("Cluster", "Namespaced")], ids="-".join)
def test_two_tenants_define_one_kind_in_another_scope(shard, tenants, scopes):
    group, dead, crds = f"{unique('group')}.test", nobody(apiVersion=ROLE[0], kind=ROLE[1]), []

    def collects_in(kube, scope):
        namespaces = [kube.namespace, "default"] if scope == "Namespaced" else [""]
        kube.wait_gone(*[kube.make(dead, kind=(f"{group}/v1", "Widget"), name="same", namespace=n) for n in namespaces])

    with collecting(shard.kubeconfig(), "--all-clusters"):
        for kube, scope in zip(tenants, scopes, strict=True):
            crds.append(kube.define(group=group, scope=scope)[0])
            collects_in(kube, scope)
        collects_in(tenants[0], scopes[0])
    with collecting(shard.kubeconfig(), "--all-clusters"):
        for kube, scope in zip(tenants, scopes, strict=True):
            collects_in(kube, scope)
    for kube, crd in zip(tenants, crds, strict=True):
        kube.delete(crd)
        kube.wait_gone(crd)


def test_foreground_and_orphan_deletion_in_each_cluster(tenants, collector):
    one, two = tenants
    waiting, leaving = one.make(name="owner"), two.make(name="owner")
    held = one.make(ref(waiting, block=True), finalizers=[HOLD])
    one.settle()
    one.delete(waiting, "Foreground")
    with collector.paused():
        kept = two.make(leaving, kind=SECRET)
        two.delete(leaving, "Orphan")
    two.wait_gone(leaving)
    one.wait_terminating(held)
    assert one.get(waiting)
    assert two.owners(kept) == []
    one.patch(held, finalizers=None)
    one.wait_gone(waiting)


def test_bound_api_whose_plural_another_tenant_took_first(shard, tenants, collector):
    (one, two), group = tenants, f"{unique('bound')}.test"
    _, other = one.define("Other", group=group, plural="cogs")
    one.wait_gone(one.make(nobody(), kind=other))
    cogs = export(shard, group)
    binding = bind(two, cogs)
    for _ in range(2):
        two.wait_gone(two.make(nobody(), kind=cogs))
    two.delete(binding)
    two.wait_gone(binding)


def test_bound_api_is_collected_in_each_consumer(shard, tenants, collector):
    cogs = export(shard, f"{unique('bound')}.test")
    bindings = [bind(kube, cogs) for kube in tenants]
    one, two = tenants
    owners = [kube.make(kind=cogs, name="owner") for kube in tenants]
    here, there = ([k.make(o, kind=cogs), k.make(o)] for k, o in zip(tenants, owners, strict=True))
    one.delete(owners[0])
    one.wait_gone(*here)
    leaving = two.make()
    orphaned = two.make(leaving, kind=cogs, spec={"size": 3})
    two.delete(leaving, "Orphan")
    two.wait_gone(leaving)
    assert all(map(two.get, there))
    assert (two.owners(orphaned), two.get(orphaned)["spec"]) == ([], {"size": 3})
    two.delete(bindings[1])
    two.wait_gone(there[1])


def test_once_finds_kinds_that_were_there_before_it(shard, tenants, tmp_path):
    one, two = tenants
    _, widgets = two.define()
    garbage = [one.make(nobody()), two.make(nobody(), kind=widgets)]
    follows = two.make(garbage[1])
    ran = kfork(tmp_path, "gc", "once", "--all-clusters", "--format=json", f"--kubeconfig={shard.kubeconfig()}")
    assert (ran.code, ran.json["findings"]) == (0, [])
    deleted = {(change["cluster"], change["uid"]) for change in ran.json["changes"]}
    expected = zip([*shard.names, shard.names[1]], [*garbage, follows], strict=True)
    assert deleted >= {(name, item["metadata"]["uid"]) for name, item in expected}


def grant(kube, rules):
    role = kube.make(kind=ROLE, namespace="", rules=[*rules, {"nonResourceURLs": ["/"], "verbs": ["access"]}])
    role_ref = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role["metadata"]["name"]}
    subjects = [{"apiGroup": RBAC, "kind": "User", "name": "tenant"}]
    return kube.make(kind=(ROLE[0], "ClusterRoleBinding"), namespace="", roleRef=role_ref, subjects=subjects)


def test_tenant_on_their_own_credentials_with_a_forbidden_kind_and_a_forbidden_cluster(shard, tenants, tmp_path):
    one, two = tenants
    binding = grant(one, [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}])
    tenant = Kube(one.server, shard.tenant_token, shard.authority)
    eventually(lambda: tenant.request("GET", "/api/v1/configmaps")[0] == 200)
    of_forbidden, elsewhere = one.make(nobody(kind="Secret")), two.make(nobody())
    with collecting(shard.kubeconfig(shard.tenant_token), *(f"--cluster={name}" for name in shard.names)) as collector:
        one.wait_gone(one.make(nobody()))
        assert "403" in collector.wait_for("owner-unreadable", of_forbidden["metadata"]["name"])["message"]
        assert collector.wait_for("kind-forbidden", "secrets")["severity"] == "error"
        assert any(e["cluster"] == shard.names[1] and e["severity"] == "error" for e in collector.notices())
    assert one.get(of_forbidden)
    assert two.get(elsewhere)
    kubeconfig = shard.kubeconfig(shard.tenant_token, shard.names[0])
    graph = kfork(tmp_path, "gc", "graph", "-n", one.namespace, "--format=json", f"--kubeconfig={kubeconfig}")
    [secrets] = (found for found in graph.json["findings"] if found["path"] == "secrets")
    assert (graph.code, secrets["rule"], secrets["status"]) == (1, "unreadable", 403)
    one.delete(binding)


def test_tenant_who_administers_the_workspace_of_their_kubeconfig(shard, tenants, tmp_path):
    kube = tenants[0]
    binding = grant(kube, [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])
    leaving = kube.make()
    garbage, kept = kube.make(nobody()), kube.make(leaving)
    kube.delete(leaving, "Orphan")
    kubeconfig = shard.kubeconfig(shard.tenant_token, shard.names[0])
    ran = kfork(tmp_path, "gc", "once", "--format=json", f"--kubeconfig={kubeconfig}")
    assert (ran.code, ran.json["findings"]) == (0, [])
    assert (kube.get(garbage), kube.get(leaving), kube.owners(kept)) == (None, None, [])
    ran = kfork(tmp_path, "gc", "once", "--all-clusters", f"--kubeconfig={kubeconfig}")
    assert ran.code == 2
    assert "system:masters" in ran.err
    kube.delete(binding)


def test_one_leader_for_a_shard(shard, tenants):
    flags = "--all-clusters", "--leader-elect", "--lease-duration=10s"
    with ExitStack() as standby:
        with collecting(shard.kubeconfig(), *flags):
            second = standby.enter_context(collecting(shard.kubeconfig(), *flags, until="listening"))
            eventually(lambda: second.get("/readyz")[0] == 200)
            tenants[1].settle()
            assert (second.changes(), second.metric("watches")) == ([], 0)
        tenants[1].settle()
        assert second.wait_for("leading")["cluster"] == "root"


def test_shards_are_discovered_and_a_hanging_tenant_stalls_no_other(shard, tenants):
    if not isinstance(shard, RoutedShard):
        pytest.skip("only the router can add shards and hang")
    (one, two), router = tenants, shard.router
    router.shards = {"root": ["one"]}
    try:
        with collecting(shard.kubeconfig(), "--all-clusters", "--resync-period=1s") as collector:
            garbage = two.make(nobody())
            one.settle()
            assert two.get(garbage)
            router.shards = {"root": ["one"], "second": ["two"]}
            two.wait_gone(garbage)
            stuck = Kube.of(router.planes["one"])
            router.hanging.add("one")
            waiting = [stuck.make(nobody()) for _ in range(100)]
            two.settle()
            assert all(map(stuck.get, waiting))
            router.hanging.clear()
            stuck.wait_gone(*waiting)
            del router.shards["second"]
            collector.wait_for("shard-left")
    finally:
        router.hanging.clear()
        router.shards = {"root": ["one", "two"]}


def test_shard_with_its_own_credentials_is_served_with_or_without_root(shard, tenants, tmp_path):
    if not isinstance(shard, RoutedShard):
        pytest.skip("test_sharded_kcp.py has this for kcp")
    router, two = shard.router, tenants[1]
    server = {"server": f"{router.url}/shards/second", "certificate-authority": str(shard.authority)}
    own = write_kubeconfig(tmp_path / "own", server, {"token": "its-own"})

    def sweep(*flags):
        ran = kfork(
            tmp_path, "gc", "once", "--all-clusters", *flags, "--format=json", f"--kubeconfig={shard.kubeconfig()}"
        )
        errors = [(row["rule"], row.get("shard")) for row in ran.json.get("findings", ()) if row["severity"] == "error"]
        return ran.code, errors

    router.shards, router.shard_tokens = {"root": ["one"], "second": ["two"]}, {"second": "its-own"}
    try:
        garbage = two.make(nobody())
        assert (sweep(), bool(two.get(garbage))) == ((1, [("shard-refused", "second")]), True)
        assert (sweep(f"--shard-kubeconfig=second={own}"), two.get(garbage)) == ((0, []), None)
        assert sweep(f"--shard-kubeconfig=typo={own}")[0] == 2
        garbage = two.make(nobody())
        router.down.add("root")
        assert sweep("--shard=second")[0] == 2
        assert sweep("--shard=second", f"--shard-kubeconfig=second={own}") == (0, [])
        assert sweep(f"--shard-kubeconfig=second={own}") == (1, [("shards-unlisted", None)])
        router.down.clear()
        assert two.get(garbage) is None
    finally:
        router.shards, router.shard_tokens, router.down = {"root": ["one", "two"]}, {}, set()


def test_deleted_cluster_is_forgotten(shard):
    name, delete = shard.disposable_cluster()
    with collecting(shard.kubeconfig(), "--all-clusters") as collector:
        shard.kube(name).settle()
        clusters, objects = collector.metric("clusters"), collector.metric("objects")
        delete()
        eventually(lambda: collector.metric("clusters") == clusters - 1, 120)
        assert collector.metric("objects") < objects
