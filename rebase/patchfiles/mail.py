"""One commit as the mail that `git am` takes.

`git am` can't give back every message: it ends one at a `---` line, and trims and joins lines. So such lines are
indented, and a commit that the mail does not spell exactly also goes into a header, which counts only while the
visible text still agrees with it.
"""

import base64
import quopri
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from email.errors import HeaderParseError
from email.header import Header, decode_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import format_datetime, parsedate_to_datetime
from typing import NamedTuple

from ...core.git import Draft, person, subject_of, timestamp

_SEPARATOR = b"From " + b"0" * 40 + b" Mon Sep 17 00:00:00 2001\n"
_MAIL_START = re.compile(rb"^From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\n", re.MULTILINE)
_EXACT = "X-Kfork-Exact"
# Lines at which `git am` ends a message, starts another mail, or reads a header.
_SPECIAL = re.compile(r"^(?=---|-- $|\+\+\+ |diff -|Index: |From |From:|Date:|Subject:|\[PATCH\])", re.MULTILINE)
_DIFF_START = re.compile(rb"^diff --git .*\n(?:old|new|deleted|index|similarity|dissimilarity|rename|copy|---) ", re.M)
_STAT = re.compile(rb"^---\n(?:(?: .*|Notes.*:|)\n)*\Z", re.MULTILINE)
_STAT_TOTAL = re.compile(rb"^ \d+ files? changed.*\n(?: .*\n)*\n(?=diff --git )", re.MULTILINE)
_HUNK = re.compile(rb"@@ -\d+(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_PLAIN_HUNK = re.compile(rb"^\+\+\+ .*\n@@ -\d", re.MULTILINE)
_SIGNATURE = re.compile(rb"^-- \n\d[^\n]*\n*\Z", re.MULTILINE)
_PREFIX = re.compile(r"^\[[^\]]*\bPATCH\b[^\]]*\] ?")


class NotAPatchError(ValueError):
    pass


class Mail(NamedTuple):
    # As in a commit: name, address, time and zone.
    author: bytes
    message: bytes
    encoding: str | None
    diff: bytes

    def draft(self, tree: str, *parents: str) -> Draft:
        """The same each time, so that a killed `apply` can be run again."""
        who = self.author
        return Draft(
            tree=tree, parents=parents, author=who, committer=who, message=self.message, encoding=self.encoding
        )

    @property
    def subject(self) -> str:
        return self.draft("").subject


def write(mail: Mail) -> bytes:
    headers, body = _visible(mail)
    if not body.isascii() or b"\r" in body or b"\0" in body:
        headers += ["MIME-Version: 1.0", "Content-Type: text/plain; charset=UTF-8"]
        # `git am` strips bare carriage returns, and so may a checkout.
        is_fragile = b"\r" in body or b"\0" in body
        headers.append(f"Content-Transfer-Encoding: {'quoted-printable' if is_fragile else '8bit'}")
        body = _quoted(body) if is_fragile else body
    if _read_one(_join(headers, body)) != mail:
        exact = b"\n".join((mail.author, (mail.encoding or "").encode(), mail.message))
        headers.append(f"{_EXACT}: " + "\n ".join(base64.encodebytes(exact).decode().split()))
    return _SEPARATOR + _join(headers, body)


def _join(headers: list[str], body: bytes) -> bytes:
    return "\n".join(headers).encode() + b"\n\n" + body


def _quoted(body: bytes) -> bytes:
    return re.sub(rb"[=\r\0]|[ \t]$", lambda found: b"=%02X" % found[0][0], body, flags=re.MULTILINE)


def _visible(mail: Mail) -> tuple[list[str], bytes]:
    draft = mail.draft("")
    name, _, address = draft.decode(person(mail.author)).removesuffix(">").rpartition("<")
    name = name.strip()
    if not name.isascii() or "=?" in name:
        name = Header(name, "utf-8").encode(maxlinelen=0)
    elif re.search(r'[][()<>:;@\\,."]', name):
        name = '"' + re.sub(r'(["\\])', r"\\\1", name) + '"'
    subject = draft.subject.strip()
    if not subject.isascii() or not subject.isprintable() or "=?" in subject:
        subject = Header(subject, "utf-8").encode(maxlinelen=0)
    headers = [f"From: {name} <{address}>", f"Date: {_date(mail.author)}", f"Subject: [PATCH] {subject}"]
    rest = re.split(r"\n[ \t]*\n", draft.text.replace("\r\n", "\n").lstrip(), maxsplit=1)[1:]
    text = _SPECIAL.sub(" ", "".join(rest).strip("\n"))
    # `git am --empty=keep` takes a mail for empty only if it has no `---`.
    return headers, (f"{text}\n".encode() if text else b"") + (b"---\n" + mail.diff if mail.diff else b"")


def _date(author: bytes) -> str:
    zone = re.search(rb" ([+-])(\d\d)(\d\d)$", author)
    offset = timedelta(hours=int(zone[2]), minutes=int(zone[3])) * int(zone[1] + b"1") if zone else timedelta()
    try:
        return format_datetime(datetime.fromtimestamp(timestamp(author), timezone(offset)))
    except (ValueError, OverflowError, OSError):
        return format_datetime(datetime.fromtimestamp(0, UTC))


def read(data: bytes) -> Iterator[Mail]:
    """The mails of one file."""
    if data.partition(b"\n")[0].endswith(b"\r"):
        data = data.replace(b"\r\n", b"\n")
    parts = [part for part in _MAIL_START.split(data) if part.strip()]
    if not parts:
        raise NotAPatchError("it is empty")
    return (_read_one(part.lstrip(b"\n")) for part in parts)


def _read_one(data: bytes) -> Mail:
    head, _, body = (data if data.endswith(b"\n") else data + b"\n").partition(b"\n\n")
    headers = BytesHeaderParser().parsebytes(head)
    if missing := [name for name in ("From", "Date", "Subject") if name not in headers]:
        raise NotAPatchError(f"it has no `{missing[0]}:` line")
    if headers.get_content_maintype() == "multipart":
        raise NotAPatchError("its diff is an attachment")
    transfer = _header(headers, "Content-Transfer-Encoding").lower()
    try:
        body = {"quoted-printable": quopri.decodestring, "base64": base64.b64decode}.get(transfer, bytes)(body)
        when = parsedate_to_datetime(_header(headers, "Date"))
    except ValueError as error:
        raise NotAPatchError(f"its date or its encoding is not valid: {error}") from error
    text, diff = _split(body)
    when = when if when.tzinfo else when.replace(tzinfo=UTC)
    author = f"{_person(_header(headers, 'From'))} {int(when.timestamp())} {when:%z}"
    subject = _PREFIX.sub("", _header(headers, "Subject"))
    message = "\n\n".join(filter(None, (subject, _decoded(text, headers.get_content_charset()).strip("\n")))) + "\n"
    mail = Mail(author.encode(), message.encode(), None, diff)
    with suppress(ValueError):
        who, encoding, words = base64.b64decode(_header(headers, _EXACT)).split(b"\n", 2)
        exact = Mail(who, words, encoding.decode() or None, diff)
        if _read_one(_join(*_visible(exact))) == mail:
            return exact
    return mail


def _split(body: bytes) -> tuple[bytes, bytes]:
    """The message, with any `---` line that is its own, and the diff."""
    # A message may quote a diff. Git's own comes after the summary, if there is one.
    totals = list(_STAT_TOTAL.finditer(body))
    start = _DIFF_START.search(body, totals[-1].end() if totals else 0)
    if start is None and re.search(rb"^(?:\+\+\+ .*\n@@ -\d|diff --git )", body, re.MULTILINE):
        raise NotAPatchError("its diff is cut short, or is not in git's format")
    text = body[: start.start()] if start else _SIGNATURE.sub(b"", body)
    if start is None and re.search(rb"^---\n(?: .*\n)* \d+ files? changed", text, re.MULTILINE):
        raise NotAPatchError("it lists changed files, but has no diff")
    if start and _PLAIN_HUNK.search(text, totals[-1].end() if totals else 0):
        raise NotAPatchError("it has a hunk with no `diff --git` line")
    if start:
        _require_counted(body[start.start() :])
    return _STAT.sub(b"", text), body[start.start() :] if start else b""


def _require_counted(diff: bytes) -> None:
    """Git ignores the lines that a hunk has beyond its count."""
    old = new = 0
    is_after_hunk = False
    for line in diff.split(b"\n"):
        if old > 0 or new > 0:
            old, new = old - (line[:1] in b" -"), new - (line[:1] in b" +")
        elif header := _HUNK.match(line):
            old, new, is_after_hunk = int(header[1] or 1), int(header[2] or 1), True
        elif line.rstrip() == b"--" or line.startswith((b"diff --git ", b"--- ")):
            is_after_hunk = False
        elif is_after_hunk and line.startswith((b"+", b"-")):
            raise NotAPatchError(f"a hunk has more lines than its @@ line says, from `{_decoded(line[:60], None)}`")


def _header(headers: Message, name: str) -> str:
    raw = next((value for key, value in headers.raw_items() if key.lower() == name.lower()), "")
    line = _decoded(re.sub(r"\n[ \t]", " ", raw).encode(errors="surrogateescape"), None).strip()

    def words(found: re.Match[str]) -> str:
        try:
            parts = decode_header(found[0])
        except HeaderParseError:
            return found[0]
        return "".join(part if isinstance(part, str) else _decoded(part, charset) for part, charset in parts)

    return re.sub(r"=\?[\w-]+\?[bBqQ]\?[^?]*\?=(?:\s+=\?[\w-]+\?[bBqQ]\?[^?]*\?=)*", words, line)


def _decoded(data: bytes, charset: str | None) -> str:
    try:
        return data.decode(charset or "utf-8")
    except (LookupError, UnicodeDecodeError):
        return data.decode("latin-1")


def _person(sender: str) -> str:
    name, _, address = sender.removesuffix(">").rpartition("<")
    name = name.strip()
    if len(name) > 1 and name[0] == name[-1] == '"':
        name = re.sub(r"\\(.)", r"\1", name[1:-1])
    # A line feed would start another header of the commit.
    name, address = (re.sub(r"[<>\n\0]", "", part) for part in (name or address, address))
    return f"{name} <{address}>"


def file_name(number: int, message: str) -> str:
    words = re.sub(r"\.+", ".", "-".join(re.findall(r"[A-Za-z0-9._]+", subject_of(message))))
    return f"{number:04}-{words[:52].rstrip('-.') or 'patch'}.patch"
