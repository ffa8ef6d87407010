"""Writing and reading patch files so that a commit comes back byte for byte.

The format cannot express every commit: `git am` ends a message at a `---` line, and trims and joins lines. A commit
that would not come back is therefore also stored in an X-Kfork-Exact header. That copy counts only while the visible
text still agrees with it, so an edit to the file wins.
"""

import base64
import re
from collections.abc import Iterator

from .. import messages
from .compose import compose, join, with_transfer_encoding
from .model import Mail
from .parse import NotAPatchError, header_value, parse

_EXACT_HEADER = "X-Kfork-Exact"
# The first line of a mail. Git's has the commit id, which would change the file at every rebase.
_SEPARATOR = b"From " + b"0" * 40 + b" Mon Sep 17 00:00:00 2001\n"
_ANY_SEPARATOR = re.compile(rb"^From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\n", re.MULTILINE)


def write(mail: Mail) -> bytes:
    """Return the content of the patch file for a mail."""
    headers, body = with_transfer_encoding(*compose(mail))
    visible, _ = parse(join(headers, body))
    if visible != mail:
        headers.append(f"{_EXACT_HEADER}: {_encode_exact(mail)}")
    return _SEPARATOR + join(headers, body)


def read(data: bytes) -> Iterator[Mail]:
    """Yield the mails of one file. Raise NotAPatchError if it has none, or on reaching one that is not a patch."""
    first_line = data.partition(b"\n")[0]
    if first_line.endswith(b"\r"):
        data = data.replace(b"\r\n", b"\n")
    parts = [part.lstrip(b"\n") for part in _ANY_SEPARATOR.split(data) if part.strip()]
    if not parts:
        raise NotAPatchError(messages.MAIL_EMPTY())
    return map(_read_one, parts)


def _read_one(data: bytes) -> Mail:
    """Return the exact copy in a mail if there is one that still counts, and otherwise what the mail shows."""
    visible, headers = parse(data)
    try:
        exact = _decode_exact(header_value(headers, _EXACT_HEADER), visible.diff)
        return exact if _is_shown_as(exact, visible) else visible
    except ValueError:
        # The header is absent or damaged.
        return visible


def _is_shown_as(exact: Mail, visible: Mail) -> bool:
    """Return whether a file that was written for `exact`, and not edited, reads as `visible`."""
    shown = _shown(exact)
    if shown == visible:
        return True
    # Files that kfork 0.1.0 wrote show a name or a message that is invalid in its encoding as if it were Latin-1.
    as_latin_1 = _shown(exact._replace(encoding="latin-1"))
    return (
        visible.author in (shown.author, as_latin_1.author)
        and visible.message in (shown.message, as_latin_1.message)
        and visible.diff == shown.diff
    )


def _shown(mail: Mail) -> Mail:
    """Return what remains of a mail when it is written and read without the exact header."""
    visible, _ = parse(join(*compose(mail)))
    return visible


def _encode_exact(mail: Mail) -> str:
    """Return the value of the exact header, folded into lines."""
    content = b"\n".join((mail.author, (mail.encoding or "").encode(), mail.message))
    return "\n ".join(base64.encodebytes(content).decode().split())


def _decode_exact(value: str, diff: bytes) -> Mail:
    """Return the mail that an exact header describes. Raise ValueError if it describes none."""
    author, encoding, message = base64.b64decode(value).split(b"\n", 2)
    return Mail(author, message, encoding.decode() or None, diff)
