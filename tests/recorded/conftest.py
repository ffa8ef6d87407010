"""Recorded-output tests: `test_GROUP.py::test_NAME` is compared with `GROUP/NAME.txt`, or with --record writes it."""

import pytest

from kfork.kube.local import control_plane
from support.conda import programs_for_tests
from support.github import TOKEN, running_github
from support.objects import Kube
from support.repos import Repo
from support.transcript import Transcript


@pytest.fixture
def cli(request, tmp_path, monkeypatch):
    """The scenario's transcript. Commands run in the test's `repo` if it has one, and on a fixed date."""
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, "2024-01-02T03:04:05Z")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("COLUMNS", "80")
    # Git's own messages appear in some errors.
    monkeypatch.setenv("LANGUAGE", "en")
    # Without this, what git says outside a repository depends on the mount points above it.
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    folder = request.getfixturevalue("repo").path if "repo" in request.fixturenames else tmp_path
    transcript = Transcript(folder, request.config.getoption("--kfork"))
    transcript.replace(tmp_path, "<tmp>")
    return transcript


@pytest.fixture
def release_repo(tmp_path):
    """A repository with `main` checked out at v1.0.0, where `release-1` and `release-2` are too."""
    repo = Repo.with_base(tmp_path / "repo")
    repo.git("branch", "--move", "main")
    for name in ("release-1", "release-2"):
        repo.git("branch", name)
    return repo


@pytest.fixture
def github(cli, monkeypatch):
    """A stand-in for GitHub on loopback, which kfork is set up to use."""
    with running_github() as server:
        for name, value in (("GH_TOKEN", TOKEN), ("GITHUB_API_URL", server.url), ("GITHUB_REPOSITORY", "acme/widget")):
            monkeypatch.setenv(name, value)
        cli.replace_pattern(r"127\.0\.0\.1:\d+", "github.test")
        yield server


@pytest.fixture(scope="package")
def quiet_plane():
    """A control plane for these tests alone, since their commands report on every object that it holds."""
    with control_plane(programs_for_tests()) as running:
        yield running


@pytest.fixture
def kube(cli, quiet_plane, monkeypatch):
    """A real API server, which KUBECONFIG names. What differs from run to run is replaced in the transcript."""
    monkeypatch.setenv("KUBECONFIG", str(quiet_plane.kubeconfig))
    cli.replace(quiet_plane.kubeconfig, "<kubeconfig>")
    cli.replace_server_values()
    return Kube.of(quiet_plane)


@pytest.hookimpl(wrapper=True)
def pytest_pyfunc_call(pyfuncitem):
    """Compare or record the transcript once its scenario has run to the end."""
    result = yield
    if transcript := pyfuncitem.funcargs.get("cli"):
        group, name = pyfuncitem.path.stem.removeprefix("test_"), pyfuncitem.name.removeprefix("test_")
        path = pyfuncitem.path.with_name(group) / f"{name}.txt"
        if pyfuncitem.config.getoption("--record"):
            transcript.record(path)
        else:
            transcript.compare(path, pyfuncitem.nodeid)
    return result
