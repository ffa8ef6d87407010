"""No error and no line of `-v` shows the password of a URL."""

import json
import logging

import pytest

from kfork.core.calls import LOGGER, log_command, log_request
from kfork.core.errors import ErrorTemplate, KforkError
from kfork.core.redaction import redact
from support.command import kfork

PASSWORDS = ["SECRET", "SECRET word", "a/SECRET", "a@SECRET", "#SECRET?", "a: SECRET", "it's SECRET", "12SECRET"]
FAILED = ErrorTemplate("test-failed", "cannot reach {url}: {reason}", "Try {others:all}.")


@pytest.mark.parametrize("password", [*PASSWORDS, "12 SECRET", "a@b SECRET", " SECRET", "a\nSECRET"])
def test_a_url_that_is_a_value_is_hidden_in_the_log_and_in_errors(caplog, password):
    url, shown = f"https://me:{password}@host:1/a@v1", "https://***@host:1/a@v1"
    caplog.set_level(logging.DEBUG, LOGGER.name)
    log_command([f"--url={url}"])
    log_request("GET", url, 200)
    assert caplog.messages == [f"run: '--url={shown}'", f"http: GET {shown} -> 200"]
    error = FAILED(url=url, reason="ask a@b", others=[url])
    assert (str(error), error.hint) == (f"cannot reach {shown}: ask a@b", f"Try {shown}.")
    assert error.fields == {"url": shown, "reason": "ask a@b", "others": [shown]}


@pytest.mark.parametrize("password", PASSWORDS)
def test_urls_in_another_programs_sentence_are_hidden(password):
    sentence = "fatal: 'http://{0}@one/' and http://{0}@two refuse a@b"
    text, shown = sentence.format(f"me:{password}"), sentence.format("***")
    error = KforkError(text, text, fields={"reason": text})
    assert (error.cause, error.hint, error.fields) == (shown, shown, {"reason": shown})
    assert FAILED(url="", reason=ValueError(text), others=()).fields["reason"] == shown


@pytest.mark.parametrize(
    "text",
    [
        "https://host:6443: the user a@b is forbidden",
        "cannot reach https://host: the user a@b is forbidden",
        "see https://[::1]:6443 or ask a@b",
        "https://host:8080/module/@v/list",
        "git@host:owner/name.git",
        "image:1@sha256:0123456789",
        "main@{1}",
    ],
)
def test_other_text_with_an_at_sign_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize("url", ["http://me:SECRET word@127.0.0.1:1", "me:SECRET@127.0.0.1:1"])
def test_a_refused_url_is_hidden_in_text_and_json(tmp_path, url):
    options = (f"--endpoint={url}", "--name=x", "--peer-url=http://127.0.0.1:1", "--dry-run", "--format=json")
    ran = kfork(tmp_path, "-v", "upgrade", "etcd-join", *options)
    assert ran.json["error"]["code"] == "etcd-url-invalid"
    assert "***@127.0.0.1:1" in ran.err
    assert "SECRET" not in ran.err + json.dumps(ran.json)
