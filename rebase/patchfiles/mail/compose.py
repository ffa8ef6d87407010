"""Writing the headers and the body of a mail, as far as `git am` reads them."""

import re
from datetime import UTC, datetime, timedelta, timezone
from email import base64mime, quoprimime
from email.utils import format_datetime

from ....core.git import person, subject_of, timestamp
from ....core.text import count
from .model import Mail, to_text, to_utf8

# The start of each line at which `git am` ends a message, starts another mail, or reads a header.
_SPECIAL_LINE = re.compile(r"^(?=---|-- $|\+\+\+ |diff -|Index: |From |From:|Date:|Subject:|\[PATCH\])", re.MULTILINE)
# The characters that an address header allows in a name only between quotes.
_SPECIAL_IN_NAME = re.compile(r'[][()<>:;@\\,."]')
_ENCODED_WORD_START = "=?"
_SIGNATURE = b"-- \nkfork\n"


def signed(diff: bytes) -> bytes:
    """End a diff with a signature. With the diffstat, it tells a file that was edited from one that was cut short."""
    return diff + _SIGNATURE if diff else diff


def compose(mail: Mail) -> tuple[list[str], bytes]:
    """Return a mail's header lines and its body, which is in UTF-8 up to the diff."""
    message = to_text(mail.message, mail.encoding)
    headers = [
        f"From: {_sender(to_text(person(mail.author), mail.encoding))}",
        f"Date: {_date(mail.author)}",
        f"Subject: [PATCH] {_subject(message)}",
    ]
    description = _description(message)
    body = to_utf8(f"{description}\n") if description else b""
    # `git am --empty=keep` takes a mail for empty only if it has no `---`.
    if mail.diff:
        body += b"---\n" + _diffstat(mail.diff) + mail.diff
    return headers, body


def with_transfer_encoding(headers: list[str], body: bytes) -> tuple[list[str], bytes]:
    """Add the MIME headers that a body needs if it is not plain ASCII, and encode it to match."""
    # `git am` strips bare carriage returns, and so may a checkout.
    needs_quoting = b"\r" in body or b"\0" in body
    if body.isascii() and not needs_quoting:
        return headers, body
    headers = [*headers, "MIME-Version: 1.0", "Content-Type: text/plain; charset=UTF-8"]
    if needs_quoting:
        return [*headers, "Content-Transfer-Encoding: quoted-printable"], _quoted_printable(body)
    return [*headers, "Content-Transfer-Encoding: 8bit"], body


def join(headers: list[str], body: bytes) -> bytes:
    """Put header lines and a body together."""
    return to_utf8("\n".join(headers)) + b"\n\n" + body


def _diffstat(diff: bytes) -> bytes:
    """Return the totals of a diff that git wrote, as the last line of a diffstat gives them."""
    files = re.split(rb"(?m)^diff --git ", diff.removesuffix(_SIGNATURE))[1:]
    # A file that becomes a symlink is in the diff twice.
    names = {file.partition(b"\n")[0] for file in files}
    hunks = b"".join(b"@@ " + file.partition(b"\n@@ ")[2] for file in files)
    added, removed = hunks.count(b"\n+"), hunks.count(b"\n-")
    totals = (
        f"{count(len(names), 'file')} changed",
        f"{count(added, 'insertion')}(+)",
        f"{count(removed, 'deletion')}(-)",
    )
    return f" {', '.join(totals)}\n\n".encode()


def _sender(identity: str) -> str:
    """Convert git's `Name <address>` to the value of a From header."""
    name, _, address = identity.removesuffix(">").rpartition("<")
    name = name.strip()
    if not name.isascii() or _ENCODED_WORD_START in name:
        name = _encoded_word(name)
    elif _SPECIAL_IN_NAME.search(name):
        name = '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'
    return f"{name} <{address}>"


def _subject(message: str) -> str:
    """Return a message's subject as the value of a header."""
    subject = subject_of(message).strip()
    is_plain = subject.isascii() and subject.isprintable() and _ENCODED_WORD_START not in subject
    return subject if is_plain else _encoded_word(subject)


def _encoded_word(text: str) -> str:
    """Encode text for a header, in the shorter of the two forms of RFC 2047."""
    data = to_utf8(text)
    return min(quoprimime.header_encode(data, "utf-8"), base64mime.header_encode(data, "utf-8"), key=len)


def _date(author: bytes) -> str:
    """Return an author line's time in its own zone, or the epoch if no date can express it."""
    offset = timedelta()
    zone = re.search(rb" (?P<sign>[+-])(?P<hours>\d\d)(?P<minutes>\d\d)$", author)
    if zone:
        offset = timedelta(hours=int(zone["hours"]), minutes=int(zone["minutes"]))
        if zone["sign"] == b"-":
            offset = -offset
    try:
        return format_datetime(datetime.fromtimestamp(timestamp(author), timezone(offset)))
    except (ValueError, OverflowError, OSError):
        return format_datetime(datetime.fromtimestamp(0, UTC))


def _description(message: str) -> str:
    """Return what follows a message's subject, with a space before each line that `git am` would misread."""
    after_subject = re.split(r"\n[ \t]*\n", message.replace("\r\n", "\n").lstrip(), maxsplit=1)[1:]
    return _SPECIAL_LINE.sub(" ", "".join(after_subject).strip("\n"))


def _quoted_printable(body: bytes) -> bytes:
    """Quote only the bytes that need it. `quopri` would also wrap long lines, which makes a diff hard to read."""
    return re.sub(rb"[=\r\0]|[ \t]$", lambda found: b"=%02X" % ord(found[0]), body, flags=re.MULTILINE)
