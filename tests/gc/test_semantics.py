"""Upstream's safety rules, on a real API server, with one collector running throughout."""

import threading

import pytest

from support.collector import collecting
from support.objects import HOLD, ROLE, SECRET, eventually, nobody, ref, version_of

pytestmark = pytest.mark.xdist_group("gc")
DEPLOYMENT = "apps/v1", "Deployment"
POD_SPEC = {"containers": [{"name": "c", "image": "i"}]}
TEMPLATE = {"selector": {"matchLabels": {"a": "b"}}, "template": {"metadata": {"labels": {"a": "b"}}, "spec": POD_SPEC}}


@pytest.fixture(scope="module", autouse=True)
def collector(gc_plane):
    with collecting(gc_plane.kubeconfig) as running:
        yield running


def events_about(kube, item):
    events = kube.call("GET", f"/api/v1/events?fieldSelector=involvedObject.uid={item['metadata']['uid']}")["items"]
    return [(event["type"], event["reason"]) for event in events]


def test_background_deletion_cascades_and_is_logged_with_its_reason(kube, collector):
    owner, bystander = kube.make(name="top"), kube.make()
    child, kept = kube.make(owner, kind=SECRET), kube.make(bystander)
    grandchild = kube.make(child)
    kube.delete(owner)
    kube.wait_gone(child, grandchild)
    assert kube.get(kept)
    [entry] = eventually(lambda: collector.changes_to(child))
    assert entry == {
        "time": entry["time"],
        "event": "deleted",
        "cluster": "",
        "clusterId": "",
        "clusterPath": "",
        "shard": "",
        "apiVersion": "v1",
        "kind": "Secret",
        "namespace": kube.namespace,
        "name": child["metadata"]["name"],
        "uid": child["metadata"]["uid"],
        "policy": "Background",
        "reason": f"its owner ConfigMap top does not exist in {kube.namespace}",
        "dryRun": False,
    }


def test_one_read_of_the_owner_and_one_delete_for_each_dependent(kube, collector):
    owner = kube.make()
    dependents = [kube.make(owner) for _ in range(40)]
    kube.settle()
    # Nothing else on this server gets a 404.
    before = collector.metric("requests_total", method="DELETE"), collector.metric("requests_total", code="404")
    kube.delete(owner)
    kube.wait_gone(*dependents)
    eventually(lambda: collector.metric("requests_total", method="DELETE") == before[0] + 40)
    assert collector.metric("requests_total", code="404") == before[1] + 1


def test_one_living_owner_keeps_it_and_the_dead_references_go(kube):
    first, second, third = kube.make(), kube.make(), kube.make(name="third")
    dependent = kube.make(first, ref(second, block=True), ref(third, block=True, controller=True))
    kube.delete(first)
    kube.delete(second, "Foreground")
    kube.wait_gone(second)
    eventually(lambda: kube.owners(dependent) == ["third"])
    assert kube.get(dependent)["metadata"]["ownerReferences"] == [ref(third, block=True, controller=True)]
    kube.delete(third)
    kube.wait_gone(dependent)


def test_owner_made_again_under_its_name_is_another_owner(kube, collector):
    with collector.paused():
        old = kube.make(name="owner")
        of_old = kube.make(old)
        kube.delete(old)
        of_new = kube.make(kube.make(name="owner"))
    kube.wait_gone(of_old)
    kube.settle()
    assert kube.get(of_new)


def test_dependent_that_gets_a_new_owner_before_its_event_is_seen_survives(kube, collector):
    old, new = kube.make(kind=SECRET), kube.make(name="new")
    dependents = [kube.make(old) for _ in range(20)]
    kube.settle()
    with collector.paused():
        kube.delete(old)
        for dependent in dependents:
            kube.patch(dependent, ownerReferences=[ref(new)])
    kube.settle()
    assert [kube.owners(dependent) for dependent in dependents] == [["new"]] * 20


def test_garbage_that_never_stops_changing_is_collected(kube):
    owner = kube.make()
    busy = kube.make(owner)

    def keep_changing():
        for count in range(100_000):
            if kube.request("PATCH", kube.path(busy), {"data": {"count": str(count)}})[0] == 404:
                return

    thread = threading.Thread(target=keep_changing)
    thread.start()
    kube.delete(owner)
    kube.wait_gone(busy)
    thread.join()


def test_foreground_deletion_waits_for_blocking_dependents_all_the_way_down(kube, collector):
    owner = kube.make()
    child = kube.make(ref(owner, block=True), kind=SECRET)
    grandchild = kube.make(ref(child, block=True), finalizers=[HOLD])
    kube.settle()
    kube.delete(owner, "Foreground")
    kube.wait_terminating(grandchild)
    kube.settle()
    assert (
        kube.get(owner)["metadata"]["finalizers"] == kube.get(child)["metadata"]["finalizers"] == ["foregroundDeletion"]
    )
    kube.patch(grandchild, finalizers=None)
    kube.wait_gone(owner, child, grandchild)
    assert collector.changes_to(child)[0]["policy"] == "Foreground"


def test_non_blocking_dependents_are_deleted_but_not_waited_for(kube):
    owner = kube.make(finalizers=[HOLD])
    held, free = kube.make(ref(owner, block=False), finalizers=[HOLD]), kube.make(owner)
    kube.settle()
    kube.delete(owner, "Foreground")
    eventually(lambda: kube.get(owner)["metadata"]["finalizers"] == [HOLD])
    kube.wait_gone(free)
    kube.wait_terminating(held)


def test_dependent_that_stops_blocking_lets_its_owner_go(kube):
    owner = kube.make()
    held = kube.make(ref(owner, block=True), finalizers=[HOLD])
    kube.delete(owner, "Foreground")
    kube.wait_terminating(held)
    kube.patch(held, ownerReferences=[ref(owner, block=False)])
    kube.wait_gone(owner)


@pytest.mark.parametrize(("size", "deleted"), [(1, 1), (2, 1), (3, 1), (2, 2), (4, 4)])
def test_foreground_cycle_is_broken(kube, collector, size, deleted):
    ring = [kube.make() for _ in range(size)]
    for position, member in enumerate(ring):
        kube.patch(member, ownerReferences=[ref(ring[position - 1], block=True)])
    kube.settle()
    assert all(map(kube.get, ring))
    with collector.paused():
        for member in ring[:deleted]:
            kube.delete(member, "Foreground")
    kube.wait_gone(*ring)


def test_diamond_is_not_taken_for_a_cycle(kube):
    top = kube.make()
    left, right = kube.make(ref(top, block=True)), kube.make(ref(top, block=True))
    bottom = kube.make(ref(left, block=True), ref(right, block=True), finalizers=[HOLD])
    kube.settle()
    kube.delete(bottom, "Foreground")
    kube.delete(top, "Foreground")
    kube.wait_terminating(left)
    kube.settle()
    assert all(map(kube.get, (top, left, right)))
    kube.patch(bottom, finalizers=None)
    kube.wait_gone(top)


def test_orphan_deletion_cuts_only_its_own_reference(kube):
    owner, other = kube.make(), kube.make(name="other")
    alone, shared = kube.make(owner, kind=SECRET), kube.make(owner, other)
    kube.delete(owner, "Orphan")
    kube.wait_gone(owner)
    kube.settle()
    assert (kube.owners(alone), kube.owners(shared)) == ([], ["other"])


def test_orphan_deletion_loses_no_dependent_whose_event_is_late(kube, collector):
    pairs = []
    with collector.paused():
        for _ in range(60):
            owner, dead = kube.make(), kube.make(kind=SECRET)
            pairs.append((owner, kube.make(owner, dead, kind=SECRET)))
            kube.delete(dead)
            kube.delete(owner, "Orphan")
    kube.wait_gone(*(owner for owner, _ in pairs))
    kube.settle()
    assert [kube.owners(dependent) for _, dependent in pairs] == [[]] * 60


def test_orphan_deletion_finds_dependents_of_a_kind_that_is_not_watched_yet(kube, collector):
    owner = kube.make(kind=ROLE, namespace="")
    with collector.paused():
        _, widgets = kube.define()
        dependent = kube.make(owner, kind=widgets)
        kube.delete(owner, "Orphan")
    kube.wait_gone(owner)
    assert kube.owners(dependent) == []


@pytest.mark.parametrize("policy", ["Background", "Foreground"])
def test_orphan_finalizer_in_the_middle_of_a_cascade_is_obeyed(kube, policy):
    owner = kube.make()
    middle = kube.make(ref(owner, block=True), finalizers=["orphan"])
    leaf = kube.make(middle)
    kube.settle()
    kube.delete(owner, policy)
    kube.wait_gone(owner, middle)
    kube.settle()
    assert kube.owners(leaf) == []


def test_kind_that_orphans_by_default_does_not_stop_a_cascade(kube):
    owner = kube.make()
    job = kube.make(owner, kind=("batch/v1", "Job"), spec={"template": {"spec": POD_SPEC | {"restartPolicy": "Never"}}})
    pod = kube.make(job, kind=("v1", "Pod"), spec=POD_SPEC)
    kube.delete(owner)
    kube.wait_gone(job, pod)


def test_terminating_owner_still_keeps_its_dependents(kube):
    owner = kube.make(finalizers=[HOLD])
    dependent = kube.make(owner)
    kube.delete(owner)
    kube.settle()
    assert "deletionTimestamp" not in kube.get(dependent)["metadata"]
    kube.patch(owner, finalizers=None)
    kube.wait_gone(dependent)


def test_cluster_scoped_owner_has_dependents_in_any_namespace(kube):
    owner, elsewhere = kube.make(kind=ROLE, namespace=""), kube.in_new_namespace()
    dependents = [kube.make(owner), elsewhere.make(owner), kube.make(owner, kind=ROLE, namespace="")]
    kube.settle()
    assert all(map(kube.get, dependents))
    kube.delete(owner)
    kube.wait_gone(*dependents)


def test_each_reference_is_judged_by_its_own_coordinates(kube):
    owner, elsewhere = kube.make(), kube.in_new_namespace()
    kube.settle()
    wrong_namespace = elsewhere.make(owner)
    wrong = [wrong_namespace, kube.make(ref(owner, kind="Secret")), kube.make(ref(owner, name="another"))]
    valid = kube.make(owner)
    kube.wait_gone(*wrong)
    kube.settle()
    assert kube.get(valid)
    assert events_about(kube, wrong_namespace) == [("Warning", "OwnerRefInvalidNamespace")]


def test_cluster_scoped_dependent_of_a_namespaced_owner_is_kept_and_holds_nothing_up(kube, collector):
    owner = kube.make()
    invalid, valid = kube.make(ref(owner, block=True), kind=ROLE, namespace=""), kube.make(ref(owner, block=True))
    collector.wait_for("owner-invalid", invalid["metadata"]["name"])
    kube.delete(owner, "Foreground")
    kube.wait_gone(owner, valid)
    kube.settle()
    assert kube.owners(invalid) == [owner["metadata"]["name"]]
    assert events_about(kube, invalid) == [("Warning", "OwnerRefInvalidNamespace")]
    kube.delete(invalid)


@pytest.mark.parametrize("name", ["..", "a/b", "a%2Fb?watch=true", "x/status"])
def test_owner_name_stays_a_name(kube, collector, name):
    dependent = kube.make(nobody(name=name))
    collector.wait_for("owner-unreadable", dependent["metadata"]["name"])
    assert kube.get(dependent)
    kube.delete(dependent)


def test_unknown_kind_keeps_it_until_the_kind_is_defined(kube, collector):
    group = f"{kube.namespace}.test"
    dependent = kube.make(nobody(), nobody(apiVersion=f"{group}/v1", kind="Widget"))
    collector.wait_for("owner-unknown", dependent["metadata"]["name"])
    kube.settle()
    assert len(kube.owners(dependent)) == 2
    kube.define(group=group)
    kube.wait_gone(dependent)


def test_deleting_a_crd_collects_the_dependents_of_its_objects(kube, collector):
    crd, widgets = kube.define()
    owner = kube.make(kind=widgets)
    dependent = kube.make(owner)
    kube.wait_gone(kube.make(nobody(), kind=widgets))
    with collector.paused():
        kube.delete(crd)
        kube.wait_gone(crd)
    kube.wait_gone(dependent)
    collector.wait_for("unwatched", crd["metadata"]["name"])
    _, widgets = kube.define(group=crd["spec"]["group"], scope="Cluster")
    kube.wait_gone(kube.make(nobody(apiVersion=ROLE[0], kind=ROLE[1]), kind=widgets, namespace=""))


def test_retired_version_moves_the_watch_and_its_references_still_resolve(kube, collector):
    crd, old = kube.define(versions=["v1beta1"])
    living, doomed = kube.make(kind=old), kube.make(kind=old)
    kept, garbage = kube.make(living), kube.make(doomed)
    collector.wait_for("watching", crd["metadata"]["name"])
    versions = [version_of("v1"), version_of("v1beta1", storage=False, served=False)]
    kube.call("PATCH", kube.path(crd), {"spec": {"versions": versions}})
    new = f"{crd['spec']['group']}/v1"
    eventually(lambda: new in collector.wait_for("watching", crd["metadata"]["name"])["message"])
    kube.delete(doomed | {"apiVersion": new})
    kube.wait_gone(garbage, kube.make(nobody(), kind=(new, "Widget")))
    assert kube.get(kept)


@pytest.mark.parametrize("retired", ["apps/v1beta2", "extensions/v1beta1"])
def test_owner_named_through_a_version_that_is_long_gone(kube, retired):
    owner = kube.make(kind=DEPLOYMENT, spec=TEMPLATE)
    dependent = kube.make(ref(owner, apiVersion=retired))
    kube.settle()
    assert kube.get(dependent)
    kube.delete(owner)
    kube.wait_gone(dependent)


def test_reference_may_spell_its_kind_in_lower_case(kube):
    owner = kube.make()
    dependent = kube.make(ref(owner, block=True, kind="configmap"))
    kube.settle()
    assert kube.get(dependent)
    kube.delete(owner, "Foreground")
    kube.wait_gone(owner, dependent)


def test_orphan_deletion_waits_while_a_crd_serves_no_version(kube, collector):
    crd, widgets = kube.define()
    owner = kube.make()
    with collector.paused():
        dependent = kube.make(owner, kind=widgets)
        kube.call("PATCH", kube.path(crd), {"spec": {"versions": [version_of("v1", served=False)]}})
        eventually(lambda: crd["spec"]["group"] not in str(kube.call("GET", "/apis")))
        kube.delete(owner, "Orphan")
    assert "serves no version" in collector.wait_for("orphaning-held", owner["metadata"]["name"])["message"]
    kube.call("PATCH", kube.path(crd), {"spec": {"versions": [version_of("v1")]}})
    kube.wait_gone(owner)
    assert kube.owners(dependent) == []


def test_health_and_metrics(kube, collector):
    kube.settle()
    assert collector.get("/healthz") == collector.get("/readyz") == (200, "ok\n")
    assert collector.wait_for("listening")["subject"].startswith("http://127.0.0.1:")
    eventually(lambda: collector.metric("changes_total", event="deleted") == len(collector.changes("deleted")))
    assert collector.metric("clusters") == 1
    assert collector.metric("objects") > collector.metric("watches") > 40
