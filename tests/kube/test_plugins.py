"""Exec credential plugins, with kubectl as the oracle."""

import asyncio
import json
import os
import pty
import subprocess
import sys

import pytest

from support.kubectl import Seen

V1, BETA = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
ISSUED = [Seen("Bearer issued")]

# It records how it was run, asks for a login on stderr, and prints OUTPUT. With GATE, it first waits for that file.
PLUGIN = """\
import json, os, sys, time
run = {"info": json.loads(os.environ["KUBERNETES_EXEC_INFO"]), "args": sys.argv[1:], "cwd": os.getcwd()}
run |= {"terminal": os.isatty(0), "read": "" if os.isatty(0) else sys.stdin.read(), "extra": os.environ.get("EXTRA")}
with open(__file__ + ".pid", "w") as file:
    file.write(str(os.getpid()))
with open(__file__ + ".runs", "a") as file:
    print(json.dumps(run), file=file)
print("Enter the code ABCD", file=sys.stderr)
while not os.path.exists(os.environ.get("GATE", "/")):
    time.sleep(0.01)
print(os.environ["OUTPUT"])
sys.exit(int(os.environ.get("STATUS", 0)))
"""

# One request by kfork's client in a process of its own, on the collector's event loop.
KFORK = """\
import sys, uvloop
from pathlib import Path
from kfork.core import KforkError
from kfork.kube.client import connect
from kfork.kube.kubeconfig import find_access
async def main():
    async with connect(find_access(Path(sys.argv[1]))) as client:
        await client.get("/api", dict)
try:
    uvloop.run(main())
except KforkError as error:
    sys.exit(error.code)
"""


def credential(version=V1, **status):
    return json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})


class Plugin:
    """A plugin beside the kubeconfig."""

    def __init__(self, folder):
        self.path = folder / "plugin"
        self.path.write_text(f"#!{sys.executable} -S\n{PLUGIN}")
        self.path.chmod(0o755)
        self.log = folder / "plugin.runs"

    def user(self, output=None, variables=None, **settings):
        """Return a kubeconfig's user who logs in with it."""
        variables = {"OUTPUT": output or credential(settings.get("apiVersion", V1), token="issued")} | (variables or {})
        env = [{"name": name, "value": value} for name, value in variables.items()]
        return {"exec": {"apiVersion": V1, "command": "./plugin", "interactiveMode": "Never", "env": env} | settings}

    def runs(self):
        """Return how it was run each time since the last call."""
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return [json.loads(line) for line in lines]

    async def started(self):
        """Wait until it runs."""
        while not self.log.exists():
            await asyncio.sleep(0.01)


@pytest.fixture
def plugin(tmp_path):
    return Plugin(tmp_path)


@pytest.mark.parametrize(
    ("mode", "stdin", "status", "is_interactive"),
    [
        ("IfAvailable", "terminal", "0", True),
        ("IfAvailable", "terminal", "3", True),
        ("IfAvailable", "pipe", "0", False),
        ("Never", "terminal", "0", False),
        ("Always", "terminal", "0", True),
        ("Always", "pipe", "0", None),
    ],
)
def test_stdin_decides_whether_it_is_interactive_and_its_prompt_always_shows(
    oracle, plugin, mode, stdin, status, is_interactive
):
    kubeconfig = oracle.kubeconfig(plugin.user(variables={"STATUS": status}, interactiveMode=mode))

    def run(*command):
        ends = pty.openpty()
        try:
            source = {"stdin": ends[1]} if stdin == "terminal" else {"input": "not for the plugin"}
            ran = subprocess.run(command, capture_output=True, text=True, **source)
        finally:
            for end in ends:
                os.close(end)
        assert "Traceback" not in ran.stderr
        return ran.returncode, "Enter the code" in ran.stderr, plugin.runs()

    expected = run(oracle.program, "--kubeconfig", kubeconfig, "get", "--raw", "/api")
    assert run(sys.executable, "-c", KFORK, kubeconfig) == expected
    assert [each["info"]["spec"]["interactive"] for each in expected[2]] == [is_interactive] * expected[1]
    assert expected[1] == (is_interactive is not None)


@pytest.mark.parametrize("version", [V1, BETA])
@pytest.mark.parametrize("detail", ["none", "authority", "everything"])
def test_it_is_told_the_same(oracle, plugin, monkeypatch, version, detail):
    monkeypatch.setenv("EXTRA", "kfork's own")
    user = plugin.user(None, {"EXTRA": "é"}, apiVersion=version, args=["a b", ""], provideClusterInfo=detail != "none")
    everything = {
        "certificate_authority": None,
        "insecure_skip_tls_verify": True,
        "tls_server_name": "api.cluster.test",
        "disable_compression": True,
        "proxy_url": f"http://127.0.0.1:{oracle.proxy_ports['http']}",
        "extensions": [
            {"name": "other", "extension": {"private": 1}},
            {"name": "client.authentication.k8s.io/exec", "extension": {"audience": ["a"], "unset": None}},
        ],
    }
    assert oracle.agreed(oracle.kubeconfig(user, **everything if detail == "everything" else {})).requests == ISSUED
    by_kubectl, by_kfork = plugin.runs()
    assert by_kfork == by_kubectl


@pytest.mark.parametrize("other", ["token", "tokenFile", "password", "certificate"])
def test_any_other_credential_wins(oracle, plugin, tmp_path, other):
    (tmp_path / "token").write_text("filed")
    others = {
        "token": {"token": "inline"},
        "tokenFile": {"tokenFile": "token"},
        "password": {"username": "someone", "password": "hunter2"},
        "certificate": {"client-certificate": str(oracle.client_certificate), "client-key": str(oracle.client_key)},
    }
    assert oracle.agreed(oracle.kubeconfig(plugin.user() | others[other])).succeeded
    assert plugin.runs() == []


def test_it_is_not_run_for_plain_http(oracle, plugin):
    kubeconfig = oracle.kubeconfig(plugin.user(), server=f"http://127.0.0.1:{oracle.http_port}")
    assert (oracle.agreed(kubeconfig).requests, plugin.runs()) == ([Seen()], [])


def test_it_may_issue_a_certificate(oracle, plugin):
    pair = {
        "clientCertificateData": oracle.client_certificate.read_text(),
        "clientKeyData": oracle.client_key.read_text(),
    }
    user = plugin.user(credential(token="issued", **pair))
    assert oracle.agreed(oracle.kubeconfig(user)).requests == [Seen("Bearer issued", "certified")]


@pytest.mark.parametrize(
    ("output", "is_accepted"),
    [
        (credential(token="hunter2", expirationTimestamp=None, unknown=1), True),
        (credential(token="hunter2", expirationTimestamp="2999-01-01T00:00:00.123456789+02:00"), True),
        (f"apiVersion: {V1}\nkind: ExecCredential\nstatus: {{token: hunter2}}", True),
        (credential(BETA, token="hunter2"), False),
        (credential(token="hunter2").replace("ExecCredential", "Secret"), False),
        (credential(token="hunter2", clientKeyData="hunter2"), False),
        (credential(token="hunter2", expirationTimestamp="hunter2"), False),
        (credential(token=["hunter2"]), False),
        (credential(), False),
        ('{"status": {"token": "hunter2"}}', False),
        ("{hunter2", False),
        ("hunter2", False),
        (" ", False),
    ],
)
def test_the_same_output_is_accepted_and_none_is_shown(oracle, plugin, output, is_accepted):
    assert oracle.agreed(oracle.kubeconfig(plugin.user(output))).succeeded == is_accepted
    assert is_accepted or "hunter2" not in repr(vars(oracle.error))


def test_it_is_found_in_path_and_a_missing_one_gives_its_hint(oracle, plugin, monkeypatch, tmp_path):
    user = plugin.user(variables={"PATH": str(tmp_path / "elsewhere")}, command="plugin", installHint="Ask Sam.")
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    assert not oracle.agreed(oracle.kubeconfig(user)).succeeded
    assert (oracle.error.code, oracle.error.hint) == ("credential-plugin-failed", "Ask Sam.")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert oracle.agreed(oracle.kubeconfig(user)).requests == ISSUED


@pytest.mark.parametrize("settings", [{"command": None}, {"apiVersion": None}, {"args": [1]}, {"env": [{}]}])
def test_invalid_settings(oracle, plugin, settings):
    assert not oracle.agreed(oracle.kubeconfig(plugin.user(**settings))).succeeded
    assert oracle.error.code == "credential-plugin-settings-invalid"


@pytest.mark.parametrize("settings", [{"interactiveMode": None}, {"apiVersion": f"{V1}alpha1"}])
def test_harmless_settings_that_only_kubectl_refuses(oracle, plugin, settings):
    kubeconfig = oracle.kubeconfig(plugin.user(**settings))
    assert (oracle.kubectl(kubeconfig).succeeded, oracle.kfork(kubeconfig).requests) == (False, ISSUED)


def test_a_login_outlives_the_request_that_began_it(oracle, plugin, tmp_path):
    async def give_up_once(client):
        first = asyncio.create_task(client.get("/api", dict))
        await plugin.started()
        first.cancel()
        await asyncio.wait([first])
        (tmp_path / "gate").touch()
        await asyncio.gather(client.get("/api", dict), client.get("/api", dict))

    kubeconfig = oracle.kubeconfig(plugin.user(variables={"GATE": str(tmp_path / "gate")}))
    assert (oracle.kfork(kubeconfig, give_up_once).requests, len(plugin.runs())) == (ISSUED * 2, 1)


def test_a_login_that_nobody_finishes_ends_with_the_connection(oracle, plugin, tmp_path):
    async def give_up(client):
        request = asyncio.create_task(client.get("/api", dict))
        await plugin.started()
        request.cancel()

    oracle.kfork(oracle.kubeconfig(plugin.user(variables={"GATE": str(tmp_path / "never")})), give_up)
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "plugin.pid").read_text()), 0)
