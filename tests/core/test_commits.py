from dataclasses import replace

import pytest

from kfork.core.git import Draft, Repository, person
from kfork.rebase import apply


@pytest.mark.parametrize(
    ("encoding", "codec", "subject"),
    [
        ("ISO-8859-1", "ISO-8859-1", "café"),
        *((name, "utf-8", "caf\ufffd") for name in (None, "no-such-encoding", "hex", "idna", "undefined", "a\0b")),
    ],
)
def test_any_message_can_be_shown_and_edited_without_loss(encoding, codec, subject):
    draft = Draft(tree="", parents=(), author=b"", committer=b"", message=b"caf\xe9\n", encoding=encoding)
    assert (draft.codec, draft.subject) == (codec, subject)
    assert draft.message.decode(codec, "surrogateescape").encode(codec, "surrogateescape") == draft.message


def commit_in(repo, encoding, codec, name, message):
    """Commit a new file with an author and a message in `codec`, under git's name for it."""
    made = repo.commit("placeholder", {f"file-{len(message)}": "x"})
    with Repository(repo.path) as opened:
        author = f"{name} <a@example.com> 1700000000 +0000".encode(codec)
        old = opened.objects.commit(made)
        new = replace(old, author=author, committer=author, message=message.encode(codec), encoding=encoding)
        made = opened.objects.write_commit(new)
    repo.git("reset", "--soft", made)
    return made


@pytest.mark.parametrize(
    ("encoding", "codec", "word"),
    [("latin-9", "iso8859-15", "café€"), ("windows-874", "cp874", "ไทย"), ("no-such-encoding", "utf-8", "café")],
)
def test_an_encoding_that_python_lacks_is_shown_as_git_shows_it(repo, encoding, codec, word):
    message = f"{word}\n\n  {word}\n"
    made = commit_in(repo, encoding, codec, word, message)
    with Repository(repo.path) as opened:
        commit = opened.objects.commit(made)
    assert (commit.subject, commit.text) == (repo.git("log", "-1", "--format=%s"), message)
    assert commit.decode(person(commit.author)) == f"{word} <a@example.com>"
    assert commit.message == message.encode(codec)


def test_a_fixup_is_folded_into_a_message_that_only_git_can_decode(repo):
    commit_in(repo, "latin-9", "iso8859-15", "Zoë", "UPSTREAM: <carry>: 5 €\n")
    repo.commit("squash! UPSTREAM: <carry>: 5 €\n\nMore €.", {"other": "x"})
    repo.release()
    assert apply(repo.path, onto="v1.1.0", to="new").status == "finished"
    shown = repo.git("log", "--format=%an: %B", "v1.1.0..new")
    assert shown.startswith("Zoë: UPSTREAM: <carry>: 5 €\n\nMore €.")
