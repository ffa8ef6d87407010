"""Retry-After on requests and watches, with kubectl as the oracle, and watches that stay quiet."""

import asyncio
import json
import socket
from dataclasses import replace

import pytest
from aiohttp import web

from kfork.kube import watch as watch_module
from kfork.kube.client import JSON
from kfork.kube.errors import ApiError, UnreachableError
from kfork.kube.retries import MAX_TRIES
from kfork.kube.watch import watch
from support.router import serving
from support.servers import Reply, scripted, with_client, write_kubeconfig

TOKEN = {"token": "inline"}
EVENT = json.dumps({"type": "ADDED", "object": {}}).encode() + b"\n"


def busy(status, seconds="0"):
    return Reply(status, {}, (("Retry-After", seconds),))


def follow(client, opened=lambda: None, handle=lambda *_: None):
    return watch(client, "/api/v1/pods", dict, since="7", accept=JSON, opened=opened, handle=handle)


REFUSALS = pytest.mark.parametrize(
    ("replies", "succeeds", "tries"),
    [
        ([busy(429), busy(500), busy(503), busy(504)], True, 5),
        ([busy(503)] * (MAX_TRIES - 1), True, MAX_TRIES),
        ([busy(503)] * MAX_TRIES, False, MAX_TRIES),
        ([Reply(503)], False, 1),
        ([busy(503, "soon")], False, 1),
        ([busy(409)], False, 1),
    ],
)


@REFUSALS
def test_a_request_is_retried_as_by_kubectl(oracle, replies, succeeds, tries):
    oracle.replies = replies
    outcome = oracle.agreed(oracle.kubeconfig(TOKEN))
    assert (outcome.succeeded, len(outcome.requests)) == (succeeds, tries)


def test_the_delay_is_the_servers(tmp_path, monkeypatch):
    replies, delays, sleep = iter([busy(503, "7"), busy(429, "9999"), Reply(body=b"")]), [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: delays.append(seconds) or sleep(0))
    with scripted(tmp_path, lambda _: next(replies)) as (kubeconfig, _):
        with_client(kubeconfig, lambda client: client.send("GET", "/api"))
    assert [delay for delay in delays if delay] == [7, 60]


@pytest.mark.parametrize(
    ("method", "body", "is_repeatable"),
    [
        ("DELETE", {"preconditions": {"uid": "u", "resourceVersion": "7"}}, True),
        ("DELETE", {"preconditions": {"uid": "u"}}, True),
        ("DELETE", {"propagationPolicy": "Orphan"}, False),
        ("DELETE", None, False),
        ("PATCH", {"metadata": {"resourceVersion": "7", "finalizers": None}}, True),
        ("PATCH", {"metadata": {"uid": "u", "finalizers": None}}, False),
        ("PATCH", [{"op": "remove", "path": "/metadata/finalizers/0"}], False),
        ("PUT", {"metadata": {"name": "a", "resourceVersion": "7"}}, True),
        ("PUT", {"metadata": {"name": "a"}}, False),
        ("POST", {"metadata": {"name": "a"}}, True),
        ("POST", {"metadata": {"generateName": "a-"}}, False),
        ("POST", {"peerURLs": ["https://a.test:2380"], "isLearner": True}, False),
    ],
)
def test_after_a_5xx_only_a_write_that_cannot_act_twice_is_retried(oracle, method, body, is_repeatable):
    oracle.replies = [busy(429), busy(504)]
    outcome = oracle.kfork(oracle.kubeconfig(TOKEN), lambda client: client.send(method, "/api", body=body))
    assert len(outcome.requests) == (3 if is_repeatable else 2)


ERROR_EVENT = {"type": "ERROR", "object": {"code": 429, "details": {"retryAfterSeconds": 4}}}


@pytest.mark.parametrize("reply", [busy(429, "4"), Reply(body=json.dumps(ERROR_EVENT).encode() + b"\n")])
def test_a_refused_watch_tells_how_long_to_wait(tmp_path, reply):
    with scripted(tmp_path, lambda _: reply) as (kubeconfig, _), pytest.raises(ApiError) as raised:
        with_client(kubeconfig, follow)
    assert (raised.value.status, raised.value.retry_after) == (429, 4)


def test_a_quiet_watch_may_be_silent_for_longer_than_its_whole_life(tmp_path):
    class Spy:
        """A session that records its last request."""

        def __init__(self, session):
            self._session = session

        def request(self, method, url, **options):
            self.lifetime, self.patience = int(url.query["timeoutSeconds"]), options["timeout"].sock_read
            return self._session.request(method, url, **options)

    async def spy_on(client):
        spy = Spy(client._session)
        await follow(replace(client, _session=spy))
        return spy

    with scripted(tmp_path, lambda _: Reply(body=b"")) as (kubeconfig, _):
        spy = with_client(kubeconfig, spy_on)
    assert spy.patience > spy.lifetime


async def never_ending(request):
    response = web.StreamResponse()
    await response.prepare(request)
    await asyncio.Event().wait()


def test_a_silent_watch_that_outlives_its_time_is_dropped(tmp_path, monkeypatch):
    monkeypatch.setattr(watch_module, "_LIFETIME_SECONDS", (0, 0))
    with serving(never_ending) as url:
        kubeconfig = write_kubeconfig(tmp_path / "config", {"server": url}, {})
        with pytest.raises(UnreachableError):
            with_client(kubeconfig, lambda client: follow(replace(client, read_timeout=0.2)))


def test_an_idle_connection_is_probed(tmp_path):
    async def options(client):
        async with client.stream("GET", "/api", None, []) as stream:
            connection = stream.connection.transport.get_extra_info("socket")
            idle = getattr(socket, "TCP_KEEPIDLE", None) or socket.TCP_KEEPALIVE
            is_on = connection.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            return bool(is_on), connection.getsockopt(socket.IPPROTO_TCP, idle)

    with serving(never_ending) as url:
        assert with_client(write_kubeconfig(tmp_path / "config", {"server": url}, {}), options) == (True, 30)


@pytest.mark.parametrize("reply", [Reply(401), Reply(429)])
def test_what_only_kfork_retries(oracle, reply):
    oracle.replies = [reply]
    kubeconfig = oracle.kubeconfig(TOKEN)
    assert (oracle.kubectl(kubeconfig).succeeded, oracle.kfork(kubeconfig).succeeded) == (False, True)
