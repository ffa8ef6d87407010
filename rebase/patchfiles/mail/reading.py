"""Having git read a patch file: a mailbox, one mail, or a diff below any text."""

import json
import re
from email.message import Message
from pathlib import PurePath
from typing import NamedTuple

from ....core.git import MailError, MailParts, Repository
from ....core.notes import Note
from .. import messages
from . import absent_files, attachments, completeness, dep3
from .body import Body, divide
from .exact import as_exported, exact_copy
from .headers import commit_message, git_time, header_value, headers_of, identity
from .model import Doubts, Mail, NotAPatchError, to_text, to_utf8
from .subject_numbers import place_in_series

_UNKNOWN_AUTHOR = "Unknown <unknown@invalid>"
_FORMAT_PATCH_LINE = re.compile(rb"From [0-9a-f]{40,64} Mon Sep 17 00:00:00 2001\n")
# The start of the line that separates two mails, which git takes for the end of a signature.
_CUT_SEPARATOR = re.compile(rb"\n\r?\n(?:F|Fr|Fro|From|From .*|From [0-9a-f]{7,64}(?: Mon.*| M?o?)?\s+)\Z")
_FILE_HEADER = re.compile(rb"^(?:diff --git|\+\+\+) .*\n", re.MULTILINE)


class Reading(NamedTuple):
    """One mail of a file, or the whole of a file that is not a mailbox."""

    mail: Mail
    # Why it is not applied, if it is a cover letter or a reply.
    left_out: Note | None = None
    # The numbers of `[PATCH 2/3]`.
    number: tuple[int, int] | None = None
    warnings: tuple[Note, ...] = ()
    zero_context: bool = False
    # The `-p` level that was given, or else the one that the diff shows.
    strip: int | None = None
    doubts: Doubts = Doubts()


def read(
    repo: Repository, name: str, content: bytes, *, strip: int | None = None, digest: str | None = None
) -> list[Reading]:
    """Read a file, or raise NotAPatchError unless all of it can be read.

    `name` is the subject of a patch that has none, `strip` is its `-p` level, and `digest` is the manifest's for it.
    """
    # An editor may have saved the file with a byte order mark, in UTF-8, UTF-16 or UTF-32. Any other file comes through
    # unchanged, because its diff has the encoding of the files that it changes.
    data = to_utf8(content.decode(json.detect_encoding(content), "surrogateescape"))
    if not data.strip():
        raise NotAPatchError(messages.MAIL_EMPTY())
    if digest and (exported := as_exported(_with_line_feeds(data).removesuffix(b"\n") + b"\n", digest)):
        return [Reading(exported)]
    try:
        mails = repo.mailbox.split(data)
    except MailError as error:
        raise NotAPatchError(messages.MAIL_INVALID(error=error)) from error
    if data.startswith(b"From ") and _CUT_SEPARATOR.search(data):
        raise NotAPatchError(messages.MAILBOX_ENDS_IN_SEPARATOR())
    readings: list[Reading] = []
    for position, mail in enumerate(mails, 1):
        try:
            readings.append(_read_one(repo, name, _with_line_feeds(mail), strip))
        except (NotAPatchError, MailError) as error:
            reason = error.reason if isinstance(error, NotAPatchError) else messages.MAIL_INVALID(error=error)
            in_mailbox = messages.IN_MAILBOX(position=position, reason=reason)
            raise NotAPatchError(in_mailbox if len(mails) > 1 else reason) from error
    return readings


def _with_line_feeds(data: bytes) -> bytes:
    """Undo a conversion to CRLF. The diff's own header tells that from a diff of files that have CRLF."""
    header = _FILE_HEADER.search(data)
    line = header[0] if header else data[: data.find(b"\n") + 1]
    return data.replace(b"\r\n", b"\n") if line.endswith(b"\r\n") else data


def _read_one(repo: Repository, name: str, data: bytes, strip: int | None) -> Reading:
    headers = headers_of(data)
    if "Subject" in headers and ("From" in headers or "Content-Type" in headers):
        parts = repo.mailbox.parts(data)
        unapplied = attachments.check(data, parts)
        is_from_git = bool(_FORMAT_PATCH_LINE.match(data))
        body = divide(_with_line_feeds(parts.patch), is_from_git=is_from_git)
        if not is_from_git and not parts.patch.startswith(b"---\n"):
            # Nothing marks the end of the message, so its last lines may be meant as the start of the diff.
            body = body._replace(above_diff=parts.message + body.above_diff)
        reading = _from_mail(data, headers, parts, body)._replace(warnings=unapplied)
    else:
        body = divide(data, is_from_git=False)
        reading = Reading(_from_quilt_patch(name, body), warnings=completeness.doubt_bare_text(body))
    if reading.left_out:
        return reading
    if not body.diff:
        return reading._replace(mail=_empty_commit(reading.mail, body, data))

    body = body._replace(diff=absent_files.with_gits_dates(body.diff))
    checked = completeness.check(repo, body, strip)
    warnings = (*reading.warnings, *checked.warnings, *([messages.DIFF_QUOTED()] if body.quotes_a_diff else []))
    mail = (exact_copy(data) or reading.mail)._replace(diff=body.diff.removesuffix(b"\n") + b"\n")
    return Reading(mail, None, reading.number, warnings, checked.zero_context, checked.strip, checked.doubts)


def _from_mail(data: bytes, headers: Message, parts: MailParts, body: Body) -> Reading:
    """Return the author and the message of a mail, and its place in its series."""
    time = git_time(to_text(parts.date))
    if parts.date and time is None:
        raise NotAPatchError(messages.MAIL_DATE_INVALID(date=to_text(parts.date)))
    # Git finds no author in a From header that has no address.
    sender = to_text(b"%b <%b>" % (parts.name, parts.address)) if parts.address else header_value(headers, "From")
    subject = to_text(parts.subject)
    text = to_text(parts.message) + to_text(body.message, headers.get_content_charset())
    message = commit_message(subject, text.replace("\r\n", "\n"), dep3.provenance(headers))

    number = place_in_series(subject)
    left_out = None
    # A diff in a cover letter is left out only where `git format-patch --interdiff` says that it is no patch.
    if number and number[0] == 0 and (not body.diff or b"\nInterdiff" in data):
        left_out = messages.LEFT_OUT_COVER_LETTER(subject=subject)
    elif subject.lower().startswith("re:") and "In-Reply-To" in headers and not body.diff and not body.diffstat:
        completeness.refuse_parts_of_diffs(body.above_diff)
        left_out = messages.LEFT_OUT_REPLY(subject=subject)
    return Reading(_without_diff(sender, time, message), left_out, number)


def _from_quilt_patch(name: str, body: Body) -> Mail:
    """Return the author and the message that the text above a diff gives."""
    header = dep3.read_header(to_text(body.message).replace("\r\n", "\n"))
    message = commit_message(header.subject or PurePath(name).stem, *header.paragraphs)
    return _without_diff(header.author, header.time, message)


def _without_diff(sender: str, time: str | None, message: bytes) -> Mail:
    person = identity(sender) if sender.strip("<> ") else _UNKNOWN_AUTHOR
    return Mail(to_utf8(f"{person} {time}" if time else person), message, None, b"", is_undated=not time)


def _empty_commit(mail: Mail, body: Body, data: bytes) -> Mail:
    """Return the commit of a mail that has no diff, if something shows that it never had one."""
    if body.diffstat:
        raise NotAPatchError(messages.MAIL_LACKS_DIFF())
    completeness.refuse_parts_of_diffs(body.above_diff)
    signature = completeness.SIGNATURE.search(mail.message)
    if signature is None or not _FORMAT_PATCH_LINE.match(data):
        raise NotAPatchError(messages.MAIL_WITHOUT_DIFF())
    completeness.refuse_parts_of_diffs(mail.message)
    return mail._replace(message=mail.message[: signature.start()].rstrip(b"\n") + b"\n")
