"""The proxy variables and `proxy-url`, with proxies on loopback: before a real API server, and beside kubectl."""

import base64
import logging
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import aiohttp
import pytest
import uvloop
from yarl import URL

from kfork.core import KforkError
from kfork.kube.client import connect
from kfork.kube.errors import UnreachableError
from kfork.kube.kubeconfig import find_access
from kfork.kube.proxy import ProxySettings
from support.kubectl import Seen, relay
from support.servers import with_client, write_kubeconfig

# A name for the API server that kfork does not take for loopback.
HOST = "api.cluster.test"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """Resolve every name to loopback."""
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _host, *rest, **options: resolve("127.0.0.1", *rest, **options))
    monkeypatch.setattr(aiohttp.connector, "DefaultResolver", aiohttp.ThreadedResolver)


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


@pytest.mark.parametrize("value", ["socks4://someone:hunter2@127.0.0.1:1", "http://someone:hunter2@127.0.0.1:port"])
def test_an_unusable_proxy_is_an_error_only_where_it_applies(value):
    settings = ProxySettings(https_proxy=value)
    assert settings.proxy_for(URL("https://127.0.0.1")) is None
    with pytest.raises(KforkError) as raised:
        settings.proxy_for(URL(f"https://{HOST}"))
    assert (raised.value.code, raised.value.fields) == ("proxy-unsupported", {"setting": "HTTPS_PROXY"})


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


TOKEN = {"token": "inline"}
# It leads to the servers on loopback with no lookup of a name, and neither client takes it for loopback.
UNSPECIFIED = "0.0.0.0"


@pytest.mark.parametrize("login", ["", "some%20one:p%40ss%25@"])
@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
@pytest.mark.parametrize("is_secure", [True, False])
def test_proxy_url_is_used_as_by_kubectl(oracle, scheme, login, is_secure):
    server = f"https://{HOST}:{oracle.https_port}" if is_secure else f"http://{HOST}:{oracle.http_port}"
    proxy_url = f"{scheme}://{login}127.0.0.1:{oracle.proxy_ports[scheme]}"
    outcome = oracle.agreed(oracle.kubeconfig(TOKEN, server=server, proxy_url=proxy_url, tls_server_name="127.0.0.1"))
    # For a plain server, neither trusts the cluster's authority, which is also the proxy's here.
    if is_secure or scheme != "https":
        assert outcome.requests == [Seen("Bearer inline" if is_secure else None)]
        assert [target for target, _ in outcome.tunnels] == [URL(server).raw_authority]


@pytest.mark.parametrize(
    ("scheme", "variables", "is_proxied"),
    [
        ("https", {"HTTPS_PROXY": "127.0.0.1:{http}"}, True),
        ("https", {"https_proxy": "socks5://127.0.0.1:{socks5}"}, True),
        ("https", {"HTTPS_PROXY": "socks5h://127.0.0.1:{socks5}"}, True),
        ("https", {"HTTPS_PROXY": "socks5://127.0.0.1:{socks5}", "no_proxy": "0.0.0.0/8"}, False),
        ("https", {"HTTPS_PROXY": "127.0.0.1:{http}", "NO_PROXY": "a.test, 0.0.0.0"}, False),
        ("https", {"HTTPS_PROXY": "127.0.0.1:{http}", "NO_PROXY": "0.0.0.0:1"}, True),
        ("https", {"HTTP_PROXY": "127.0.0.1:{http}", "ALL_PROXY": "127.0.0.1:{http}"}, False),
        ("http", {"HTTP_PROXY": "http://someone:p%40ss@127.0.0.1:{http}"}, True),
        ("http", {"http_proxy": "socks5://127.0.0.1:{socks5}"}, True),
        ("http", {"HTTP_PROXY": "127.0.0.1:{http}", "NO_PROXY": "*"}, False),
        ("http", {"HTTPS_PROXY": "127.0.0.1:{http}"}, False),
    ],
)
def test_the_variables_are_used_as_by_kubectl(oracle, monkeypatch, scheme, variables, is_proxied):
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(**oracle.proxy_ports))
    server = f"{scheme}://{UNSPECIFIED}:{oracle.https_port if scheme == 'https' else oracle.http_port}"
    outcome = oracle.agreed(oracle.kubeconfig(TOKEN, server=server, tls_server_name="127.0.0.1"))
    assert (outcome.succeeded, len(outcome.tunnels)) == (True, is_proxied)


@pytest.mark.parametrize("login", ["someone:%C3%A9%E2%82%AC", "someone", ":hunter2"])
def test_an_unusual_login_reaches_an_http_proxy_as_from_kubectl(oracle, login):
    proxy_url = f"http://{login}@127.0.0.1:{oracle.proxy_ports['http']}"
    assert oracle.agreed(oracle.kubeconfig(TOKEN, proxy_url=proxy_url)).succeeded


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_socks_on_the_collectors_event_loop(oracle, method):
    kubeconfig = oracle.kubeconfig(TOKEN, proxy_url=f"socks5://127.0.0.1:{oracle.proxy_ports['socks5']}")

    async def get():
        async with connect(find_access(kubeconfig)) as client:
            await client.send(method, "/api")

    uvloop.run(get())
    assert (oracle.requests, len(oracle.tunnels)) == ([Seen("Bearer inline")], 1)


def test_a_socks_login_must_be_ascii():
    with pytest.raises(KforkError) as raised:
        ProxySettings("socks5://someone:%C3%A9@127.0.0.1:1").proxy_for(URL(f"https://{HOST}"))
    assert raised.value.code == "socks-login-not-ascii"


def test_the_server_is_verified_through_socks(oracle):
    proxy_url = f"socks5://127.0.0.1:{oracle.proxy_ports['socks5']}"
    assert oracle.agreed(oracle.kubeconfig(TOKEN, proxy_url=proxy_url, tls_server_name="other.test")).requests == []
    assert (oracle.error.code, "certificate verify failed" in oracle.error.cause) == ("server-unreachable", True)


def test_a_socks_proxy_that_refuses_or_is_down_is_named_as_the_cause(oracle):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        for port in (oracle.proxy_ports["socks5"], not_listening.getsockname()[1]):
            kubeconfig = oracle.kubeconfig(TOKEN, proxy_url=f"socks5://someone:wrong@127.0.0.1:{port}")
            assert oracle.agreed(kubeconfig).requests == []
            assert (oracle.error.code, "wrong" in repr(vars(oracle.error))) == ("proxy-failed", False)


def test_the_socks_library_is_imported_only_for_socks():
    code = "import sys, kfork.kube.watch; sys.exit('python_socks' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
