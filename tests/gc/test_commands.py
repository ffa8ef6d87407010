"""`gc once`, `explain`, `graph` and `manifests`, and bad input."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from kfork import gc
from kfork.gc.metrics import CollectorMetrics
from kfork.kube.local import free_ports
from support.collector import collecting
from support.command import KFORK, kfork
from support.objects import HOLD, ROLE, SECRET, nobody, ref
from support.servers import write_kubeconfig

pytestmark = pytest.mark.xdist_group("gc")


@pytest.fixture
def run(gc_plane, tmp_path):
    return lambda *args: kfork(tmp_path, "gc", *args, f"--kubeconfig={gc_plane.kubeconfig}")


def test_once_follows_cascades_and_its_dry_run_says_the_same_and_writes_nothing(gc_plane, kube, run):
    top, leaving = kube.make(name="top"), kube.make(name="leaving")
    middle = kube.make(ref(top, block=True), name="middle")
    # Were this reference not blocking, `middle` could be gone first, and `low` would go in the background.
    kube.make(kube.make(ref(middle, block=True), name="low", kind=SECRET), name="lowest")
    kube.make(leaving, name="orphan")
    kube.delete(top, "Foreground")
    kube.delete(leaving, "Orphan")

    def contents():
        return [
            kube.call("GET", kube.collection(("v1", kind), kube.namespace))["items"] for kind in ("ConfigMap", "Secret")
        ]

    before = contents()
    planned = run("once", "--dry-run", "--format=json")
    assert contents() == before
    assert (planned.json["dryRun"], planned.json["dry_run"]) == (True, True)
    swept = gc.once(gc.Settings(kubeconfig=gc_plane.kubeconfig))
    done = sorted((change.name, change.event) for change in swept.changes if change.namespace == kube.namespace)
    assert done == [
        ("leaving", "finalized"),
        ("low", "deleted"),
        ("low", "finalized"),
        ("lowest", "deleted"),
        ("middle", "deleted"),
        ("middle", "finalized"),
        ("orphan", "orphaned"),
        ("top", "finalized"),
    ]
    rows = [row for row in planned.json["changes"] if row["namespace"] == kube.namespace]
    assert (planned.code, sorted((row["name"], row["event"]) for row in rows)) == (0, done)
    assert all(row["dryRun"] and row in map(json.loads, planned.err.splitlines()) for row in rows)
    assert [[item["metadata"]["name"] for item in items] for items in contents()] == [["orphan"], []]


def test_once_says_what_it_did_and_what_it_left(kube, run):
    owner = kube.make(name="stuck")
    held = kube.make(ref(owner, block=True), name="held", finalizers=[HOLD])
    unknown = kube.make(nobody(apiVersion="no.test/v1", name="\x1b[31m"), name="doubt")
    kube.delete(owner, "Foreground")
    ran = run("once")
    assert ran.code == 0
    assert f"deleted ConfigMap {kube.namespace}/held: its owner ConfigMap stuck is being deleted in the" in ran.out
    assert f"stuck: warning: Its foreground deletion waits for configmaps/{kube.namespace}/held." in ran.out
    assert "doubt: warning: Kept: its owner ConfigMap \\x1b[31m can't be looked up" in ran.out
    kube.patch(held, finalizers=None)
    kube.delete(unknown)


def test_ignore_takes_names_as_kubectl_does(kube, run):
    spared = [kube.make(nobody(), kind=SECRET), kube.make(nobody(), kind=(ROLE[0], "Role")), kube.make(nobody())]
    assert run("once", "--ignore=Secret", "--ignore=roles", "--ignore=cm").code == 0
    assert all(map(kube.get, spared))


def test_no_change_goes_unlogged_when_stdout_is_full(gc_plane, kube):
    garbage = [kube.make(nobody()) for _ in range(30)]
    with Path("/dev/full").open("w") as full:
        command = [*KFORK, "gc", "once", "--workers=4", f"--kubeconfig={gc_plane.kubeconfig}"]
        ran = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert ran.returncode != 0
    assert " deleted " in ran.stderr
    assert all(kube.get(item) or item["metadata"]["uid"] in ran.stderr for item in garbage)
    assert any(map(kube.get, garbage))


def test_once_that_runs_out_of_time_fails(run):
    ran = run("once", "--qps=1", "--timeout=1s", "--format=json")
    assert (ran.code, ran.json["findings"][-1]["rule"]) == (1, "unfinished")


def test_explain_gives_each_verdict(kube, run):
    def explain(name):
        ran = run("explain", name, "-n", kube.namespace, "--format=json")
        assert ran.code == 0
        return ran.json

    top = kube.make(name="top")
    middle = kube.make(ref(top, block=True), name="middle")
    held = kube.make(ref(middle, block=True), name="held", kind=SECRET, finalizers=[HOLD])
    ring = kube.make(name="ring")
    kube.patch(ring, ownerReferences=[ref(kube.make(ring))])
    doubt = kube.make(nobody(), nobody(kind="Unheard"), name="doubt")
    kube.make(nobody(), name="garbage")
    verdicts = [explain(name)["verdict"] for name in ("cm/top", "ConfigMap/middle", "configmaps/doubt", "cm/garbage")]
    assert verdicts == ["unowned", "owned", "in-doubt", "garbage"]
    assert "cycle" in explain("cm/ring")["summary"]
    for item, policy in ((top, "Foreground"), (middle, "Foreground"), (held, "Background")):
        kube.delete(item, policy)
    stuck = explain("cm/top")
    assert [(row["name"], row["verdict"]) for row in stuck["blockers"]] == [("middle", "waiting"), ("held", "held")]
    text = run("explain", "cm/top", "-n", kube.namespace).out
    assert (
        f"Secret {kube.namespace}/held: held. It is terminating, and only the controller behind its finalizer {HOLD}"
        in text
    )
    kube.patch(held, finalizers=None)
    kube.delete(doubt)


def test_graph_as_a_tree_as_dot_and_as_json(kube, run):
    role = kube.make(kind=ROLE, namespace="")
    top = kube.make(role, name="top")
    left, right = kube.make(ref(top, block=True), name="left"), kube.make(top, name="right")
    kube.make(left, right, name="shared", kind=SECRET)
    kube.make(nobody(name='say "hi"\\'), name="garbage")
    kube.make(name="unrelated")
    here = kube.namespace
    assert run("graph", "-n", here).out.splitlines() == [
        f"ClusterRole {role['metadata']['name']}",
        f"└── ConfigMap {here}/top",
        f"    ├── ConfigMap {here}/left",
        f"    │   └── Secret {here}/shared",
        f"    └── ConfigMap {here}/right",
        f"        └── Secret {here}/shared (see above)",
        'ConfigMap say "hi"\\ (absent)',
        f"└── ConfigMap {here}/garbage",
    ]
    dot = run("graph", "-n", here, "--format=dot").out
    assert '[label="ConfigMap say \\"hi\\"\\\\ (absent)", style=dashed];' in dot
    assert (dot.count("->"), dot.count("bold")) == (6, 1)
    objects = run("graph", "cm/left", "-n", here, "--format=json").json["objects"]
    assert [row["name"] for row in objects] == [role["metadata"]["name"], "left", "top", "shared"]
    assert [(owner["name"], owner["standing"], owner["blocking"]) for owner in objects[1]["owners"]] == [
        ("top", "alive", True)
    ]


def test_explain_and_graph_as_functions(gc_plane, kube):
    owner = kube.make(name="owner")
    kube.make(ref(owner, block=True), nobody(), name="dependent")
    settings = gc.Settings(kubeconfig=gc_plane.kubeconfig)
    explanation = gc.explain(settings, "cm/dependent", namespace=kube.namespace).explanation
    assert (explanation.verdict, explanation.summary.code) == ("owned", "explain-owned")
    top, dependent = sorted(gc.graph(settings, namespace=kube.namespace).objects, key=lambda obj: len(obj.owners))
    assert dependent == explanation.object
    assert [(owner.key, owner.blocking, owner.state, owner.why.code) for owner in dependent.owners] == [
        (top.key, True, gc.OwnerState.ALIVE, "owner-exists"),
        (None, False, gc.OwnerState.ABSENT, "owner-not-in-namespace"),
    ]


def test_manifests_as_a_function():
    *_, deployment = yaml.safe_load_all(gc.manifests(gc.Settings(workers=7), gc.DeploymentOptions(replicas=3)))
    assert deployment["spec"]["replicas"] == 3
    assert "--workers=7" in deployment["spec"]["template"]["spec"]["containers"][0]["args"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["run", "--cluster=a", "--all-clusters"], "exclude each other"),
        (["run", "--resync-period=soon"], "`soon` is not a time"),
        (["run", "--qps=-1"], "--qps is -1"),
        (["run", "--listen=everywhere"], "is not an address"),
        (["run", "--dry-run", "--leader-elect"], "dry run"),
        (["run", "--cluster=*"], "--all-clusters"),
        (["once", "--all-clusters"], "kcp shard"),
        (["once", "--cluster=typo"], "404"),
        (["once", "--ignore=secrts"], "no resource or group is called `secrts`"),
        (["once", "--ignore=secrets,roles"], "Repeat the flag"),
        (["once", "--only=secrts"], "no resource or group is called `secrts`"),
        (["once", "-n", "a,b"], "not the name of a namespace"),
        (["once", "--all-clusters", "-n", "a"], "excludes"),
        (["once", "--recursive"], "needs a workspace"),
        (["once", "--max-deletions=0"], "--max-deletions is 0"),
        (["once", f"--max-deletions={10**20}"], "--max-deletions is"),
        (["once", "--trash="], "--trash is empty"),
        (["resume", "-n", "nope"], "there is no namespace nope"),
        (["once", "--trash-max-age=1d"], "go with --trash"),
        (["once", "--trash=t", "--trash-max-size=1GB"], "`1GB` is not a size"),
        (["once", "--shard-kubeconfig=file"], "NAME=VALUE"),
        (["restore", "--trash=typo"], "cannot read the trash typo"),
        (["restore", "--trash=.", "cm/web"], "the trash has no ConfigMap web"),
        (["restore", "--trash=.", "cm/web", "--all"], "exclude each other"),
        (["impact", "cm/web"], "there is no ConfigMap web"),
        (["graph", "-n", "nope"], "there is no Namespace nope"),
        (["explain", "web"], "KIND/NAME"),
        (["explain", "gizmo/web"], "serves no `gizmo`"),
        (["explain", "deployments.v1.apps/web"], "there is no Deployment web in the namespace default"),
    ],
)
def test_bad_input_names_its_cause(run, args, cause):
    ran = run(*args)
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err
    assert "hint: " in ran.err


@pytest.mark.parametrize("command", ["run", "once", "graph"])
def test_unreachable_server_is_not_clean(tmp_path, command):
    kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", {"server": f"http://127.0.0.1:{free_ports(1)[0]}"}, {})
    ran = kfork(tmp_path, "gc", command, f"--kubeconfig={kubeconfig}")
    assert ran.code == 2
    assert "cannot reach" in ran.err


def test_port_in_use_is_an_error(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = run("run", f"--listen=:{taken.getsockname()[1]}")
    assert ran.code == 2
    assert "cannot listen" in ran.err


def test_running_dry_run_records_no_event_either(gc_plane, kube):
    invalid = kube.make(nobody(), kind=ROLE, namespace="")
    with collecting(gc_plane.kubeconfig, "--dry-run") as collector:
        collector.wait_for("owner-invalid", invalid["metadata"]["name"])
        methods = ("POST", "PUT", "PATCH", "DELETE")
        assert [collector.metric("requests_total", method=method) for method in methods] == [0] * 4
    kube.delete(invalid)


def test_manifests_for_kcp_grant_nothing_here_and_keep_text_as_text(tmp_path):
    odd = 'a: "b"\n- $(HOME)'
    ran = kfork(tmp_path, "gc", "manifests", "--kubeconfig-secret=kcp", f"--cluster={odd}", f"--image={odd}")
    _, account, *_, deployment = yaml.safe_load_all(ran.out)
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    assert (account["automountServiceAccountToken"], container["image"]) == (False, odd)
    assert f"--cluster={odd.replace('$', '$$')}" in container["args"]
    assert kfork(tmp_path, "gc", "manifests", "--all-clusters").code == 2


def test_manifests_select_their_own_pods_and_alert_on_metrics_that_exist(tmp_path):
    flags = "--prometheus", "--trash=/var/lib/kfork", "--replicas=1", "--kubeconfig-secret=kcp", "--all-clusters"
    ran = kfork(tmp_path, "gc", "manifests", *flags, "--shard-kubeconfig=second=second.yaml")
    specs = {document["kind"]: document.get("spec") for document in yaml.safe_load_all(ran.out)}
    pod = specs["Deployment"]["template"]
    selectors = [specs[kind]["selector"]["matchLabels"] for kind in ("PodDisruptionBudget", "ServiceMonitor")]
    assert [specs["Service"]["selector"], *selectors] == [pod["metadata"]["labels"]] * 3
    assert (specs["PersistentVolumeClaim"]["accessModes"], specs["Deployment"]["strategy"]["type"]) == (
        ["ReadWriteOnce"],
        "Recreate",
    )
    [container] = pod["spec"]["containers"]
    assert "--shard-kubeconfig=second=/etc/kfork/second.yaml" in container["args"]
    assert [mount["name"] for mount in container["volumeMounts"]] == [each["name"] for each in pod["spec"]["volumes"]]
    queries = " ".join(rule["expr"] for rule in specs["PrometheusRule"]["groups"][0]["rules"])
    served = {family.name for family in CollectorMetrics().registry.collect()}
    assert set() < set(re.findall(r"kfork_gc_\w+", queries)) <= served


@pytest.mark.parametrize(
    "flag", ["--storage-class=Bad_X", "--trash=relative", "--trash=/", "--shard-kubeconfig=second=/home/me/config"]
)
def test_manifests_refuse_what_the_pod_could_not_use(tmp_path, flag):
    assert kfork(tmp_path, "gc", "manifests", "--kubeconfig-secret=kcp", flag).code == 2


def test_manifests_for_a_dry_run_only_read(tmp_path):
    documents = yaml.safe_load_all(kfork(tmp_path, "gc", "manifests", "--dry-run").out)
    assert [rule["verbs"] for document in documents for rule in document.get("rules", ())] == [["get", "list", "watch"]]


def test_requests_that_are_cancelled_at_any_point_leave_nothing_on_stderr(gc_plane):
    script = """
import asyncio, sys
from pathlib import Path
from kfork.gc.runtime.process import run_event_loop
from kfork.kube.client import connect
from kfork.kube.kubeconfig import find_access

async def cancel_after(seconds):
    async with connect(find_access(Path(sys.argv[1]))) as client:
        await client.send("GET", "/version")
        tasks = [asyncio.create_task(client.send("GET", "/version")) for _ in range(6)]
        await asyncio.sleep(seconds)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

for step in range(60):
    run_event_loop(cancel_after(step / 4000))
"""
    command = [sys.executable, "-c", script, gc_plane.kubeconfig]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
