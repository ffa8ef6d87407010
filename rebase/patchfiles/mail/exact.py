"""Writing the files of an export, and getting their commits back byte for byte.

`git mailinfo` tidies names and messages, so it cannot do the latter. This module undoes `compose.py` instead, and what
it finds counts only if the manifest's digest confirms it. Any other file is read by git.

The format cannot express every commit: a message ends at a `---` line, and a subject is one line. A commit that would
not come back is therefore also stored in an X-Kfork-Exact header. That copy counts only while the visible text still
agrees with it, so an edit to the file wins.
"""

import base64
import quopri
import re

from .compose import compose, join, with_transfer_encoding
from .headers import commit_message, git_time, header_value, headers_of, identity
from .model import Mail, to_text, to_utf8

_EXACT_HEADER = "X-Kfork-Exact"
# The first line of a mail. Git's has the commit id, which would change the file at every rebase.
_SEPARATOR = b"From " + b"0" * 40 + b" Mon Sep 17 00:00:00 2001\n"
_DIFF_START = re.compile(rb"^diff --git |\Z", re.MULTILINE)
# An export keeps a file of `git format-patch` that gives the same commit, so notes and a diffstat may follow the line.
_MESSAGE_END = re.compile(rb"^---\n(?:(?: .*|Notes.*:|)\n)*\Z", re.MULTILINE)


def write(mail: Mail) -> bytes:
    """Return the content of the patch file for a mail."""
    headers, body = with_transfer_encoding(*compose(mail))
    if _visible(join(headers, body)) != mail:
        headers.append(f"{_EXACT_HEADER}: {_encode_exact(mail)}")
    return _SEPARATOR + join(headers, body)


def as_exported(data: bytes, digest: str) -> Mail | None:
    """Return the mail that a file was written for, if the file still holds the one with this digest."""
    mail = exact_copy(data) or _visible(data)
    return mail if mail.matches(digest) else None


def exact_copy(data: bytes) -> Mail | None:
    """Return the mail that a file's exact header describes, unless the author or the message has been edited."""
    try:
        visible = _visible(data)
        exact = _decode_exact(header_value(headers_of(data), _EXACT_HEADER), visible.diff)
        return exact if _is_shown_as(exact, visible) else None
    except ValueError:
        # The header is absent or damaged.
        return None


def _visible(data: bytes) -> Mail:
    """Return the mail that a file shows, on the assumption that `compose` wrote it."""
    headers = headers_of(data)
    body = data.partition(b"\n\n")[2]
    if header_value(headers, "Content-Transfer-Encoding") == "quoted-printable":
        body = quopri.decodestring(body)
    start = next(_DIFF_START.finditer(body)).start()
    description = to_text(_MESSAGE_END.sub(b"", body[:start]), headers.get_content_charset())
    author = f"{identity(header_value(headers, 'From'))} {git_time(header_value(headers, 'Date'))}"
    return Mail(to_utf8(author), commit_message(header_value(headers, "Subject"), description), None, body[start:])


def _is_shown_as(exact: Mail, visible: Mail) -> bool:
    """Return whether a file that was written for `exact`, and not edited, reads as `visible`."""
    shown = _visible(join(*compose(exact)))
    # Files that kfork 0.1.0 wrote show a name or a message that is invalid in its encoding as if it were Latin-1.
    as_latin_1 = _visible(join(*compose(exact._replace(encoding="latin-1"))))
    return visible.author in (shown.author, as_latin_1.author) and visible.message in (
        shown.message,
        as_latin_1.message,
    )


def _encode_exact(mail: Mail) -> str:
    """Return the value of the exact header, folded into lines."""
    content = b"\n".join((mail.author, (mail.encoding or "").encode(), mail.message))
    return "\n ".join(base64.encodebytes(content).decode().split())


def _decode_exact(value: str, diff: bytes) -> Mail:
    """Return the mail that an exact header describes. Raise ValueError if it describes none."""
    author, encoding, message = base64.b64decode(value).split(b"\n", 2)
    return Mail(author, message, encoding.decode() or None, diff)
