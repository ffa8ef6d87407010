"""HTTPS_PROXY, NO_PROXY and `proxy-url`, with a proxy on loopback in front of a real API server."""

import base64
import logging
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import aiohttp
import pytest
from yarl import URL

from kfork.core import KforkError
from kfork.kube.errors import UnreachableError
from kfork.kube.proxy import ProxySettings
from support.servers import with_client, write_kubeconfig

# A name for the API server that kfork does not take for loopback.
HOST = "api.cluster.test"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Clear the proxy variables, and resolve every name to loopback."""
    for name in ("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _host, *rest, **options: resolve("127.0.0.1", *rest, **options))
    monkeypatch.setattr(aiohttp.connector, "DefaultResolver", aiohttp.ThreadedResolver)


def relay(one, other):
    """Copy bytes between two sockets until either closes."""
    while True:
        for source in select.select([one, other], [], [])[0]:
            try:
                data = source.recv(65536)
                (other if source is one else one).sendall(data)
            except ConnectionError:
                return
            if not data:
                return


@pytest.fixture
def proxy(plane):
    """A proxy that records each CONNECT request, and tunnels it to the API server unless `status` is an error."""
    state = SimpleNamespace(status=200, targets=[], headers=[])

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            state.targets.append(self.path)
            state.headers.append(dict(self.headers))
            self.send_response_only(state.status)
            self.end_headers()
            if state.status == 200:
                with socket.create_connection(("127.0.0.1", URL(plane.server).port)) as upstream:
                    relay(self.connection, upstream)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.address = f"127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield state
        server.shutdown()
        thread.join()


@pytest.fixture
def get_status(plane, tmp_path):
    """Send one request to the API server under a given host name, and return its status."""

    def get(host, **extra):
        cluster = {
            "server": f"https://{host}:{URL(plane.server).port}",
            "certificate-authority": str(plane.certificate_authority),
            "tls-server-name": "kubernetes.default",
        }
        kubeconfig = write_kubeconfig(tmp_path / "config", cluster | extra, {"token": plane.token})
        return with_client(kubeconfig, lambda client: client.send("GET", "/api")).status

    return get


@pytest.mark.parametrize(("variable", "scheme"), [("HTTPS_PROXY", "http://"), ("https_proxy", "")])
def test_https_proxy_gets_a_tunnel_and_no_credential(plane, proxy, get_status, monkeypatch, tmp_path, variable, scheme):
    (tmp_path / "netrc").write_text("default login someone password hunter2\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv(variable, scheme + proxy.address)
    assert (get_status(HOST), proxy.targets) == (200, [f"{HOST}:{URL(plane.server).port}"])
    assert [name for name in proxy.headers[0] if "authorization" in name.lower()] == []


def test_loopback_and_no_proxy_are_reached_directly(proxy, get_status, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    assert (get_status("127.0.0.1"), get_status("localhost")) == (200, 200)
    monkeypatch.setenv("NO_PROXY", "other.test, cluster.test")
    assert (get_status(HOST), proxy.targets) == (200, [])


def test_proxy_url_wins_even_for_loopback(proxy, get_status, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"socks5://{proxy.address}")
    monkeypatch.setenv("NO_PROXY", "*")
    assert (get_status("127.0.0.1", **{"proxy-url": f"http://{proxy.address}"}), len(proxy.targets)) == (200, 1)


def test_the_proxys_password_is_sent_to_it_but_never_shown(proxy, get_status, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG, "kfork.calls")
    monkeypatch.setenv("HTTPS_PROXY", f"http://someone:hunter2@{proxy.address}")
    proxy.status = 407
    with pytest.raises(UnreachableError, match="through the proxy: it responded with status 407") as raised:
        get_status(HOST)
    assert proxy.headers[0]["Proxy-Authorization"] == f"Basic {base64.b64encode(b'someone:hunter2').decode()}"
    assert "hunter2" not in f"{raised.value.cause} {raised.value.fields} {caplog.text}"


@pytest.mark.parametrize("value", ["socks5://someone:hunter2@127.0.0.1:1", "http://someone:hunter2@127.0.0.1:port"])
def test_an_unusable_proxy_is_an_error_only_where_it_applies(value):
    settings = ProxySettings(https_proxy=value)
    assert settings.proxy_for(URL("https://127.0.0.1")) is None
    with pytest.raises(KforkError) as raised:
        settings.proxy_for(URL(f"https://{HOST}"))
    assert raised.value.cause == "HTTPS_PROXY is not the URL of an HTTP proxy"


@pytest.mark.parametrize(
    ("server", "no_proxy", "is_direct"),
    [
        ("https://a.test", "", False),
        ("http://a.test", "", True),
        ("https://[::1]:6443", "", True),
        ("https://127.1.2.3", "", True),
        ("https://a.test", "b.test,*", True),
        ("https://a.test", "A.test", True),
        ("https://x.a.test", "a.test", True),
        ("https://xa.test", "a.test", False),
        ("https://a.test", ".a.test", False),
        ("https://x.a.test", ".a.test", True),
        ("https://x.a.test", "*.a.test", True),
        ("https://a.test", "a.test:443", True),
        ("https://a.test:6443", "a.test:443", False),
        ("https://192.0.2.7", "192.0.2.0/24", True),
        ("https://192.0.2.7", "192.0.2.128/25, 2.7, a/b", False),
        ("https://192.0.2.7:6443", "192.0.2.7:6443", True),
        ("https://[2001:db8::1]", "2001:db8:0::1", True),
        ("https://[2001:db8::1]:6443", "[2001:db8::1]:6443", True),
        ("https://[2001:db8::1]", "192.0.2.0/24,2001:db8::/32", True),
    ],
)
def test_no_proxy_rules(server, no_proxy, is_direct):
    settings = ProxySettings(https_proxy="proxy.test:3128", no_proxy=no_proxy)
    assert settings.proxy_for(URL(server, encoded=True)) == (None if is_direct else URL("http://proxy.test:3128"))
