import pytest

from kfork.core.git import Draft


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
