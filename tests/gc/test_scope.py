"""--namespace and --only, with no more rights than they name, on a real API server."""

import pytest

from support.collector import collecting
from support.command import kfork
from support.objects import ROLE, SECRET, Kube, eventually, nobody, ref
from support.servers import kubeconfig_for

pytestmark = pytest.mark.xdist_group("gc")
RBAC = "rbac.authorization.k8s.io"
ACCOUNT = "v1", "ServiceAccount"


@pytest.fixture
def user_with(gc_plane, kube, tmp_path):
    """A function that returns a kubeconfig with all rights on some resources, in the namespace or everywhere."""

    def make(resources, role="Role"):
        where = {"namespace": None if role == "Role" else ""}
        account = kube.make(kind=ACCOUNT)
        granted = kube.make(
            kind=(ROLE[0], role), rules=[{"apiGroups": ["*"], "resources": resources, "verbs": ["*"]}], **where
        )
        subject = {"kind": "ServiceAccount", "name": account["metadata"]["name"], "namespace": kube.namespace}
        role_ref = {"apiGroup": RBAC, "kind": role, "name": granted["metadata"]["name"]}
        kube.make(kind=(ROLE[0], f"{role}Binding"), roleRef=role_ref, subjects=[subject], **where)
        token = kube.call("POST", f"{kube.path(account)}/token", {"spec": {}})["status"]["token"]
        user = Kube(gc_plane.server, token, gc_plane.certificate_authority)
        eventually(lambda: user.request("GET", kube.collection(SECRET, kube.namespace))[0] == 200)
        return kubeconfig_for(gc_plane, tmp_path / "kubeconfig", {"token": token})

    return make


def sweep(folder, kubeconfig, *flags):
    ran = kfork(folder, "gc", "once", *flags, "--format=json", f"--kubeconfig={kubeconfig}")
    return ran.code, sorted({row["rule"] for row in ran.json["findings"]})


def test_one_namespace_with_rights_there_alone(kube, user_with, tmp_path):
    kubeconfig, elsewhere = user_with(["*"]), kube.in_new_namespace().make(nobody())
    waiting, leaving = kube.make(), kube.make()
    garbage = [waiting, leaving, kube.make(nobody()), kube.make(ref(waiting, block=True), kind=SECRET)]
    orphan, of_role = kube.make(leaving, kind=SECRET), kube.make(nobody(apiVersion=ROLE[0], kind=ROLE[1]))
    kube.delete(waiting, "Foreground")
    kube.delete(leaving, "Orphan")
    assert sweep(tmp_path, kubeconfig, "-n", kube.namespace) == (0, ["owner-out-of-scope", "scope-limited"])
    assert (any(map(kube.get, garbage)), kube.owners(orphan)) == (False, [])
    with collecting(kubeconfig, "-n", kube.namespace, "--resync-period=1s") as collector:
        _, widgets = kube.define()
        kube.wait_gone(kube.make(nobody(), kind=widgets))
        assert collector.get("/readyz")[0] == 200
    for item in (elsewhere, of_role):
        kube.delete(item)


def test_two_kinds_with_rights_on_those_alone(kube, user_with, tmp_path):
    kubeconfig = user_with(["configmaps", "secrets"], "ClusterRole")
    leaving = kube.make()
    garbage, other_kind, orphan = kube.make(nobody()), kube.make(nobody(), kind=ACCOUNT), kube.make(leaving)
    kube.delete(leaving, "Orphan")
    ran = kfork(tmp_path, "gc", "once", "--only=cm", "--only=Secret", f"--kubeconfig={kubeconfig}")
    assert (ran.code, kube.get(garbage), kube.get(leaving), kube.owners(orphan)) == (0, None, None, [])
    assert "orphans-unprotected" in ran.err
    assert "Only cm, Secret are collected" in ran.out
    kube.delete(other_kind)


def test_orphan_deletion_is_held_for_a_dependent_that_only_leaves_out(gc_plane, kube, tmp_path):
    leaving = kube.make()
    dependent = kube.make(leaving, kind=SECRET)
    kube.delete(leaving, "Orphan")
    flags = "-n", kube.namespace, "--only=cm"
    assert sweep(tmp_path, gc_plane.kubeconfig, *flags) == (1, ["orphaning-held", "scope-limited"])
    assert (bool(kube.get(leaving)), kube.get(dependent)) == (True, dependent)
    assert sweep(tmp_path, gc_plane.kubeconfig, *flags, "--only=secrets")[0] == 0
    assert (kube.get(leaving), kube.owners(dependent)) == (None, [])


@pytest.mark.parametrize(
    ("flags", "rule"),
    [
        (["-n", "no-such-namespace"], "namespace-missing"),
        (["--only=gizmos.example.com"], "only-unmatched"),
        (["-n", "default", "--only=clusterroles"], "only-unmatched"),
    ],
)
def test_scope_that_names_nothing_is_not_clean(gc_plane, tmp_path, flags, rule):
    assert sweep(tmp_path, gc_plane.kubeconfig, *flags) == (1, [rule, "scope-limited"])


def test_not_ready_with_every_kind_forbidden(user_with):
    with collecting(user_with(["secrets"])) as collector:
        status, why = collector.get("/readyz")
    assert (status, "--namespace or --only" in why) == (503, True)
