"""Helm's release records in a live cluster."""

import base64
import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest

from kfork import lifecycle
from support.objects import Kube
from support.servers import Reply, kubeconfig_for, scripted

PASSWORD = "not-to-be-shown"
OLD = f"---\napiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {{name: {PASSWORD}}}\n"
NEW = OLD.replace("v1beta1", "v1") + "spec: {ref: {apiVersion: apps/v1beta1, kind: Deployment}}\n"
RULE = "helm-release-of-unserved-api"


def encode(manifest, compress=gzip.compress):
    return base64.b64encode(compress(json.dumps({"name": "a", "manifest": manifest}).encode())).decode()


@pytest.fixture
def store(plane):
    """A function that stores a record as Helm does. The records are deleted after the test."""
    kube, made = Kube.of(plane), []

    def store(name, revision, record, status="deployed", kind="Secret", secret_type="helm.sh/release.v1"):
        labels = {"owner": "helm", "name": name, "status": status, "version": str(revision)}
        body = {"apiVersion": "v1", "kind": kind, "metadata": {"name": f"{name}.v{revision}", "labels": labels}}
        body |= (
            {"type": secret_type, "stringData": {"release": record}}
            if kind == "Secret"
            else {"data": {"release": record}}
        )
        made.append(kube.call("POST", kube.collection(("v1", kind), "default"), body))

    yield store
    for record in made:
        kube.delete(record)


def test_deployed_revisions(plane, store):
    store("shop", 1, encode(OLD))
    store("shop", 2, encode(NEW), "failed")
    store("mended", 1, encode(OLD), "superseded")
    store("mended", 9, encode(OLD))
    store("mended", 10, encode(NEW))
    store(
        "plain",
        1,
        encode(f"apiVersion: v1\nkind: List\nitems: [{{apiVersion: batch/v1beta1, kind: CronJob}}]\n{NEW}", bytes),
        kind="ConfigMap",
    )
    store("other", 1, encode(OLD), secret_type="Opaque")
    found = lifecycle.cluster("1.34", kubeconfig=plane.kubeconfig)
    assert [(each.rule, each.path, *each.details.values()) for each in found] == [
        (RULE, "configmaps/default/plain.v1", "batch/v1beta1", "CronJob", "plain", 1),
        (RULE, "secrets/default/shop.v1", "policy/v1beta1", "PodDisruptionBudget", "shop", 1),
    ]
    assert PASSWORD not in repr(found)


def test_damaged_records(plane, store):
    records = ["", PASSWORD, encode(OLD)[:-12], encode(f"a: *{PASSWORD}"), encode([PASSWORD])]
    for number, record in enumerate(records):
        store(f"r{number}", 1, record)
    found = lifecycle.cluster("1.34", kubeconfig=plane.kubeconfig)
    assert [(each.rule, each.path) for each in found] == [("unreadable", f"secrets/default/r{n}.v1") for n in range(5)]
    assert PASSWORD not in repr(found)


def test_forbidden_records_are_reported_once(plane, tmp_path):
    config = kubeconfig_for(plane, tmp_path / "config", {"token": plane.token, "as": "nobody"})
    found = [each for each in lifecycle.cluster("1.34", kubeconfig=config) if each.path == "secrets"]
    assert [(each.rule, each.details["status"]) for each in found] == [("unreadable", 403)]


def test_only_the_records_are_asked_for(tmp_path):
    fixed = {
        "/api": {"versions": ["v1"]},
        "/api/v1": {"resources": [{"name": "secrets", "kind": "Secret", "verbs": ["list"]}]},
        "/apis": {},
    }

    def answer(path):
        return Reply(403) if "labelSelector" in path else Reply(body=fixed.get(path, {"items": []}))

    with scripted(tmp_path, answer) as (kubeconfig, asked):
        found = lifecycle.cluster("1.34", kubeconfig=kubeconfig)
    assert [(each.rule, each.path) for each in found] == [("unreadable", "secrets")]
    query = parse_qs(urlsplit(asked[-1]).query)
    assert query["labelSelector"] == ["owner=helm,status=deployed"]
    assert query["fieldSelector"] == ["type=helm.sh/release.v1"]
