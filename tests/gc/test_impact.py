"""`gc impact` and `gc explain` on containers, against what a real server and collector then do."""

import os
import subprocess
from random import Random

import pytest

from kfork import gc
from support.collector import collecting
from support.command import kfork
from support.conda import programs_for_tests
from support.families import by_name, random_family, release_holds
from support.objects import HOLD, ROLE, SECRET, eventually, nobody, ref

pytestmark = pytest.mark.xdist_group("gc")
SEEDS = int(os.environ.get("KFORK_TEST_SEEDS", "12"))
NAMESPACE = "v1", "Namespace"


@pytest.fixture
def run(gc_plane, tmp_path):
    def run(*args):
        ran = kfork(tmp_path, "gc", *args, "--format=json", f"--kubeconfig={gc_plane.kubeconfig}")
        assert ran.code == 0, ran.out
        return ran.json

    return run


@pytest.fixture
def namespace_controller(gc_plane):
    """Kubernetes' own controller that empties deleted namespaces, and none of its others."""
    flags = "--controllers=namespace", "--leader-elect=false", "--secure-port=0", f"--kubeconfig={gc_plane.kubeconfig}"
    with subprocess.Popen(
        [programs_for_tests() / "kube-controller-manager", *flags], env={}, stderr=subprocess.DEVNULL
    ) as process:
        yield
        process.kill()


def verdicts(rows):
    return {row["name"]: row["verdict"] for row in rows}


def name_of(item):
    return item["metadata"]["name"]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_impact_predicts_what_a_real_deletion_removes(gc_plane, kube, seed):
    random, policy = Random(seed), ("Background", "Foreground", "Orphan")[seed % 3]
    is_tree = seed % 4 == 3
    family = random_family(kube, random, 25, finalizers=(HOLD, HOLD, "orphan", "foregroundDeletion"), is_tree=is_tree)
    target = random.choice(family[:6])
    settings = gc.Settings(kubeconfig=gc_plane.kubeconfig, namespace=kube.namespace, only=("cm", "secrets"), qps=0)
    impact = gc.impact(settings, f"{target['kind']}/{name_of(target)}", namespace=kube.namespace, policy=policy)
    predicted = {row.object.name: row.verdict for row in impact.deleted}
    names = set(by_name(kube))

    def sweep():
        assert all(finding.severity != "error" for finding in gc.once(settings).findings)
        return names - set(by_name(kube))

    kube.delete(target, policy)
    gone_at_once, held = sweep(), set()
    gone = gone_at_once
    while released := release_holds(kube):
        held |= released
        gone = sweep()
    uncertain = {name for name, verdict in predicted.items() if verdict == "uncertain"}
    assert gone - uncertain == predicted.keys() - uncertain
    # Which owner a shared dependent holds up, and where a cycle is broken, depends on the order of the events.
    if is_tree:
        assert gone_at_once == {name for name, verdict in predicted.items() if verdict == "deleted"}
    assert held - uncertain == {row.object.name for row in impact.blocking} - uncertain
    lost_an_owner = {
        name_of(item)
        for item in family
        for owner in item["metadata"].get("ownerReferences", ())
        if owner["name"] in predicted
    }
    assert {row.object.name for row in impact.kept} == lost_an_owner - predicted.keys()


def test_impact_says_what_stays_and_what_blocks_for_each_policy(kube, run):
    top = kube.make(name="top")
    kube.make(kube.make(ref(top, block=True), name="held", finalizers=[HOLD]), name="below")
    kube.make(top, kube.make(name="other"), name="shared")
    doubt = kube.make(ref(top, block=True), nobody(kind="Unheard"), name="doubt")
    before = by_name(kube)

    def impact(policy):
        found = run("impact", "cm/top", "-n", kube.namespace, f"--cascade={policy}")
        return [verdicts(found[name]) for name in ("deleted", "kept", "blocking")]

    kept = {"shared": "owned", "doubt": "in-doubt"}
    assert impact("background") == [{"top": "deleted", "held": "delayed", "below": "delayed"}, kept, {"held": "held"}]
    assert impact("foreground") == [
        {"top": "delayed", "held": "delayed", "below": "deleted"},
        kept,
        {"held": "held", "doubt": "in-doubt"},
    ]
    assert impact("orphan") == [{"top": "deleted"}, dict.fromkeys(("held", "shared", "doubt"), "orphaned"), {}]
    assert by_name(kube) == before
    kube.delete(doubt)


def test_dependent_whose_fate_depends_on_a_race_is_not_promised_to_stay(kube, run):
    top = kube.make(name="top")
    kube.make(kube.make(top, name="orphaning", finalizers=["orphan"]), kube.make(top, name="plain"), name="shared")
    assert verdicts(run("impact", "cm/top", "-n", kube.namespace)["deleted"])["shared"] == "uncertain"


@pytest.mark.usefixtures("namespace_controller")
def test_namespace_takes_its_contents_and_its_dependents_and_is_explained_while_stuck(gc_plane, kube, run):
    namespace = kube.call("GET", f"/api/v1/namespaces/{kube.namespace}")
    inside = [kube.make(name="plain"), kube.make(name="held", kind=SECRET, finalizers=[HOLD])]
    outside = [kube.make(namespace, kind=ROLE, namespace=""), kube.in_new_namespace().make(namespace, name="far")]
    impact = run("impact", f"ns/{kube.namespace}")
    later = dict.fromkeys(map(name_of, (namespace, inside[1], *outside)), "delayed")
    assert (verdicts(impact["deleted"]), verdicts(impact["blocking"])) == (
        later | {"plain": "deleted"},
        {"held": "held"},
    )
    with collecting(gc_plane.kubeconfig):
        kube.delete(namespace)
        eventually(lambda: not kube.get(inside[0]) and "deletionTimestamp" in kube.get(inside[1])["metadata"], 90)
        stuck = run("explain", f"ns/{kube.namespace}")
        assert (stuck["verdict"], verdicts(stuck["blockers"])) == ("waiting", {"held": "held"})
        assert HOLD in stuck["blockers"][0]["summary"]
        assert all(map(kube.get, outside))
        kube.patch(inside[1], finalizers=None)
        eventually(lambda: not any(map(kube.get, (namespace, *outside))), 90)


def test_namespace_that_no_controller_empties_and_one_with_a_finalizer_in_its_spec(kube, run):
    full = kube.make(kind=NAMESPACE, namespace="")
    kube.make(name="left", namespace=name_of(full))
    empty = kube.make(kind=NAMESPACE, namespace="", spec={"finalizers": [HOLD]})
    assert verdicts(run("impact", f"ns/{name_of(empty)}")["blocking"]) == {name_of(empty): "held"}
    for namespace in (full, empty):
        kube.delete(namespace)
    assert verdicts(run("explain", f"ns/{name_of(full)}")["blockers"]) == {"left": "pending"}
    explained = run("explain", f"ns/{name_of(empty)}")
    assert (explained["verdict"], HOLD in explained["summary"]) == ("held", True)


@pytest.mark.parametrize("policy", ["Background", "Foreground", "Orphan"])
def test_crd_takes_its_objects_and_their_dependents_and_is_explained_while_stuck(gc_plane, kube, run, policy):
    crd, widgets = kube.define()
    waiting = kube.make(kind=widgets, name="waiting", finalizers=["foregroundDeletion"])
    held = kube.make(ref(waiting, block=True), name="held", finalizers=[HOLD])
    orphaning = kube.make(kind=widgets, name="orphaning", finalizers=["orphan"])
    items = [crd, waiting, held, orphaning, kube.make(orphaning, name="orphan"), kube.make(crd, name="of-crd")]
    impact = run("impact", f"crd/{name_of(crd)}", f"--cascade={policy.lower()}")
    assert verdicts(impact["blocking"]) == {"held": "held"}
    with collecting(gc_plane.kubeconfig):
        kube.delete(crd, policy)
        kube.wait_terminating(held)
        kube.wait_gone(orphaning)
        assert verdicts(run("explain", f"crd/{name_of(crd)}")["blockers"]) == {"waiting": "waiting", "held": "held"}
        kube.patch(held, finalizers=None)
        eventually(lambda: not kube.get(crd), 90)
        kube.settle()
    assert {name_of(item) for item in items if not kube.get(item)} == verdicts(impact["deleted"]).keys()


@pytest.mark.usefixtures("namespace_controller")
def test_namespace_that_a_dead_metrics_api_holds(kube, run):
    spec = {"group": "metrics.k8s.io", "version": "v1beta1", "groupPriorityMinimum": 1, "versionPriority": 1}
    spec |= {"service": {"namespace": "default", "name": "missing"}, "insecureSkipTLSVerify": True}
    api = kube.make(
        kind=("apiregistration.k8s.io/v1", "APIService"), name="v1beta1.metrics.k8s.io", namespace="", spec=spec
    )
    try:
        eventually(lambda: "metrics.k8s.io" in str(kube.call("GET", "/apis")))
        [blocker] = eventually(lambda: run("impact", f"ns/{kube.namespace}")["blocking"])
        path = f"/api/v1/namespaces/{kube.namespace}"
        kube.call("DELETE", path)
        eventually(lambda: "metrics.k8s.io" in str(kube.call("GET", path)["status"]), 90)
        stuck = run("explain", f"ns/{kube.namespace}", "--ignore=secrets")
    finally:
        kube.delete(api)
    assert ("metrics.k8s.io/v1beta1" in blocker["summary"], "metrics.k8s.io/v1beta1" in stuck["summary"]) == (
        True,
        True,
    )
    assert [row["rule"] for row in stuck["findings"]] == ["scope-limited"]
