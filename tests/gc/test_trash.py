"""--trash and `gc restore`, on a real API server."""

import asyncio
import dataclasses
import itertools
import json
import math
import os
import shutil
import stat
import time
from pathlib import Path
from random import Random

import msgspec
import pytest

from kfork import gc
from kfork.core.errors import KforkError
from kfork.gc.server.api import ClusterApi
from kfork.gc.trash import saving
from kfork.gc.trash.bodies import RESTORED_FROM, UNLINKED_OWNERS
from kfork.gc.trash.restore import Restorer
from kfork.gc.trash.store import TrashStore, is_near_pruned, read_entries
from kfork.kube.client import Client
from support.collector import collecting
from support.command import kfork
from support.families import by_name, random_family
from support.objects import HOLD, ROLE, SECRET, eventually, nobody, ref, version_of

pytestmark = pytest.mark.xdist_group("gc")
SEEDS = int(os.environ.get("KFORK_TEST_SEEDS", "4"))
SAMPLE = Path(__file__).parent / "data" / "trash-v1"
NO_ROLE = nobody(apiVersion=ROLE[0], kind=ROLE[1])


@pytest.fixture
def trash(tmp_path):
    return tmp_path / "new" / "trash"


@pytest.fixture
def run(gc_plane, tmp_path, trash):
    flags = f"--trash={trash}", "--format=json", f"--kubeconfig={gc_plane.kubeconfig}"
    return lambda *args: kfork(tmp_path, "gc", *args, *flags)


def outcomes(ran):
    return {row["name"]: row["outcome"] for row in ran.json["objects"]}


def rules(ran):
    return sorted(row["rule"] for row in ran.json["findings"] if row["rule"] != "scope-limited")


def shape(kube, without=()):
    """Return each object's data and the names of its owners. Fail if a reference does not have its owner's UID."""
    items = by_name(kube)
    found = {}
    for name, item in items.items():
        owners = [owner for owner in item["metadata"].get("ownerReferences", ()) if owner["name"] not in without]
        assert all(owner["uid"] == items[owner["name"]]["metadata"]["uid"] for owner in owners)
        found[name] = item.get("data"), {owner["name"] for owner in owners}
    return {name: value for name, value in found.items() if name not in without}


class Killed(BaseException):
    """Ends a restore between two requests, as a kill would."""


def killed_after_writes(count):
    """Return a `Client.send` that sends so many writes, and raises `Killed` in place of the next."""
    send, writes = Client.send, itertools.count()

    def counting_send(client, method, *args, **options):
        if method != "GET" and next(writes) >= count:
            raise Killed
        return send(client, method, *args, **options)

    return counting_send


@pytest.mark.parametrize("seed", range(SEEDS))
def test_trash_then_restore_gives_back_every_object_also_after_kills(gc_plane, kube, trash, seed, monkeypatch):
    random, is_killed = Random(seed), seed % 4 > 1
    family = random_family(kube, random, 40)
    # All of them are to go with the top owner.
    for item in family[1:]:
        if not item["metadata"].get("ownerReferences"):
            kube.patch(item, ownerReferences=[ref(family[0])])
    expected = shape(kube, without=["o0"])
    shared = {item["metadata"]["name"] for item in family if len(item["metadata"].get("ownerReferences", ())) > 1}
    kube.delete(family[0], ("Background", "Foreground")[seed % 2])
    settings = gc.Settings(kubeconfig=gc_plane.kubeconfig, namespace=kube.namespace, only=("cm", "secrets"))
    flags = "-n", kube.namespace, "--only=cm", "--only=secrets", f"--trash={trash}"
    with collecting(gc_plane.kubeconfig, *flags, *(["--qps=30"] if is_killed else [])) as collector:
        enough = random.randrange(3, 20)
        eventually(lambda: len(collector.changes("deleted")) >= enough if is_killed else not by_name(kube))
        collector.kill()
    kills = 0
    # A deletion that was under way is finished by the next collector, and the next restore brings that object back.
    for _ in range(len(family)):
        with monkeypatch.context() as patch:
            patch.setattr(Client, "send", killed_after_writes(random.randrange(3) if is_killed else math.inf))
            try:
                gc.restore(settings, trash, "cm/o0", namespace=kube.namespace)
            except Killed:
                kills += 1
        result = gc.restore(settings, trash, None, namespace=kube.namespace)
        terminating = any("deletionTimestamp" in item["metadata"] for item in by_name(kube).values())
        swept = gc.once(dataclasses.replace(settings, trash=gc.TrashSettings(folder=trash)))
        if not terminating and not swept.changes:
            break
    assert [finding for finding in result.findings if finding.severity == "error"] == []
    assert bool(kills) == is_killed
    found = shape(kube, without=["o0"])
    assert {name: data for name, (data, _) in found.items()} == {name: data for name, (data, _) in expected.items()}
    # An object that outlives one of its two owners loses that reference, which no restore brings back.
    assert {name for name in found if found[name] != expected[name]} <= shared
    assert all(owners <= expected[name][1] for name, (_, owners) in found.items())


def test_object_comes_back_with_its_dependents_linked_and_without_dead_owners(kube, run, trash):
    top, living = kube.make(name="top"), kube.make(name="living")
    middle = kube.make(top, name="middle", data={"a": "1"})
    kube.patch(middle, labels={"app": "web"})
    kube.make(ref(middle, block=True, controller=True), name="low", kind=SECRET, stringData={"key": "secret"})
    kube.make(nobody(), name="unrelated")
    kube.delete(top)
    assert run("once", "--dry-run", "-n", kube.namespace).code == 0
    assert not trash.exists()
    assert run("once", "-n", kube.namespace).code == 0
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (trash, *trash.rglob("*"))}
    assert modes == {0o700, 0o600}
    assert sorted(row["name"] for row in run("restore").json["objects"]) == ["low", "middle", "unrelated"]
    planned = run("restore", "cm/middle", "-n", kube.namespace, "--dry-run")
    assert list(by_name(kube)) == ["living"]
    ran = run("restore", "cm/middle", "-n", kube.namespace)
    assert (ran.code, outcomes(ran), outcomes(planned)) == (0, *[{"middle": "restored", "low": "restored"}] * 2)
    assert ran.json["objects"][0]["droppedOwners"] == planned.json["objects"][0]["droppedOwners"] == ["ConfigMap top"]
    now = by_name(kube)
    assert now["low"]["metadata"]["ownerReferences"] == [ref(now["middle"], block=True, controller=True)]
    assert (now["middle"]["metadata"]["labels"], now["low"]["data"]) == ({"app": "web"}, {"key": "c2VjcmV0"})
    again = run("restore", "cm/top", "-n", kube.namespace)
    assert (again.code, set(outcomes(again).values()), rules(again)) == (0, {"present"}, ["owner-not-saved"])
    assert (run("once", "-n", kube.namespace).json["changes"], by_name(kube), kube.get(living)) == ([], now, living)


def test_restore_never_overwrites_and_takes_the_latest_of_one_name(kube, run):
    old = kube.make(nobody(), name="web", data={"age": "old"})
    run("once", "-n", kube.namespace)
    kube.make(kube.make(nobody(), name="web", data={"age": "new"}), name="child")
    run("once", "-n", kube.namespace)
    mine = kube.make(name="web", data={"age": "mine"})
    ran = run("restore", "cm/web", "-n", kube.namespace)
    assert (ran.code, rules(ran), outcomes(ran)) == (1, ["name-taken"], {"web": "failed", "child": "restored"})
    assert (kube.get(mine), kube.owners(by_name(kube)["child"])) == (mine, [])
    kube.delete(mine)
    assert outcomes(run("restore", "cm/web", "-n", kube.namespace)) == {"web": "restored", "child": "relinked"}
    assert by_name(kube)["web"]["data"] == {"age": "new"}
    kube.delete(by_name(kube)["web"])
    run("restore", "cm/web", "-n", kube.namespace, f"--uid={old['metadata']['uid']}")
    assert by_name(kube)["web"]["data"] == {"age": "old"}
    kube.delete(by_name(kube)["child"])


@pytest.mark.parametrize("what", ["cm/middle", "--all"])
def test_restore_under_the_brake_rescues_what_is_held_too(kube, run, what):
    top = kube.make(name="top")
    middle = kube.make(top, name="middle")
    names = [kube.make(middle)["metadata"]["name"] for _ in range(6)]
    kube.delete(top)
    assert run("once", "-n", kube.namespace, "--max-deletions=3").code == 1
    ran = run("restore", what, "-n", kube.namespace)
    assert sorted(outcomes(ran).values()) == ["relinked"] * 4 + ["restored"] * 3
    assert shape(kube) == {"middle": (None, set())} | {name: (None, {"middle"}) for name in names}


def test_restoring_all_rescues_the_held_dependents_of_an_owner_that_was_not_saved(kube, run):
    dead = nobody()
    names = {kube.make(dead)["metadata"]["name"] for _ in range(4)}
    run("once", "-n", kube.namespace, "--max-deletions=2")
    assert run("restore", "--all", "-n", kube.namespace).code == 0
    assert shape(kube) == dict.fromkeys(names, (None, set()))


def test_foreground_deletion_under_the_brake_comes_back_linked_once_it_has_finished(kube, run):
    top = kube.make(name="top")
    names = [kube.make(ref(top, block=True))["metadata"]["name"] for _ in range(4)]
    kube.delete(top, "Foreground")
    run("once", "-n", kube.namespace, "--max-deletions=2")
    early = run("restore", "cm/top", "-n", kube.namespace)
    assert (early.code, "still-terminating" in rules(early)) == (1, True)
    run("once", "-n", kube.namespace)
    assert run("restore", "cm/top", "-n", kube.namespace).code == 0
    assert shape(kube) == {"top": (None, set())} | {name: (None, {"top"}) for name in names}


def test_later_restores_link_through_earlier_lives_and_leave_a_removed_reference_out(kube, run):
    def delete_and_restore(what):
        kube.delete(by_name(kube)["top"], "Foreground")
        run("once", "-n", kube.namespace)
        assert rules(run("restore", what, "-n", kube.namespace)) == []

    top = kube.make(name="top")
    for name in "ab":
        kube.make(top, name=name)
    delete_and_restore("cm/top")
    kube.delete(by_name(kube)["b"])
    delete_and_restore("--all")
    assert shape(kube) == {"top": (None, set()), "a": (None, {"top"}), "b": (None, {"top"})}
    kube.patch(by_name(kube)["a"], ownerReferences=None)
    assert set(outcomes(run("restore", "--all", "-n", kube.namespace)).values()) == {"present"}


def test_what_a_collector_deletes_during_a_restore_comes_back_too(gc_plane, kube, trash, monkeypatch):
    settings = gc.Settings(kubeconfig=gc_plane.kubeconfig, namespace=kube.namespace, only=("cm",))
    with_trash = dataclasses.replace(settings, trash=gc.TrashSettings(folder=trash))
    dead, restore, sweeps = nobody(), Restorer.restore, [with_trash]
    kube.make(dead, name="early")
    gc.once(with_trash)
    kube.make(dead, name="late")

    async def sweep_and_restore(restorer, selection):
        if sweeps:
            await asyncio.to_thread(gc.once, sweeps.pop())
        return await restore(restorer, selection)

    monkeypatch.setattr(Restorer, "restore", sweep_and_restore)
    gc.restore(settings, trash, "cm/nobody", namespace=kube.namespace)
    assert by_name(kube).keys() == {"early", "late"}


def test_old_copy_does_not_stand_in_for_the_version_that_goes(gc_plane, kube, run, trash, monkeypatch):
    async def refuse(*_):
        raise KforkError("no", "No.")

    item = kube.make(nobody(), name="data", data={"v": "one"})
    with monkeypatch.context() as patch:
        patch.setattr(ClusterApi, "write", refuse)
        gc.once(
            gc.Settings(kubeconfig=gc_plane.kubeconfig, namespace=kube.namespace, trash=gc.TrashSettings(folder=trash))
        )
    kube.call("PATCH", kube.path(item), {"metadata": {"ownerReferences": None}, "data": {"v": "two"}})
    kube.delete(item, "Foreground")
    run("once", "-n", kube.namespace)
    run("restore", "cm/data", "-n", kube.namespace)
    assert by_name(kube)["data"]["data"] == {"v": "two"}


def test_service_takes_its_endpoints_into_the_trash_and_back(gc_plane, kube, run):
    top, subsets = kube.make(name="top"), [{"addresses": [{"ip": "192.0.2.1"}]}]
    kube.make(top, kind=("v1", "Service"), name="db", spec={"clusterIP": "None"})
    path = f"/api/v1/namespaces/{kube.namespace}/endpoints"
    kube.call("POST", path, {"metadata": {"name": "db"}, "subsets": subsets})
    impact = gc.impact(gc.Settings(kubeconfig=gc_plane.kubeconfig), "cm/top", namespace=kube.namespace)
    assert [row.object.kind for row in impact.deleted] == ["ConfigMap", "Service", "Endpoints"]
    kube.delete(top)
    run("once", "-n", kube.namespace)
    assert kube.call("GET", path)["items"] == []
    assert run("restore", "cm/top", "-n", kube.namespace).code == 0
    assert kube.call("GET", f"{path}/db")["subsets"] == subsets


@pytest.mark.parametrize("case", ["stored there", "storage has moved", "CRD is forbidden"])
def test_field_that_the_preferred_version_lacks_is_saved(gc_plane, kube, trash, monkeypatch, case):
    async def unknown(*_):
        return []

    crd, old = kube.define(versions=["v1beta1"])
    narrow = version_of("v1", storage=False) | {"schema": {"openAPIV3Schema": {"type": "object"}}}
    kube.call("PATCH", kube.path(crd), {"spec": {"versions": [version_of("v1beta1"), narrow]}})
    eventually(lambda: kube.request("GET", f"/apis/{crd['spec']['group']}/v1/widgets")[0] == 200)
    widget = kube.make(nobody(), kind=old, name="one", spec={"legacy": "precious"})
    if case == "storage has moved":
        versions = [version_of("v1beta1", storage=False), narrow | {"storage": True}]
        kube.call("PATCH", kube.path(crd), {"spec": {"versions": versions}})
    if case == "CRD is forbidden":
        monkeypatch.setattr(saving, "read_stored_versions", unknown)
    settings = gc.Settings(
        kubeconfig=gc_plane.kubeconfig, namespace=kube.namespace, trash=gc.TrashSettings(folder=trash)
    )
    gc.once(settings)
    [entry] = read_entries(trash, [])
    assert (kube.get(widget), json.loads(bytes(entry.object))["spec"]) == (None, {"legacy": "precious"})


def test_built_in_kinds_come_back_in_a_form_that_the_server_takes_and_that_does_no_harm(kube, run):
    pod_spec, dead = {"restartPolicy": "Never", "containers": [{"name": "c", "image": "i"}]}, nobody()
    account = kube.make(dead, kind=("v1", "ServiceAccount"), name="default")
    token = {
        "kubernetes.io/service-account.name": "default",
        "kubernetes.io/service-account.uid": account["metadata"]["uid"],
    }
    secret = {"metadata": {"name": "token", "annotations": token, "ownerReferences": [dead]}}
    kube.call(
        "POST",
        kube.collection(SECRET, kube.namespace),
        secret | {"type": "kubernetes.io/service-account-token", "stringData": {"token": "old"}},
    )
    pod = kube.make(account, kind=("v1", "Pod"), name="pod", spec=pod_spec)
    kube.call(
        "PATCH",
        f"{kube.path(pod)}/ephemeralcontainers",
        {"spec": {"ephemeralContainers": [{"name": "d", "image": "i"}]}},
    )
    kube.call("PATCH", f"{kube.path(pod)}/status", {"status": {"phase": "Succeeded"}})
    storage = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, "volumeName": "disk"}
    claim = kube.make(dead, kind=("v1", "PersistentVolumeClaim"), name="claim", spec=storage)
    kube.patch(claim, annotations={"pv.kubernetes.io/bind-completed": "yes"}, finalizers=None)
    run("once", "-n", kube.namespace)
    ran = run("restore", "--all", "-n", kube.namespace)
    assert (ran.code, rules(ran), set(outcomes(ran).values())) == (0, ["adjusted"] * 4, {"restored"})
    back = by_name(kube)["token"]
    assert (
        back["metadata"]["annotations"]["kubernetes.io/service-account.uid"]
        == kube.call("GET", kube.path(account))["metadata"]["uid"]
    )
    assert ("data" in back, bool(kube.call("GET", kube.path(pod))["spec"]["schedulingGates"])) == (False, True)


def test_name_that_the_restored_owners_controller_has_taken_is_no_error(kube, run):
    kube.make(kube.make(ref(kube.make(nobody(), name="top"), controller=True), name="middle"), name="low")
    run("once", "-n", kube.namespace)
    run("restore", "cm/top", "-n", kube.namespace)
    for name in ("middle", "low"):
        kube.delete(by_name(kube)[name])
    remade = kube.make(ref(by_name(kube)["top"], controller=True), name="middle")
    ran = run("restore", "cm/top", "-n", kube.namespace)
    assert (ran.code, rules(ran), by_name(kube)["low"]["metadata"]["ownerReferences"]) == (
        0,
        ["remade-by-controller"],
        [ref(remade)],
    )


def test_held_dependents_of_a_cluster_scoped_owner_are_rescued_in_every_namespace(kube, run):
    role, others = kube.make(kind=ROLE, namespace=""), kube.in_new_namespace()
    kube.make(role, name="gone")
    held = others.make(role)
    kube.delete(role)
    run("once", "-n", kube.namespace)
    ran = run("restore", f"clusterrole/{role['metadata']['name']}")
    assert (sorted(outcomes(ran).values()), others.owners(held)) == (["relinked", "restored"], [])


def test_namespace_comes_back_with_the_contents_that_its_owner_took_first(kube, run):
    role, path = kube.make(kind=ROLE, namespace=""), f"/api/v1/namespaces/{kube.namespace}"
    kube.make(nobody(), name="old-garbage")
    kube.make(role, name="sibling")
    kube.patch(kube.call("GET", path), ownerReferences=[ref(role)])
    kube.delete(role)
    run("once", "-n", kube.namespace)
    run("once", "--only=namespaces")
    kube.call("PUT", f"{path}/finalize", kube.call("GET", path) | {"spec": {"finalizers": []}})
    assert outcomes(run("restore", f"ns/{kube.namespace}")) == {kube.namespace: "restored", "sibling": "restored"}


def test_killed_restore_is_finished_with_the_status_that_a_default_stands_in_for(
    gc_plane, kube, run, trash, monkeypatch
):
    crd, widgets = kube.define()
    status = {"type": "object", "default": {}, "properties": {"phase": {"type": "string", "default": "New"}}}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"status": status}}}
    version = version_of("v1") | {"schema": schema, "subresources": {"status": {}}}
    kube.call("PATCH", kube.path(crd), {"spec": {"versions": [version]}})
    widget = kube.make(nobody(), kind=widgets, name="one")
    eventually(lambda: kube.request("PATCH", f"{kube.path(widget)}/status", {"status": {"phase": "Done"}})[0] == 200)
    run("once", "-n", kube.namespace)
    with monkeypatch.context() as patch:
        patch.setattr(Client, "send", killed_after_writes(1))
        with pytest.raises(Killed):
            gc.restore(gc.Settings(kubeconfig=gc_plane.kubeconfig), trash, None)
    assert run("restore", "--all").code == 0
    assert kube.call("GET", kube.path(widget))["status"] == {"phase": "Done"}


def test_object_that_is_still_terminating_is_not_called_restored(kube, run):
    held = kube.make(nobody(), name="held", finalizers=[HOLD])
    run("once", "-n", kube.namespace)
    ran = run("restore", "cm/held", "-n", kube.namespace)
    assert (ran.code, rules(ran)) == (1, ["still-terminating"])
    kube.patch(held, finalizers=None)
    assert run("restore", "cm/held", "-n", kube.namespace).code == 0
    assert by_name(kube)["held"]["metadata"]["finalizers"] == [HOLD]


def test_version_that_is_deleted_is_the_one_that_was_saved(gc_plane, kube, trash, monkeypatch):
    garbage, save, edits = kube.make(nobody(), data={"edit": "0"}), TrashStore.save, ["2", "1"]

    def save_and_edit(store, entries):
        save(store, entries)
        if edits:
            kube.call("PATCH", kube.path(garbage), {"data": {"edit": edits.pop()}})

    monkeypatch.setattr(TrashStore, "save", save_and_edit)
    gc.once(gc.Settings(kubeconfig=gc_plane.kubeconfig, namespace=kube.namespace, trash=gc.TrashSettings(folder=trash)))
    [entry] = read_entries(trash, [])
    assert (kube.get(garbage), json.loads(bytes(entry.object))["data"]) == (None, {"edit": "2"})


def test_nothing_is_deleted_while_it_cannot_be_saved(gc_plane, kube, trash):
    with collecting(gc_plane.kubeconfig, "-n", kube.namespace, f"--trash={trash}", "--record-events") as collector:
        shutil.rmtree(trash)
        trash.write_text("a file")
        garbage = kube.make(nobody())
        assert str(trash) in collector.wait_for("trash-unwritable", garbage["metadata"]["name"])["message"]
        assert (collector.get("/readyz")[0], bool(kube.get(garbage))) == (503, True)
        trash.unlink()
        kube.wait_gone(garbage)
        eventually(lambda: collector.get("/readyz")[0] == 200)
        [event] = eventually(lambda: kube.call("GET", f"/api/v1/namespaces/{kube.namespace}/events")["items"])
    assert (event["reason"], event["involvedObject"]["uid"]) == ("GarbageCollected", garbage["metadata"]["uid"])
    assert "its owner ConfigMap nobody does not exist" in event["message"]
    assert [saved.uid for saved in gc.list_trash(trash).objects] == [garbage["metadata"]["uid"]]


def test_crd_comes_back_with_its_objects_and_their_status(kube, run):
    crd, widgets = kube.define(versions=["v1"])
    kube.call("PATCH", kube.path(crd), {"spec": {"versions": [version_of("v1") | {"subresources": {"status": {}}}]}})
    widget = kube.make(kind=widgets, name="one", spec={"size": 2**62})
    eventually(lambda: kube.request("PATCH", f"{kube.path(widget)}/status", {"status": {"done": True}})[0] == 200)
    kube.patch(crd, ownerReferences=[NO_ROLE])
    run("once", "--only=crd")
    kube.wait_gone(crd)
    name = f"crd/{crd['metadata']['name']}"
    for ran in (run("restore", name, "--dry-run"), run("restore", name)):
        assert (ran.code, set(outcomes(ran).values())) == (0, {"restored"})
    back = kube.call("GET", kube.path(widget))
    assert (back["spec"], back["status"]) == ({"size": 2**62}, {"done": True})


def test_namespace_is_deleted_only_once_all_that_it_holds_is_saved(kube, run):
    crd, widgets = kube.define()
    kube.make(kind=widgets, name="unowned-widget")
    kube.make(name="unowned")
    kube.call("PATCH", kube.path(crd), {"spec": {"versions": [version_of("v1", served=False)]}})
    eventually(lambda: crd["spec"]["group"] not in str(kube.call("GET", "/apis")))
    namespace = kube.patch(kube.call("GET", f"/api/v1/namespaces/{kube.namespace}"), ownerReferences=[NO_ROLE])
    ran = run("once", "--only=namespaces")
    assert (ran.code, rules(ran), kube.get(namespace)) == (1, ["not-saved"], namespace)
    kube.call("PATCH", kube.path(crd), {"spec": {"versions": [version_of("v1")]}})
    eventually(lambda: kube.request("GET", kube.collection(widgets, None))[0] == 200)
    assert run("once", "--only=namespaces").code == 0
    assert {row["name"] for row in run("restore", "-n", kube.namespace).json["objects"]} == {
        "unowned",
        "unowned-widget",
    }


def test_finished_job_comes_back_suspended_with_the_selector_of_its_pods(kube, run):
    pod = {"restartPolicy": "Never", "containers": [{"name": "c", "image": "i"}]}
    job = kube.make(nobody(), kind=("batch/v1", "Job"), name="job", spec={"template": {"spec": pod}})
    times = dict.fromkeys(("startTime", "completionTime"), "2026-01-01T00:00:00Z")
    conditions = [{"type": name, "status": "True"} for name in ("SuccessCriteriaMet", "Complete")]
    kube.call("PATCH", f"{kube.path(job)}/status", {"status": {"conditions": conditions, **times}})
    run("once", "-n", kube.namespace)
    assert run("restore", "job/job", "-n", kube.namespace).code == 0
    back = kube.call("GET", kube.path(job))["spec"]
    assert (back["selector"], back["suspend"]) == (job["spec"]["selector"], True)


def test_stored_trash_opens_and_goes_to_another_cluster_only_when_asked(kube, run, trash):
    shutil.copytree(SAMPLE, trash)
    kube.request("POST", "/api/v1/namespaces", {"metadata": {"name": "stored-trash"}})
    kube.namespace = "stored-trash"
    refused = run("restore", "--all")
    assert (refused.code, refused.json["error"]["code"], by_name(kube)) == (2, "gc-trash-of-other-clusters", {})
    assert run("restore", "--all", "--from=root:a").code == 0
    assert shape(kube) == {"web": ({"greeting": "héllo"}, set()), "key": ({"key": "c2VjcmV0"}, {"web"})}
    assert by_name(kube)["web"]["metadata"]["annotations"].keys() == {RESTORED_FROM, UNLINKED_OWNERS}


@pytest.mark.parametrize("content", ["", "{", '{"version": 2}', '{"version": 1}', "\ud800"])
def test_file_that_cannot_be_read_is_an_error_and_hides_no_other(trash, content):
    shutil.copytree(SAMPLE, trash)
    (trash / "objects" / f"{'0' * 32}.json").write_text(content, errors="surrogatepass")
    listing = gc.list_trash(trash)
    assert (len(listing.objects), [finding.rule for finding in listing.findings]) == (2, ["entry-unreadable"])


def test_pruning_takes_the_oldest_never_a_recent_one_and_nothing_that_is_not_its_own(trash):
    [sample, _], pruned = read_entries(SAMPLE, []), []
    store = TrashStore(gc.TrashSettings(folder=trash, max_age=86400, max_bytes=20 * 4096), pruned.append)

    def save(uid, hours_ago=0):
        entry = msgspec.structs.replace(sample, uid=uid)
        store.save([entry])
        os.utime(trash / "objects" / entry.file_name, (0, time.time() - hours_ago * 3600))

    def uids():
        return {saved.uid for saved in gc.list_trash(trash).objects}

    for hours in (30, 5, 4, 3, 2):
        save(f"{hours}h", hours)
    foreign = trash / "objects" / "notes.json"
    foreign.write_text("mine")
    os.utime(foreign, (0, 0))
    store.prune()
    assert uids() == {"5h", "4h", "3h", "2h"}
    recent = {str(number) for number in range(20)}
    for uid in sorted(recent)[:17]:
        save(uid)
    assert uids() - recent == {"2h"}
    for uid in sorted(recent)[17:]:
        save(uid)
    with pytest.raises(KforkError) as full:
        save("one too many")
    assert (full.value.code, uids(), foreign.read_text()) == ("gc-trash-full", recent, "mine")
    assert sum(note.fields["number"] for note in pruned) == 5
    assert not is_near_pruned(trash, read_entries(trash, []))
    save("0", hours_ago=1.5)
    assert is_near_pruned(trash, read_entries(trash, []))


def test_trash_that_is_a_link_to_elsewhere_stops_the_collector_at_the_start(run, trash, tmp_path):
    trash.mkdir(parents=True)
    (trash / "objects").symlink_to(tmp_path)
    ran = run("once")
    assert (ran.code, ran.json["error"]["code"]) == (2, "gc-trash-not-private")
