"""How HTTPS_PROXY is read for requests to GitHub, with a proxy and a server on loopback."""

from base64 import b64encode
from contextlib import closing

import pytest

from kfork.core.github.errors import GitHubError
from kfork.core.github.transport import Transport
from support.certificates import certificate
from support.kubectl import PROXY_VARIABLES, Seen, api_handler, http_proxy_handler, listening, server_context
from support.servers import Reply


@pytest.fixture
def get_through(tmp_path, monkeypatch):
    """Send a GET with a value of HTTPS_PROXY, in which `{}` is the proxy's address. Return the logins that it got."""
    authority, key = certificate(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    for name in PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    requests, tunnels = [], []
    with (
        listening(api_handler(requests, lambda _: Reply()), server_context(authority, key)) as port,
        listening(http_proxy_handler(tunnels)) as proxy_port,
    ):

        def get(value):
            monkeypatch.setenv("HTTPS_PROXY", value.format(f"127.0.0.1:{proxy_port}"))
            with closing(Transport(f"https://127.0.0.1:{port}", "token", tmp_path, 0, print)) as transport:
                transport.get(transport.url)
            assert requests == [Seen("Bearer token")]
            return [login for _, login in tunnels]

        yield get


@pytest.mark.parametrize(
    ("value", "login"),
    [
        ("http://{}", None),
        ("{}", None),
        ("http://some%20one:p%40ss@{}/", "some one:p@ss"),
        ("someone:%C3%A9%E2%82%AC@{}", "someone:é€"),
        ("http://someone@{}", "someone:"),
    ],
)
def test_the_scheme_is_optional_and_the_login_is_decoded(get_through, value, login):
    assert get_through(value) == [login and f"Basic {b64encode(login.encode()).decode()}"]


@pytest.mark.parametrize("value", ["socks5://someone:hunter2@{}", "someone:hunter2@127.0.0.1:port", "http://"])
def test_an_unusable_proxy_is_an_error_that_hides_the_password(get_through, value):
    with pytest.raises(GitHubError) as raised:
        get_through(value)
    assert (raised.value.code, "hunter2" in repr(vars(raised.value))) == ("github-proxy-unsupported", False)
