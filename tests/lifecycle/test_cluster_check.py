"""Checking a live cluster, on a real server and on scripted ones."""

import pytest

from kfork import lifecycle
from kfork.kube.local import free_ports
from support.command import kfork
from support.servers import Reply, create, kubeconfig_for, scripted, write_kubeconfig


@pytest.fixture(scope="module")
def objects(plane):
    """The same kind through two versions, and a reference to each. 1.33 serves only the older version."""
    for version in ("v1beta1", "v1"):
        api_version = f"resource.k8s.io/{version}"
        made = create(
            plane,
            "deviceclasses",
            {
                "apiVersion": api_version,
                "metadata": {"name": version},
                "spec": {"selectors": [{"cel": {"expression": "true"}}]},
            },
            "operator",
        )
        owner = {"apiVersion": api_version, "kind": "DeviceClass", "name": version, "uid": made["metadata"]["uid"]}
        create(
            plane,
            "configmaps",
            {"apiVersion": "v1", "metadata": {"name": version, "namespace": "default", "ownerReferences": [owner]}},
        )


@pytest.mark.usefixtures("objects")
def test_writers_and_owner_references(plane):
    found = lifecycle.cluster("1.33", kubeconfig=plane.kubeconfig)
    assert [(finding.path, finding.rule, finding.details["apiVersion"]) for finding in found] == [
        ("configmaps/default/v1", "owner-of-unserved-api", "resource.k8s.io/v1"),
        ("deviceclasses.resource.k8s.io/v1", "written-through-unserved-api", "resource.k8s.io/v1"),
    ]
    assert "Written by operator" in found[1].message
    assert kfork(None, "lifecycle", "cluster", "--target", "1.34", "--kubeconfig", plane.kubeconfig).code == 0


def test_forbidden_kinds_are_never_clean(plane, tmp_path):
    config = kubeconfig_for(plane, tmp_path / "config", {"token": plane.token, "as": "nobody"})
    found = {finding.path: finding for finding in lifecycle.cluster("1.34", kubeconfig=config)}
    assert (found["secrets"].rule, found["secrets"].severity) == ("unreadable", "error")
    assert found["secrets"].details["status"] == 403


def test_list_that_expires_starts_again(tmp_path):
    def item(name):
        return {"metadata": {"name": name, "ownerReferences": [{"apiVersion": "apps/v1beta1", "kind": "Deployment"}]}}

    first = Reply(body={"metadata": {"continue": "next"}, "items": [item("a")]})
    pods = iter([first, Reply(410), first, Reply(body={"items": [item("b")]})])
    fixed = {
        "/api": {"versions": ["v1"]},
        "/api/v1": {"resources": [{"name": "pods", "kind": "Pod", "verbs": ["list"]}]},
        "/apis": {},
    }
    with scripted(tmp_path, lambda path: Reply(body=fixed[path]) if path in fixed else next(pods)) as (kubeconfig, _):
        assert [finding.path for finding in lifecycle.cluster("1.32", kubeconfig=kubeconfig)] == ["pods/a", "pods/b"]


def test_unreachable_server_exits_2(tmp_path):
    """https://github.com/doitintl/kube-no-trouble/issues/450"""
    config = write_kubeconfig(tmp_path / "config", {"server": f"https://127.0.0.1:{free_ports(1)[0]}"}, {})
    ran = kfork(tmp_path, "lifecycle", "cluster", "--target", "1.32", "--kubeconfig", config)
    assert (ran.code, ran.out) == (2, "")
    assert "cannot reach" in ran.err


def test_server_that_shows_no_api_exits_2(tmp_path):
    with scripted(tmp_path, lambda _: Reply()) as (kubeconfig, _):
        assert kfork(tmp_path, "lifecycle", "cluster", "--target", "1.32", "--kubeconfig", kubeconfig).code == 2


def test_default_target_is_the_projects_and_only_a_refusal_has_a_status(tmp_path):
    (tmp_path / "kfork.toml").write_text('[lifecycle]\ntarget = "v1.32.3"\n')
    resources = [{"name": name, "kind": name.capitalize(), "verbs": ["list"]} for name in ("pods", "secrets")]
    replies = {
        "/api": Reply(body={"versions": ["v1"]}),
        "/api/v1": Reply(body={"resources": resources}),
        "/apis": Reply(body={"groups": [{"name": "apps", "versions": [{"version": "v1"}]}]}),
        "/apis/apps/v1": Reply(403),
        "/api/v1/pods": Reply(404),
        "/api/v1/secrets": Reply(403),
    }
    with scripted(tmp_path, lambda path: replies[path.partition("?")[0]]) as (kubeconfig, _):
        found = lifecycle.cluster(kubeconfig=kubeconfig, folder=tmp_path)
    assert found.version == "v1.32.3"
    statuses = {finding.path: finding.details.get("status") for finding in found}
    assert statuses == {"apps/v1": 403, "pods": None, "secrets": 403}
