"""Who the real API server takes kfork for."""

import base64
import json
import logging
import shutil
import subprocess
import sys

import pytest

from kfork.core import KforkError
from kfork.kube import credentials, kubeconfig
from kfork.kube.errors import ApiError, UnreachableError
from kfork.kube.kubeconfig import find_access
from kfork.kube.local import control_plane
from support.conda import programs_for_tests
from support.servers import create, kubeconfig_for, post, with_client, write_kubeconfig


async def who(client):
    response = await client.send("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", body={})
    return response.decode(dict)["status"]["userInfo"]["username"]


@pytest.fixture(scope="module")
def robots_token(plane):
    create(plane, "serviceaccounts", {"apiVersion": "v1", "metadata": {"name": "robot", "namespace": "kube-system"}})
    return post(plane, "/api/v1/namespaces/kube-system/serviceaccounts/robot/token", {})["status"]["token"]


ROBOT = "system:serviceaccount:kube-system:robot"


def test_files_of_kubeconfig_merge_and_paths_are_relative_to_each(plane, tmp_path, monkeypatch, robots_token):
    (tmp_path / "b").mkdir()
    shutil.copy(plane.certificate_authority, tmp_path / "b/ca.crt")
    first = "current-context: robot\ncontexts: [{name: robot, context: {cluster: test, user: robot}}]\n"
    first += f"users: [{{name: robot, user: {{token: {robots_token}}}}}]\npreferences: {{}}\nclusters: null\n"
    (tmp_path / "a").write_text(first, encoding="utf-16")
    write_kubeconfig(
        tmp_path / "b/config", {"server": plane.server, "certificate-authority": "ca.crt"}, {"token": plane.token}
    )
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/missing:{tmp_path}/a:{tmp_path}/b/config")
    assert with_client(None, who) == ROBOT
    assert with_client(None, who, context="test") == "admin"
    with pytest.raises(KforkError, match="no context named `other`") as raised:
        find_access(None, "other")
    assert "robot, test" in raised.value.hint


def test_in_cluster_only_when_nothing_else_is_named(plane, tmp_path, monkeypatch, robots_token):
    shutil.copy(plane.certificate_authority, tmp_path / "ca.crt")
    (tmp_path / "token").write_text(robots_token)
    monkeypatch.setattr(kubeconfig, "SERVICE_ACCOUNT", tmp_path)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", plane.server.rpartition(":")[2])
    assert with_client(None, who) == ROBOT
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "mistyped"))
    with pytest.raises(KforkError, match="there is no kubeconfig at"):
        find_access()


@pytest.mark.parametrize("trigger", ["refusal", "age"])
def test_token_file_is_read_again(plane, tmp_path, monkeypatch, robots_token, trigger):
    token = tmp_path / "token"
    token.write_text("expired" if trigger == "refusal" else plane.token)
    if trigger == "age":
        monkeypatch.setattr(credentials, "_TOKEN_FILE_SECONDS", 0)

    async def rotate(client):
        before = (await client.send("GET", "/api")).status
        token.write_text(robots_token + "\n")
        return before, await who(client)

    config = kubeconfig_for(plane, tmp_path / "config", {"tokenFile": "token"})
    assert with_client(config, rotate) == (401 if trigger == "refusal" else 200, ROBOT)


def plugin(tmp_path, *statuses):
    """An exec plugin that gives each status in turn, and fails after the last."""
    (tmp_path / "statuses").write_text(json.dumps(statuses))
    script = tmp_path / "plugin"
    script.write_text(
        f"#!{sys.executable}\nimport json, os, pathlib\n"
        "file = pathlib.Path(os.environ['STATUSES'])\n"
        "status, *rest = json.loads(file.read_text())\n"
        "file.write_text(json.dumps(rest))\n"
        "print(json.dumps(json.loads(os.environ['KUBERNETES_EXEC_INFO']) | {'status': status}))\n"
    )
    script.chmod(0o755)
    env = [{"name": "STATUSES", "value": str(tmp_path / "statuses")}]
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "env": env}}


def test_plugin_runs_again_after_expiry_and_after_a_refusal_and_not_otherwise(plane, tmp_path, robots_token):
    expired = {"token": plane.token, "expirationTimestamp": "2001-01-01T00:00:00Z"}
    user = plugin(tmp_path, expired, {"token": "revoked"}, {"token": robots_token})

    async def three_times(client):
        return [await who(client) for _ in range(3)]

    assert with_client(kubeconfig_for(plane, tmp_path / "config", user), three_times) == ["admin", ROBOT, ROBOT]


@pytest.mark.parametrize(("statuses", "cause"), [([], "failed: it exited with status 1"), ([{}], "neither a token")])
def test_failing_plugin_is_an_error_and_not_an_anonymous_user(plane, tmp_path, statuses, cause):
    config = kubeconfig_for(plane, tmp_path / "config", plugin(tmp_path, *statuses))
    with pytest.raises(KforkError, match=cause):
        with_client(config, who)


def test_the_call_log_names_a_plugin_without_its_arguments_or_its_token(plane, tmp_path, caplog):
    user = plugin(tmp_path, {"token": "revoked"}, {"token": plane.token})
    user["exec"]["args"] = ["--client-secret", "hunter2"]
    with caplog.at_level(logging.DEBUG, "kfork.calls"):
        with_client(kubeconfig_for(plane, tmp_path / "config", user), lambda client: client.send("GET", "/api"))
    assert caplog.messages == [
        f"run: {tmp_path}/plugin",
        f"http: GET {plane.server}/api -> 401",
        f"run: {tmp_path}/plugin",
        f"http: GET {plane.server}/api -> 200",
    ]


def test_client_certificates(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("making a certificate needs openssl")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=certified -keyout key -out crt"
    subprocess.run(
        [*request.split(), "-addext", "extendedKeyUsage=clientAuth"], cwd=tmp_path, check=True, capture_output=True
    )
    crt, key = (tmp_path / "crt").read_bytes(), (tmp_path / "key").read_bytes()
    users = (
        {"client-certificate": "crt", "client-key": "key"},
        {"client-certificate-data": base64.b64encode(crt).decode(), "client-key-data": base64.b64encode(key).decode()},
        plugin(tmp_path, {"clientCertificateData": crt.decode(), "clientKeyData": key.decode()}),
    )
    with control_plane(programs_for_tests(), [f"--client-ca-file={tmp_path}/crt"]) as plane:
        assert [with_client(kubeconfig_for(plane, tmp_path / "config", user), who) for user in users] == [
            "certified"
        ] * 3


def test_a_deletion_checks_the_server_and_renews_its_token_like_any_request(plane, tmp_path):
    async def delete(client):
        return (await client.send("DELETE", "/api/v1/namespaces/default/configmaps/absent", body={})).status

    user = plugin(tmp_path, {"token": "revoked"}, {"token": plane.token})
    assert with_client(kubeconfig_for(plane, tmp_path / "config", user), delete) == 404
    trusted = {"server": plane.server, "certificate-authority": str(plane.certificate_authority)}
    for cluster in ({"server": plane.server}, trusted | {"tls-server-name": "other.example"}):
        with pytest.raises(UnreachableError, match="certificate verify failed"):
            with_client(write_kubeconfig(tmp_path / "config", cluster, {"token": plane.token}), delete)


def test_impersonation_is_obeyed(plane, tmp_path):
    assert (
        with_client(kubeconfig_for(plane, tmp_path / "config", {"token": plane.token, "as": "tenant"}), who) == "tenant"
    )


def test_wrong_token_is_an_error_that_does_not_show_it(plane, tmp_path):
    with pytest.raises(ApiError, match="401") as raised:
        with_client(kubeconfig_for(plane, tmp_path / "config", {"token": "hunter2"}), who)
    assert "hunter2" not in raised.value.cause + repr(find_access(tmp_path / "config"))


def test_server_certificate_is_checked(plane, tmp_path):
    def ask(**cluster):
        return with_client(
            write_kubeconfig(tmp_path / "config", {"server": plane.server, **cluster}, {"token": plane.token}), who
        )

    trusted = {"certificate-authority-data": base64.b64encode(plane.certificate_authority.read_bytes()).decode()}
    for cluster in ({}, trusted | {"tls-server-name": "other.example"}):
        with pytest.raises(UnreachableError, match="certificate verify failed"):
            ask(**cluster)
    assert (
        ask(**trusted | {"tls-server-name": "kubernetes.default"})
        == ask(**{"insecure-skip-tls-verify": True})
        == "admin"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "no current context"), ("a: [", "config:2: "), ("clusters: 3", "is not a kubeconfig"), (None, "cannot read")],
)
def test_bad_kubeconfig(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "config").write_text(text)
    with pytest.raises(KforkError, match=cause):
        find_access(tmp_path / "config")
