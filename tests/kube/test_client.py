"""Requests, paging and discovery, on a real API server and on scripted ones."""

import time
from email.utils import formatdate

import pytest

from kfork.core import KforkError
from kfork.kube.client import METADATA_LIST
from kfork.kube.discovery import discover
from kfork.kube.errors import ApiError
from kfork.kube.metadata import PartialObject
from kfork.kube.paths import cluster_url, resource_path
from kfork.kube.retries import MAX_TRIES, parse_retry_after
from support.servers import Reply, create, scripted, with_client


def test_paging(plane):
    create(plane, "namespaces", {"apiVersion": "v1", "metadata": {"name": "paged"}})
    for number in range(5):
        create(plane, "configmaps", {"apiVersion": "v1", "metadata": {"name": f"map-{number}", "namespace": "paged"}})

    async def names(client):
        pages = client.pages(resource_path("v1", "configmaps", "paged"), PartialObject, accept=METADATA_LIST, size=2)
        return [[item.metadata.name for item in page.items] async for page in pages]

    assert with_client(plane.kubeconfig, names) == [["map-0", "map-1"], ["map-2", "map-3"], ["map-4"]]


def test_names_stay_names(plane):
    with pytest.raises(ApiError, match=r'"a\?b #c" not found') as raised:
        with_client(
            plane.kubeconfig, lambda client: client.get(resource_path("v1", "configmaps", "default", "a?b #c"), dict)
        )
    assert (raised.value.status, raised.value.reason) == (404, "NotFound")
    with pytest.raises(KforkError):
        resource_path("v1", "configmaps", "default", "..")


def test_aggregated_and_legacy_discovery_agree(plane):
    aggregated = with_client(plane.kubeconfig, discover)
    legacy = with_client(plane.kubeconfig, lambda client: discover(client, aggregated=False))
    assert set(aggregated.resources) == set(legacy.resources)
    assert set(aggregated.preferred()) == set(legacy.preferred())
    assert [r.api_version for r in aggregated.preferred() if r.plural == "horizontalpodautoscalers"] == [
        "autoscaling/v2"
    ]


@pytest.mark.parametrize("aggregated", [True, False])
def test_dead_aggregated_api_is_a_failure_beside_the_rest(plane, aggregated):
    # The service does not exist, so the API server has no address to try.
    service = {"namespace": "default", "name": "missing"}
    spec = {
        "group": "dead.example.com",
        "version": "v1",
        "groupPriorityMinimum": 1,
        "versionPriority": 1,
        "service": service,
    }
    name = "v1.dead.example.com"
    create(plane, "apiservices", {"apiVersion": "apiregistration.k8s.io/v1", "metadata": {"name": name}, "spec": spec})

    def discover_until(failing):
        for _ in range(300):
            found = with_client(plane.kubeconfig, lambda client: discover(client, aggregated=aggregated))
            if bool(found.failures) == failing:
                break
            time.sleep(0.1)
        return found

    try:
        found = discover_until(failing=True)
    finally:
        with_client(
            plane.kubeconfig,
            lambda c: c.send("DELETE", resource_path("apiregistration.k8s.io/v1", "apiservices", name=name)),
        )
        discover_until(failing=False)
    assert list(found.failures) == ["dead.example.com/v1"]
    assert "Deployment" in {resource.kind for resource in found.resources}


def test_server_without_aggregated_discovery(tmp_path):
    pods = {"resources": [{"name": "pods", "kind": "Pod"}, {"name": "pods/log", "kind": "Pod"}]}
    answers = {"/api": {"versions": ["v1"]}, "/api/v1": pods, "/apis": {"groups": None}}
    with scripted(tmp_path, lambda path: Reply(body=answers[path])) as (kubeconfig, _):
        assert [resource.plural for resource in with_client(kubeconfig, discover).resources] == ["pods"]


def test_429_is_waited_out_but_not_for_ever(tmp_path):
    busy = Reply(429, {"message": "slow down"}, (("Retry-After", "0"),))
    replies = iter([busy, busy, Reply(body={"ok": True}), *[busy] * MAX_TRIES])
    with scripted(tmp_path, lambda _: next(replies)) as (kubeconfig, asked):
        assert with_client(kubeconfig, lambda client: client.get("/api", dict)) == {"ok": True}
        with pytest.raises(ApiError, match="429 slow down"):
            with_client(kubeconfig, lambda client: client.get("/api", dict))
    assert len(asked) == 3 + MAX_TRIES


@pytest.mark.parametrize(("headers", "seconds"), [((("Retry-After", "7"),), 7), ((), None)])
def test_an_error_tells_how_long_the_server_asked_to_wait(tmp_path, headers, seconds):
    with scripted(tmp_path, lambda _: Reply(403, {}, headers)) as (kubeconfig, _), pytest.raises(ApiError) as raised:
        with_client(kubeconfig, lambda client: client.get("/api", dict))
    assert raised.value.retry_after == seconds


def test_retry_after():
    assert [parse_retry_after(text) for text in ("3", "9999", None, "soon", formatdate(0))] == [3, 60, None, None, 0]
    assert 20 < parse_retry_after(formatdate(time.time() + 30, usegmt=True)) <= 30


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(Reply(302, b"", (("Location", "/elsewhere"),)), "302"), (Reply(body=b"<html>"), "not a Kubernetes API")],
)
def test_redirects_and_login_pages_are_errors(tmp_path, reply, cause):
    with scripted(tmp_path, lambda _: reply) as (kubeconfig, asked), pytest.raises(KforkError, match=cause):
        with_client(kubeconfig, discover)
    assert asked == ["/api"]


def test_logical_cluster_paths(tmp_path):
    assert (
        cluster_url("https://kcp.example/shard/clusters/root:a/", "root:b")
        == "https://kcp.example/shard/clusters/root:b"
    )
    with scripted(tmp_path, lambda _: Reply()) as (kubeconfig, asked):
        for name in ("root:org", "*", "a/../b"):
            with_client(kubeconfig, lambda client, name=name: client.cluster("root").cluster(name).get("/api", dict))
    assert asked == ["/clusters/root:org/api", "/clusters/*/api", "/clusters/a%2F..%2Fb/api"]
