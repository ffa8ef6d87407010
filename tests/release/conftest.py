from types import SimpleNamespace

import pytest
import urllib3.util.retry

from kfork.core.github import transport
from support.github import TOKEN, running_github


@pytest.fixture
def repo(repo):
    """`main` is checked out at v1.0.0, where `release-1` and `release-2` are too."""
    repo.git("branch", "--move", "main")
    for name in ("release-1", "release-2"):
        repo.git("branch", name)
    return repo


@pytest.fixture
def github(monkeypatch):
    with running_github() as server:
        for name, value in (("GH_TOKEN", TOKEN), ("GITHUB_API_URL", server.url), ("GITHUB_REPOSITORY", "acme/widget")):
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the GitHub client would have slept."""
    slept = []
    for module in (transport, urllib3.util.retry):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=slept.append, time=lambda: 0))
    return slept
