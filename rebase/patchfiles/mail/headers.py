"""Converting the values of a patch's headers to those of a commit."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import parsedate_to_datetime

from .model import to_text, to_utf8

# What `git format-patch` puts before a subject, such as `[PATCH v2 1/3]`.
_SUBJECT_PREFIX = re.compile(r"^\[[^\]]*\bPATCH\b[^\]]*\] ?")

_ENCODED_WORD = r"=\?[\w-]+\?[bBqQ]\?[^?]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s+{_ENCODED_WORD})*")


def headers_of(mail: bytes) -> Message:
    """Return the headers at the start of a mail."""
    return BytesHeaderParser().parsebytes(mail.partition(b"\n\n")[0])


def header_value(headers: Message, name: str) -> str:
    """Return a header's `decoded` value. It is empty if there is no such header."""
    return decoded(next((value for key, value in headers.raw_items() if key.lower() == name.lower()), ""))


def decoded(raw: str) -> str:
    """Return a header's value on one line, with its encoded words decoded.

    `email.policy.default` would replace the bytes that are not UTF-8, which a commit's author and subject must keep.
    """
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


def identity(sender: str) -> str:
    """Convert the value of a From header to git's `Name <address>`. It may be only a name, or only an address."""
    if "<" not in sender and "@" not in sender:
        sender += " <>"
    name, _, address = sender.removesuffix(">").rpartition("<")
    name = name.strip()
    if len(name) > 1 and name.startswith('"') and name.endswith('"'):
        name = re.sub(r"\\(.)", r"\1", name[1:-1])
    # A line feed would start another header of the commit.
    name, address = (re.sub(r"[<>\n\0]", "", part) for part in (name or address, address))
    return f"{name} <{address}>"


def git_time(date: str) -> str | None:
    """Convert a date of RFC 2822 or ISO 8601 to git's time and zone. Return None if it is neither."""
    for parse in (parsedate_to_datetime, datetime.fromisoformat):
        with suppress(ValueError, OverflowError):
            parsed = parse(date)
            parsed = parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
            return f"{int(parsed.timestamp())} {parsed:%z}"
    return None


def commit_message(subject: str, *paragraphs: str) -> bytes:
    """Join a subject, without its `[PATCH]` prefix, and those paragraphs that are not empty."""
    parts = (_SUBJECT_PREFIX.sub("", subject), *(paragraph.strip("\n") for paragraph in paragraphs))
    return to_utf8("\n\n".join(part for part in parts if part) + "\n")
