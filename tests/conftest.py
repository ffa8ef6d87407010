"""Options, markers, order and fixtures for all tests."""

import gc
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kfork.kube.local import control_plane
from support import durations, markers
from support.conda import go_environment, programs_for_tests
from support.idle_servers import IdleServerStopper
from support.kcp import running_kcp
from support.objects import unique
from support.repos import Repo
from support.router import routing
from support.shards import KcpShard, RoutedShard

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


MEMORY_FOLDER = Path("/dev/shm")
MIN_FREE_MEMORY_BYTES = 4 << 30


def pytest_addoption(parser):
    group = parser.getgroup("kfork")
    group.addoption("--record", action="store_true", help="Write the transcripts of tests/recorded, not compare them.")
    group.addoption("--kfork", metavar="PROGRAM", help="Run tests/recorded on this kfork, such as an earlier release.")
    group.addoption("--save-durations", action="store_true", help="Update tests/durations.json.")


def pytest_configure(config):
    if config.getoption("--save-durations"):
        config.pluginmanager.register(durations.Recorder())
    if hasattr(config, "workerinput"):
        config.pluginmanager.register(IdleServerStopper())
    if not os.environ.get("TMPDIR") and has_room_in_memory():
        # Git and etcd write many small files and wait for the disk. xdist's workers inherit the variable.
        os.environ["TMPDIR"] = tempfile.tempdir = tempfile.mkdtemp(prefix="kfork-tests-", dir=MEMORY_FOLDER)
        config.add_cleanup(partial(shutil.rmtree, tempfile.tempdir, ignore_errors=True))


def has_room_in_memory():
    """Return whether there is a file system in memory that is large enough, and that lets tests run their scripts."""
    if not os.access(MEMORY_FOLDER, os.W_OK):
        return False
    stats = os.statvfs(MEMORY_FOLDER)
    return stats.f_bavail * stats.f_frsize >= MIN_FREE_MEMORY_BYTES and not stats.f_flag & os.ST_NOEXEC


# First, because `-m` and xdist read the markers in this same hook.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Add the markers that follow from a test's fixtures and duration."""
    seconds = durations.load()
    for item in items:
        for name in markers.markers_for(item):
            item.add_marker(name)
        if seconds.get(durations.name_of(item.nodeid), 0) > durations.SLOW_SECONDS:
            item.add_marker("slow")
        # Each worker starts the servers that its tests use, so the tests of one server go to one worker.
        shared = next((name for name in ("shard", "quiet_plane", "plane") if name in item.fixturenames), None)
        if shared and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(shared))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session):
    """Under xdist, start the longest tests first."""
    # Python's collector would otherwise walk all modules and tests again and again, and in each forked child.
    gc.freeze()
    if hasattr(session.config, "workerinput"):
        session.items[:] = durations.longest_first(session.items, durations.load())


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    markers.current = {marker.name for marker in item.iter_markers()}


def seal(monkeypatch, home):
    """Hide the developer's git configuration, identity, tokens and kubeconfig, and make `home` the home folder."""
    kept = ("GIT_EXEC_PATH", "KUBEBUILDER_ASSETS")
    for name in list(os.environ):
        if name.startswith(("GH_", "GITHUB_", "GIT_", "KFORK_", "KUBE", "XDG_")) and name not in kept:
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (home / ".gitconfig").write_text("[user]\nname = Maintainer\nemail = maintainer@example.com\n")


@pytest.fixture(autouse=True, scope="session")
def sealed_session(tmp_path_factory):
    """Seal the environment for the fixtures that several tests share."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        seal(monkeypatch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def sealed_environment(monkeypatch):
    """Seal the environment, with a home folder for this test alone. Return that folder."""
    with tempfile.TemporaryDirectory(prefix="home-", ignore_cleanup_errors=True) as home:
        seal(monkeypatch, Path(home))
        yield Path(home)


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


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    """A function that returns the shard of a kind, "router" or "kcp", and starts it the first time."""
    with ExitStack() as stack:

        @cache
        def shard_of(kind):
            folder = tmp_path_factory.mktemp(kind)
            if kind == "kcp":
                program = os.path.realpath(os.environ["KCP_BIN"])
                return KcpShard(stack.enter_context(running_kcp(program, folder)), folder)
            planes = {name: stack.enter_context(control_plane(programs_for_tests())) for name in ("one", "two")}
            return RoutedShard(stack.enter_context(routing(planes)), folder)

        yield shard_of


@pytest.fixture(scope="session", params=["router", "kcp"])
def shard(request, shards):
    """Two logical clusters: real API servers behind a router, and then a real kcp if KCP_BIN names one."""
    if request.param == "kcp" and not os.environ.get("KCP_BIN"):
        pytest.skip("KCP_BIN does not name a kcp binary")
    return shards(request.param)


@pytest.fixture
def tenants(shard):
    """A namespace of the same name in each of two clusters."""
    namespace, kubes = unique("shared"), [shard.kube(name) for name in shard.names]
    for kube in kubes:
        kube.make(kind=("v1", "Namespace"), name=namespace, namespace="")
        kube.namespace = namespace
    return kubes


@pytest.fixture
def go(request, monkeypatch):
    """A function that runs `go` or `gofmt`, which kfork then finds too. Only a `network` test may fetch modules."""
    for name, value in go_environment().items():
        monkeypatch.setenv(name, value)
    if not request.node.get_closest_marker("network"):
        monkeypatch.setenv("GOPROXY", "off")

    def run(folder, *command, check=True):
        ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert ran.returncode == 0 or not check, ran.stderr
        return ran

    return run
