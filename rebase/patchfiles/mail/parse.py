"""Reading the author, the message and the diff that a mail shows."""

import base64
import quopri
import re
from datetime import UTC
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import parsedate_to_datetime

from ....core.notes import Note
from .. import messages
from .model import Mail, to_text, to_utf8

_ENCODED_WORD = r"=\?[\w-]+\?[bBqQ]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s+{_ENCODED_WORD})*")
_SUBJECT_PREFIX = re.compile(r"^\[[^\]]*\bPATCH\b[^\]]*\] ?")

# The `---` line that ends a message, with the notes and the diffstat below it.
_DIFFSTAT = re.compile(rb"^---\n(?:(?: .*|Notes.*:|)\n)*\Z", re.MULTILINE)
_DIFFSTAT_WITH_FILES = re.compile(rb"^---\n(?: .*\n)* \d+ files? changed", re.MULTILINE)
# From a diffstat's line of totals up to the diff.
_DIFFSTAT_END = re.compile(rb"^ \d+ files? changed.*\n(?: .*\n)*\n(?=diff --git )", re.MULTILINE)
_DIFF_START = re.compile(
    rb"^diff --git .*\n(?:old|new|deleted|index|similarity|dissimilarity|rename|copy|---) ", re.MULTILINE
)
_DIFF_LINE = re.compile(rb"^diff --git ", re.MULTILINE)
_FIRST_HUNK = re.compile(rb"^\+\+\+ .*\n@@ -\d", re.MULTILINE)
_HUNK_HEADER = re.compile(rb"@@ -\d+(?:,(?P<old>\d{1,9}))? \+\d+(?:,(?P<new>\d{1,9}))? @@")
# Git's version, which `git format-patch` puts at the end.
_SIGNATURE = re.compile(rb"^-- \n\d[^\n]*\n*\Z", re.MULTILINE)
_MAX_QUOTED_BYTES = 60


class NotAPatchError(ValueError):
    """A file is not in the format of `git format-patch`, for the given `reason`."""

    def __init__(self, reason: Note) -> None:
        super().__init__(str(reason))
        self.reason = reason


def parse(data: bytes) -> tuple[Mail, Message]:
    """Parse one mail, without its separator line. Return it and its headers, or raise NotAPatchError."""
    if not data.endswith(b"\n"):
        data += b"\n"
    head, _, body = data.partition(b"\n\n")
    headers = BytesHeaderParser().parsebytes(head)
    for name in ("From", "Date", "Subject"):
        if name not in headers:
            raise NotAPatchError(messages.MAIL_LACKS_HEADER(name=name))
    if headers.get_content_maintype() == "multipart":
        raise NotAPatchError(messages.MAIL_MULTIPART())
    try:
        body = _decode_transfer(body, header_value(headers, "Content-Transfer-Encoding"))
        date = parsedate_to_datetime(header_value(headers, "Date"))
    except ValueError as error:
        raise NotAPatchError(messages.MAIL_INVALID(error=error)) from error
    if date.tzinfo is None:
        date = date.replace(tzinfo=UTC)
    author = f"{_identity(header_value(headers, 'From'))} {int(date.timestamp())} {date:%z}"

    description, diff = _split_body(body)
    paragraphs = (
        _SUBJECT_PREFIX.sub("", header_value(headers, "Subject")),
        to_text(description, headers.get_content_charset()).strip("\n"),
    )
    message = "\n\n".join(paragraph for paragraph in paragraphs if paragraph) + "\n"
    return Mail(to_utf8(author), to_utf8(message), None, diff), headers


def header_value(headers: Message, name: str) -> str:
    """Return a header's value on one line, with its encoded words decoded. It is empty if there is no such header.

    `email.policy.default` would replace the bytes that are not UTF-8, which a commit's author and subject must keep.
    """
    raw = next((value for key, value in headers.raw_items() if key.lower() == name.lower()), "")
    unfolded = re.sub(r"\n[ \t]", " ", raw)
    # The parser reads ASCII only, and escapes every other byte.
    line = to_text(to_utf8(unfolded)).strip()
    return _ENCODED_WORDS.sub(lambda words: _decode_words(words[0]), line)


def _decode_words(words: str) -> str:
    """Decode a run of RFC 2047 encoded words. Text that only looks like one stays as it is."""
    try:
        parts = decode_header(words)
    except HeaderParseError:
        return words
    return "".join(part if isinstance(part, str) else to_text(part, charset) for part, charset in parts)


def _decode_transfer(body: bytes, transfer_encoding: str) -> bytes:
    match transfer_encoding.lower():
        case "quoted-printable":
            return quopri.decodestring(body)
        case "base64":
            return base64.b64decode(body)
        case _:
            return body


def _identity(sender: str) -> str:
    """Convert the value of a From header to git's `Name <address>`."""
    name, _, address = sender.removesuffix(">").rpartition("<")
    name = name.strip()
    if len(name) > 1 and name.startswith('"') and name.endswith('"'):
        name = re.sub(r"\\(.)", r"\1", name[1:-1])
    # A line feed would start another header of the commit.
    name, address = (re.sub(r"[<>\n\0]", "", part) for part in (name or address, address))
    return f"{name} <{address}>"


def _split_body(body: bytes) -> tuple[bytes, bytes]:
    """Split a body into the message after the subject, which may hold `---` lines of its own, and the diff."""
    # A message may quote a diff. The real one comes after the diffstat, if there is one.
    after_diffstat = max((found.end() for found in _DIFFSTAT_END.finditer(body)), default=0)
    start = _DIFF_START.search(body, after_diffstat)
    if start is None:
        return _description_of_empty_commit(body), b""
    description = body[: start.start()]
    diff = body[start.start() :]
    if _FIRST_HUNK.search(description, after_diffstat):
        raise NotAPatchError(messages.MAIL_HUNK_WITHOUT_HEADER())
    _check_hunk_lengths(diff)
    return _DIFFSTAT.sub(b"", description), diff


def _description_of_empty_commit(body: bytes) -> bytes:
    """Return the message in a body that has no diff. Raise NotAPatchError if it should have one."""
    if _FIRST_HUNK.search(body) or _DIFF_LINE.search(body):
        raise NotAPatchError(messages.MAIL_DIFF_INVALID())
    description = _SIGNATURE.sub(b"", body)
    if _DIFFSTAT_WITH_FILES.search(description):
        raise NotAPatchError(messages.MAIL_LACKS_DIFF())
    return _DIFFSTAT.sub(b"", description)


def _check_hunk_lengths(diff: bytes) -> None:
    """Raise NotAPatchError if a hunk has more lines than its header says, because git would silently ignore them."""
    old_remaining = 0
    new_remaining = 0
    is_after_hunk = False
    for line in diff.split(b"\n"):
        if old_remaining > 0 or new_remaining > 0:
            # An empty line is a context line whose space an editor trimmed.
            sign = line[:1] or b" "
            if sign in (b" ", b"-"):
                old_remaining -= 1
            if sign in (b" ", b"+"):
                new_remaining -= 1
        elif header := _HUNK_HEADER.match(line):
            old_remaining = int(header["old"] or 1)
            new_remaining = int(header["new"] or 1)
            is_after_hunk = True
        elif line.rstrip() == b"--" or line.startswith((b"diff --git ", b"--- ")):
            # The signature or the next file begins.
            is_after_hunk = False
        elif is_after_hunk and line.startswith((b"+", b"-")):
            raise NotAPatchError(messages.MAIL_HUNK_TOO_LONG(line=line[:_MAX_QUOTED_BYTES].decode(errors="replace")))
