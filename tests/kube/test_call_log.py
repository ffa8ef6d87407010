"""What `kfork -v` shows of the requests to a server."""

import logging
import socket

import pytest

from kfork.kube.client import JSON
from kfork.kube.errors import UnreachableError
from kfork.kube.watch import watch
from support.servers import Reply, scripted, with_client, write_kubeconfig


@pytest.fixture(autouse=True)
def verbose(caplog):
    caplog.set_level(logging.DEBUG, "kfork.calls")


def test_a_request_is_logged_without_its_bearer_token(plane, caplog):
    with_client(plane.kubeconfig, lambda client: client.send("GET", "/api/v1/namespaces", query={"limit": "1"}))
    assert caplog.messages == [f"http: GET {plane.server}/api/v1/namespaces?limit=1 -> 200"]


def test_a_watch_is_logged_once_when_it_opens(tmp_path, caplog):
    logged_at_open = []

    def follow(client):
        def opened():
            logged_at_open.extend(caplog.messages)

        return watch(client, "/api/v1/pods", dict, since="7", accept=JSON, opened=opened, handle=lambda *_: None)

    with scripted(tmp_path, lambda _: Reply(body=b"")) as (kubeconfig, _):
        with_client(kubeconfig, follow)
    (line,) = caplog.messages
    assert logged_at_open == [line]
    assert "/api/v1/pods?watch=true&resourceVersion=7&" in line


def test_a_request_without_a_response_is_logged_with_its_error(tmp_path, caplog):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        server = f"http://127.0.0.1:{not_listening.getsockname()[1]}"
        kubeconfig = write_kubeconfig(tmp_path / "config", {"server": server}, {"token": "hunter2"})
        with pytest.raises(UnreachableError) as raised:
            with_client(kubeconfig, lambda client: client.send("GET", "/api"))
    assert raised.value.code == "server-unreachable"
    assert caplog.messages == [f"http: GET {server}/api -> ClientConnectorError"]
