import os
import subprocess
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from kfork.kube.local import control_plane
from support.conda import go_environment, programs_for_tests
from support.kcp import running_kcp
from support.objects import unique
from support.repos import Repo
from support.router import routing
from support.shards import KcpShard, RoutedShard

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    group = parser.getgroup("recorded", "recorded outputs (tests/recorded)")
    group.addoption("--record", action="store_true", help="Write the transcripts instead of comparing with them.")
    group.addoption("--kfork", metavar="PROGRAM", help="Run the scenarios on this kfork, such as an earlier release.")


@pytest.fixture(autouse=True)
def sealed_environment(tmp_path_factory, monkeypatch):
    """No test sees the developer's git configuration, identity or kubeconfig."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("GH_", "GITHUB_", "GIT_", "KFORK_", "KUBE", "XDG_")) and name not in (
            "GIT_EXEC_PATH",
            "KUBEBUILDER_ASSETS",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (home / ".gitconfig").write_text("[user]\nname = Maintainer\nemail = maintainer@example.com\n")
    return home


@pytest.fixture
def repo(tmp_path):
    """Upstream at v1.0.0 with a.txt, b.txt and c.txt of 30 lines each. The branch `fork` is checked out there."""
    return Repo.with_base(tmp_path / "repo")


@pytest.fixture
def conflicted(repo):
    """A fork of three patches, of which the second conflicts with v1.1.0 in a.txt."""
    repo.edit("UPSTREAM: <carry>: before", "b.txt", {5: "before"})
    repo.edit(
        "UPSTREAM: <carry>: clash\n\nWhy.\n# not a comment\n\nAcked-by: Someone <s@example.com>", "a.txt", {5: "fork"}
    )
    repo.edit("UPSTREAM: <carry>: after", "c.txt", {5: "after"})
    with repo.upstream():
        repo.edit("change line five", "a.txt", {5: "upstream"})
        repo.edit("change another line", "a.txt", {20: "elsewhere"})
    return repo


@pytest.fixture(scope="session")
def plane():
    """A real etcd and kube-apiserver with every API switched on, shared by the tests of one process."""
    with control_plane(programs_for_tests(), ["--runtime-config=api/all=true"]) as running:
        yield running


@pytest.fixture(scope="session", params=["router", "kcp"])
def shard(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with ExitStack() as stack:
        if request.param == "router":
            planes = {name: stack.enter_context(control_plane(programs_for_tests())) for name in ("one", "two")}
            yield RoutedShard(stack.enter_context(routing(planes)), folder)
        elif program := os.environ.get("KCP_BIN"):
            yield KcpShard(stack.enter_context(running_kcp(os.path.realpath(program), folder)), folder)
        else:
            pytest.skip("KCP_BIN does not name a kcp binary")


@pytest.fixture
def tenants(shard):
    """A namespace of the same name in each of two clusters."""
    namespace, kubes = unique("shared"), [shard.kube(name) for name in shard.names]
    for kube in kubes:
        kube.make(kind=("v1", "Namespace"), name=namespace, namespace="")
        kube.namespace = namespace
    return kubes


@pytest.fixture
def go(monkeypatch):
    """Runs `go` or `gofmt`, and lets kfork find them too."""
    for name, value in go_environment().items():
        monkeypatch.setenv(name, value)

    def run(folder, *command, check=True):
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert ran.returncode == 0 or not check, ran.stderr
        return ran

    return run
