"""Which server and credentials a kubeconfig means, with kubectl as the oracle, and when the pod's are used."""

import json
from dataclasses import replace

import pytest

from kfork.core import KforkError
from kfork.kube import credentials, kubeconfig
from kfork.kube.kubeconfig import Access, Cluster, User, find_access, server_url
from support.kubectl import Seen
from support.servers import Reply, write_kubeconfig

TOKEN = {"token": "inline"}


@pytest.mark.parametrize(
    "user",
    [TOKEN, {"tokenFile": "token"}, {"username": "someone", "password": "hunter2"}, {"auth-provider": {"name": "x"}}],
)
def test_plain_http_gets_impersonation_but_no_credential(oracle, tmp_path, user):
    (tmp_path / "token").write_text("filed")
    config = oracle.kubeconfig(user | {"as": "tenant"}, server=f"http://127.0.0.1:{oracle.http_port}")
    assert oracle.agreed(config).requests == [Seen(impersonated="tenant")]


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_over_plain_http_says_that_credentials_were_left_out(oracle, status):
    oracle.replies = [Reply(status)]
    hints = []
    for user in (TOKEN, {}):
        assert oracle.agreed(oracle.kubeconfig(user, server=f"http://127.0.0.1:{oracle.http_port}")).requests == [
            Seen()
        ]
        hints.append(oracle.error.hint)
    assert ["plain HTTP" in hint for hint in hints] == [True, False]


@pytest.mark.parametrize("first", ["http", "https"])
def test_each_copy_of_a_client_goes_by_its_own_server(oracle, first):
    """Shards and etcd's members share a client's credentials."""
    servers = {"http": f"http://127.0.0.1:{oracle.http_port}", "https": f"https://127.0.0.1:{oracle.https_port}"}

    async def ask_both(client):
        await client.get("/api", dict)
        for server in servers.values():
            await replace(client, server=server).get("/api", dict)

    requests = oracle.kfork(oracle.kubeconfig(TOKEN, server=servers[first]), ask_both).requests
    assert requests[1:] == [Seen(), Seen("Bearer inline")]


def test_null_is_the_same_as_absent(oracle):
    path = oracle.kubeconfig(TOKEN | {"exec": None, "as-groups": None}, insecure_skip_tls_verify=None, extensions=None)
    config = json.loads(path.read_text())
    config["users"] += [{"name": "unused", "user": None}, None]
    config["clusters"] += [{"name": "unused", "cluster": None}, {"name": None, "cluster": {"server": None}}]
    config["contexts"] += [{"name": "unused", "context": None}, {"name": "other", "context": {"user": None}}]
    path.write_text(json.dumps(config))
    assert oracle.agreed(path).requests == [Seen("Bearer inline")]


def test_a_missing_user_is_an_error_unlike_for_kubectl(oracle):
    path = oracle.kubeconfig({}, server=f"http://127.0.0.1:{oracle.http_port}")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"users": []}))
    assert (oracle.kubectl(path).succeeded, oracle.kfork(path).succeeded) == (True, False)


def test_a_null_user_is_anonymous(oracle):
    assert oracle.agreed(oracle.kubeconfig(None, server=f"http://127.0.0.1:{oracle.http_port}")).requests == [Seen()]


@pytest.mark.parametrize(
    ("inline", "content", "sent"),
    [(TOKEN, "filed\n", "filed"), (TOKEN, None, "inline"), (TOKEN, "", "inline"), ({}, None, None), ({}, "", None)],
)
def test_token_with_a_token_file(oracle, tmp_path, inline, content, sent):
    if content is not None:
        (tmp_path / "token").write_text(content)
    outcome = oracle.agreed(oracle.kubeconfig(inline | {"tokenFile": "token"}))
    assert outcome.requests == ([Seen(f"Bearer {sent}")] if sent else [])


def test_the_last_token_serves_while_its_file_is_gone(oracle, tmp_path, monkeypatch):
    monkeypatch.setattr(credentials, "_TOKEN_FILE_SECONDS", 0)
    (tmp_path / "token").write_text("filed")

    async def twice(client):
        await client.get("/api", dict)
        (tmp_path / "token").unlink()
        await client.get("/api", dict)

    assert oracle.kfork(oracle.kubeconfig({"tokenFile": "token"}), twice).requests == [Seen("Bearer filed")] * 2


def test_an_authority_with_insecure_is_refused(oracle):
    assert oracle.agreed(oracle.kubeconfig(TOKEN, insecure_skip_tls_verify=True)).requests == []
    assert oracle.error.code == "authority-and-insecure"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("user", [{}, TOKEN])
def test_a_bare_address_is_plain_http(oracle, host, user):
    config = oracle.kubeconfig(user, server=f"{host}:{oracle.http_port}", certificate_authority=None)
    assert oracle.agreed(config).requests == [Seen()]


def test_a_bare_address_with_an_authority_is_https_unlike_for_kubectl(oracle):
    config = oracle.kubeconfig(TOKEN, server=f"127.0.0.1:{oracle.https_port}")
    assert (oracle.kubectl(config).succeeded, oracle.kfork(config).requests) == (False, [Seen("Bearer inline")])


def test_a_bare_remote_address_is_https_if_there_are_credentials():
    urls = [server_url(Access(Cluster("a.test:6443/"), user)) for user in (User(), User(token="t"))]
    assert urls == ["http://a.test:6443", "https://a.test:6443"]


@pytest.mark.parametrize("server", ["https://", "https://[::1", "https://a.test:port"])
def test_a_server_that_is_no_url(server):
    with pytest.raises(KforkError) as raised:
        server_url(Access(Cluster(server), User()))
    assert raised.value.code == "server-url-invalid"


# kubectl reads the service account from a fixed path, so it can't be the oracle for the rest. Nothing here connects.


@pytest.fixture
def pod(tmp_path, monkeypatch):
    """The folder of a pod's service account, whose namespace is `mounted`."""
    folder = tmp_path / "serviceaccount"
    folder.mkdir()
    (folder / "token").write_text("token")
    (folder / "namespace").write_text("mounted\n")
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", folder)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "6443")
    return folder


def source_of(*arguments):
    try:
        return find_access(*arguments).cluster.server
    except KforkError as error:
        return error.code


POD, NO_CONTEXT = "https://[::1]:6443", "kubeconfig-no-current-context"
EMPTY = "{apiVersion: v1, kind: Config, clusters: null, contexts: [], current-context: ''}"
UNSELECTED = "clusters: [{name: a, cluster: {server: 'https://a.test'}}]"


@pytest.mark.parametrize(
    ("text", "at_home", "in_variable", "in_flag"),
    [
        (None, POD, "kubeconfig-not-found", "kubeconfig-unreadable"),
        ("", POD, POD, POD),
        (EMPTY, POD, POD, POD),
        (UNSELECTED, POD, NO_CONTEXT, NO_CONTEXT),
        ("current-context: gone", *["kubeconfig-section-empty"] * 3),
    ],
)
def test_when_the_pods_account_is_used(pod, sealed_environment, monkeypatch, text, at_home, in_variable, in_flag):
    path = sealed_environment / ".kube/config"
    path.parent.mkdir()
    if text is not None:
        path.write_text(text)
    assert (source_of(), source_of(path)) == (at_home, in_flag)
    assert source_of(None, "named") != POD
    monkeypatch.setenv("KUBECONFIG", str(path))
    assert source_of() == in_variable


def test_a_pod_without_a_token_has_no_account(pod):
    (pod / "token").unlink()
    assert source_of() == "kubeconfig-not-found"


def test_the_pods_namespace_goes_only_with_its_account(pod, monkeypatch, tmp_path):
    assert find_access().namespace == "mounted"
    (pod / "namespace").write_text("")
    assert find_access().namespace == "default"
    monkeypatch.setenv("POD_NAMESPACE", "downward")
    assert find_access().namespace == "downward"
    assert find_access(write_kubeconfig(tmp_path / "config", {"server": "https://a.test"}, {})).namespace == "default"
