"""The log of programs and requests shows what ran, and never a credential."""

import logging

import pytest

from kfork import release
from kfork.core.calls import LOGGER, log_command, log_request
from kfork.core.git import Git, Repository
from support.github import TOKEN, running_github


@pytest.fixture
def calls(caplog):
    caplog.set_level(logging.DEBUG, LOGGER.name)
    return caplog


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://user:secret@example.com/a.git", "https://***@example.com/a.git"),
        ("https://secret@example.com/a.git", "https://***@example.com/a.git"),
        ("https://user:sec@ret@example.com/a@v1", "https://***@example.com/a@v1"),
        ("https://example.com/a?token=secret&page=2", "https://example.com/a?token=***&page=2"),
    ],
)
def test_credentials_in_a_url_are_hidden(calls, url, shown):
    log_command(["git", "fetch", url])
    log_request("GET", url, 200)
    assert calls.messages == [f"run: git fetch '{shown}'", f"http: GET {shown} -> 200"]


def test_a_git_call_is_logged_without_pinned_settings_input_or_environment(calls, repo):
    git = Git(repo.path, {"GH_TOKEN": "secret"})
    git.require_supported_version()
    calls.clear()
    git.run("remote", "add", "origin", "https://user:secret@example.com/a.git", stdin=b"secret")
    assert calls.messages == ["run: git remote add origin 'https://***@example.com/a.git'"]


def test_a_batch_process_is_logged_once(calls, repo):
    with Repository(repo.path) as opened:
        calls.clear()
        for name in ("a.txt", "b.txt"):
            opened.objects.read_file(repo.id(), name)
    assert calls.messages == ["run: git cat-file --batch"]


def test_a_request_to_github_is_logged_without_the_token(calls, repo, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", TOKEN)
    with running_github() as github:
        github.pull(1, merged=repo.commit("x (#1)"))
        release.notes(repo.path, "v1.0.0..fork", github=release.GitHubOptions(False, "acme/widget", github.url))
    assert f"http: GET {github.url}/repos/acme/widget/pulls/1 -> 200" in calls.messages
    assert TOKEN not in calls.text
