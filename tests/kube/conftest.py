"""Fixtures that compare kfork with kubectl."""

from contextlib import ExitStack

import pytest

from support.certificates import certificate
from support.conda import kubectl_program
from support.kubectl import (
    PROXY_VARIABLES,
    Oracle,
    api_handler,
    http_proxy_handler,
    listening,
    server_context,
    socks_handler,
)


@pytest.fixture(autouse=True)
def no_proxy_or_pod(monkeypatch):
    """Hide the developer's proxies, and the namespace of a pod that the tests run in."""
    for name in (*PROXY_VARIABLES, "POD_NAMESPACE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """The certificate and the key of the server, and those of a client named `certified`."""
    folder = tmp_path_factory.mktemp("certificates")
    return certificate(folder), certificate(folder, "certified")


@pytest.fixture
def oracle(tmp_path, certificates):
    """An `Oracle` with a server on HTTPS and on HTTP, and a proxy of each scheme."""
    oracle = Oracle(kubectl_program(), tmp_path)
    (oracle.authority, key), (oracle.client_certificate, oracle.client_key) = certificates
    api = api_handler(oracle.requests, oracle.answer)
    with ExitStack() as stack:

        def port(handler, tls=None):
            return stack.enter_context(listening(handler, tls))

        oracle.https_port = port(api, server_context(oracle.authority, key, oracle.client_certificate))
        oracle.http_port = port(api)
        oracle.proxy_ports = {
            "http": port(http_proxy_handler(oracle.tunnels)),
            "https": port(http_proxy_handler(oracle.tunnels), server_context(oracle.authority, key)),
            "socks5": port(socks_handler(oracle.tunnels)),
        }
        yield oracle
