"""Broken APIs, outages, kills, elections and RBAC, on a real API server."""

import asyncio
from contextlib import ExitStack

import pytest
import yaml

from kfork.gc.watching.deprecations import deprecation_warning
from kfork.kube.local import free_ports
from kfork.kube.resources import Resource
from support.collector import collecting
from support.command import kfork
from support.objects import ROLE, SECRET, Kube, eventually, nobody, ref, unique, version_of
from support.servers import kubeconfig_for
from support.simulation import collector_of, simulate
from support.world import Kind, World

pytestmark = pytest.mark.xdist_group("gc")


@pytest.fixture
def broken(kube):
    """A CRD whose conversion webhook is down, with an object that needs it, and an APIService with no server."""
    crd, old = kube.define(versions=["v1beta1"])
    owner = kube.make()
    dependent = kube.make(owner, kind=old)
    webhook = {"conversionReviewVersions": ["v1"], "clientConfig": {"url": f"https://127.0.0.1:{free_ports(1)[0]}/"}}
    spec = {"versions": [version_of("v1"), version_of("v1beta1", storage=False)]}
    kube.call("PATCH", kube.path(crd), {"spec": spec | {"conversion": {"strategy": "Webhook", "webhook": webhook}}})
    group = f"{unique('dead')}.example.com"
    spec = {"group": group, "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec |= {"service": {"namespace": kube.namespace, "name": "missing"}, "insecureSkipTLSVerify": True}
    service = kube.make(kind=("apiregistration.k8s.io/v1", "APIService"), name=f"v1.{group}", namespace="", spec=spec)
    eventually(lambda: kube.request("GET", f"/apis/{crd['spec']['group']}/v1/widgets?limit=1")[0] == 500)
    eventually(lambda: group in str(kube.call("GET", "/apis")))

    def fix():
        kube.call("PATCH", kube.path(crd), {"spec": {"conversion": {"strategy": "None", "webhook": None}}})
        kube.request("DELETE", kube.path(service))

    yield owner, dependent, group, fix
    fix()


def test_broken_webhook_and_dead_api_service_stall_nothing_else_and_lose_nothing(gc_plane, kube, broken, tmp_path):
    leaving, unseen, group, fix = broken
    of_dead_api = kube.make(nobody(apiVersion=f"{group}/v1", kind="Thing"))
    with collecting(gc_plane.kubeconfig) as collector:
        collector.wait_for("kind-set-aside", "widgets")
        collector.wait_for("group-undiscovered", group)
        assert collector.get("/readyz")[0] == 200
        owner = kube.make()
        dependent = kube.make(ref(owner, block=True), kind=SECRET)
        kube.delete(owner, "Foreground")
        kube.wait_gone(owner, dependent)
        kube.delete(leaving, "Orphan")
        assert group in collector.wait_for("orphaning-held", leaving["metadata"]["name"])["message"]
        flags = "-n", kube.namespace, f"--kubeconfig={gc_plane.kubeconfig}"
        explained = kfork(tmp_path, "gc", "explain", f"cm/{leaving['metadata']['name']}", *flags)
        assert explained.code == 1
        assert f"{group}/v1" in explained.out
        fix()
        kube.wait_gone(leaving)
        kube.settle()
    assert kube.owners(unseen) == []
    assert kube.get(of_dead_api)
    kube.delete(of_dead_api)


def test_ignored_group_no_longer_holds_an_orphan_deletion(gc_plane, kube, broken, tmp_path):
    leaving, _, group, _ = broken
    elsewhere = kube.in_new_namespace()
    owner = elsewhere.make()
    kept = elsewhere.make(owner)
    elsewhere.delete(owner, "Orphan")
    ran = kfork(tmp_path, "gc", "once", f"--ignore={group}", "--format=json", f"--kubeconfig={gc_plane.kubeconfig}")
    errors = {found["rule"] for found in ran.json["findings"] if found["severity"] == "error"}
    assert (ran.code, errors) == (1, {"kind-set-aside"})
    assert (kube.get(owner), kube.owners(kept)) == (None, [])
    assert kube.get(leaving)


def family(kube, count):
    """Garbage under a foreground owner, dependents to orphan, and objects that must stay as they are."""
    doomed, leaving, living = kube.make(), kube.make(), kube.make(name="living")
    garbage = [kube.make(ref(doomed, block=True), kind=SECRET) for _ in range(count)]
    garbage += [kube.make(ref(parent, block=True)) for parent in garbage[:10]]
    orphans, unrelated = ([kube.make(owner) for _ in range(count)] for owner in (leaving, living))

    def begin():
        kube.delete(doomed, "Foreground")
        kube.delete(leaving, "Orphan")

    def check():
        kube.wait_gone(doomed, leaving, *garbage)
        kube.settle()
        assert [kube.owners(item) for item in (*orphans, *unrelated)] == [[]] * count + [["living"]] * count

    return begin, check, garbage


def test_kill_in_the_middle_of_a_cascade_loses_nothing(gc_plane, kube):
    begin, check, garbage = family(kube, 150)
    begin()
    for _ in range(2):
        with collecting(gc_plane.kubeconfig, "--qps=60", "--workers=2") as collector:
            eventually(lambda: len(collector.changes()) > 20)
            collector.kill()
        assert any(map(kube.get, garbage))
    with collecting(gc_plane.kubeconfig):
        check()


def test_api_server_restart_in_the_middle_of_a_cascade_loses_nothing(gc_plane, kube):
    _, widgets = kube.define()
    of_custom_owner = kube.make(kube.make(kind=widgets))
    begin, check, garbage = family(kube, 150)
    with collecting(gc_plane.kubeconfig, "--qps=60") as collector:
        begin()
        eventually(lambda: len(collector.changes()) > 20)
        with gc_plane.outage():
            assert len(collector.changes("deleted")) < len(garbage)
            eventually(lambda: collector.get("/readyz")[0] == 503)
            assert collector.get("/healthz")[0] == 200
        check()
        eventually(lambda: collector.get("/readyz")[0] == 200)
        kube.wait_gone(kube.make(nobody(), kind=widgets))
    assert kube.get(of_custom_owner)


def test_standby_takes_over_from_a_leader_that_hangs_and_from_one_that_stops(gc_plane, kube):
    flags = "--leader-elect", f"--lease-namespace={kube.namespace}", "--lease-duration=6s"
    lease = f"/apis/coordination.k8s.io/v1/namespaces/{kube.namespace}/leases/kfork-gc"
    with ExitStack() as first_stack:
        first = first_stack.enter_context(collecting(gc_plane.kubeconfig, *flags))
        with collecting(gc_plane.kubeconfig, *flags, until="listening") as second:
            kube.settle()
            assert second.changes() == []
            with first.paused():
                kube.settle()
            first.wait_for("lease-lost")
            eventually(lambda: first.metric("watches") == 0)
            holder = kube.call("GET", lease)["spec"]["holderIdentity"]
        assert kube.call("GET", lease)["spec"]["holderIdentity"] != holder
        kube.settle()
    spec = kube.call("GET", lease)["spec"]
    assert (spec["holderIdentity"], spec["leaseTransitions"]) == ("", 2)


def test_collector_works_under_just_the_rbac_of_its_manifests(gc_plane, kube, tmp_path):
    name = unique("1gc")
    options = "--image=example.com/kfork:1", f"--trash={tmp_path}/trash", "--max-deletions=1000", "--record-events"
    ran = kfork(tmp_path, "gc", "manifests", f"--name={name}", f"--namespace={name}", *options)
    documents = list(yaml.safe_load_all(ran.out))
    documents[0]["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "restricted"}
    for document in documents:
        path = kube.collection((document["apiVersion"], document["kind"]), document["metadata"].get("namespace"))
        kube.call("POST", f"{path}?fieldValidation=Strict", document)
    pod = documents[-1]["spec"]["template"]
    kube.call("POST", f"/api/v1/namespaces/{name}/pods?dryRun=All", {"metadata": {"name": "pod"}, "spec": pod["spec"]})
    token = kube.call("POST", f"/api/v1/namespaces/{name}/serviceaccounts/{name}/token", {"spec": {}})["status"][
        "token"
    ]
    account = Kube(gc_plane.server, token, gc_plane.certificate_authority)
    eventually(lambda: account.request("GET", "/api/v1/secrets")[0] == 200)
    assert account.request("POST", "/api/v1/namespaces/default/secrets", {"metadata": {"name": "x"}})[0] == 403
    brake = (
        "/apis/coordination.k8s.io/v1/namespaces/default/leases?dryRun=All",
        {"metadata": {"name": "kfork-gc-brake"}},
    )
    eventually(lambda: account.request("POST", *brake)[0] == 201)
    kubeconfig = kubeconfig_for(gc_plane, tmp_path / "kubeconfig", {"token": token})
    flags = [flag for flag in pod["spec"]["containers"][0]["args"][2:] if not flag.startswith("--listen")]
    begin, check, _ = family(kube, 10)
    with collecting(kubeconfig, *flags, "--lease-duration=10s") as collector:
        begin()
        check()
        _, widgets = kube.define()
        own_role, everything = kube.call("GET", kube.path(documents[2])), {"apiGroups": ["*"], "resources": ["*"]}
        dead = nobody(apiVersion=ROLE[0], kind=ROLE[1])
        powerful = kube.make(dead, own_role, kind=ROLE, namespace="", rules=[everything | {"verbs": ["*"]}])
        invalid = kube.make(nobody(), kind=ROLE, namespace="")
        kube.wait_gone(kube.make(nobody(), kind=widgets))
        eventually(lambda: kube.owners(powerful) == [name])
        collector.wait_for("owner-invalid", invalid["metadata"]["name"])
        eventually(lambda: collector.metric("requests_total", method="PUT", code="200"))
        assert collector.metric("requests_total", code="403") == 0
    kube.delete(invalid)


def test_watched_version_that_is_going_away_is_reported():
    async def main():
        world, schemas = World(), Kind("flowcontrol.apiserver.k8s.io", "FlowSchema", "flowschemas", False, "v1beta3")
        world.add_cluster("a")
        world.kinds["a"] = world.kinds["a"] | {schemas.name: schemas}
        async with collector_of(world, clusters=("a",)) as collector:
            await asyncio.sleep(5)
            before = collector.problems()
            world.kinds["a"] = world.kinds["a"] | {schemas.name: schemas._replace(version="v1")}
            await asyncio.sleep(40)
            return before, collector.problems()

    [warning], after = simulate(main)
    assert (warning.rule, warning.severity, after) == ("version-going-away", "warning", [])
    assert "removed in 1.32" in warning.message
    assert deprecation_warning(Resource("v1", "Endpoints", "endpoints", True, frozenset())) is None
