"""Accounting for each MIME part of a mail. Git joins them all into one text, and passes over what is no diff."""

from email import message_from_bytes

from ....core.git import MailParts
from ....core.notes import Note
from .. import messages
from .body import divide
from .completeness import refuse_parts_of_diffs
from .headers import decoded
from .model import NotAPatchError


def check(mail: bytes, read: MailParts) -> tuple[Note, ...]:
    """Return a warning for each attachment that has no diff. Raise NotAPatchError for one that git has not `read`."""
    try:
        whole = message_from_bytes(mail)
        parts = [part for part in whole.walk() if not part.is_multipart()] if whole.is_multipart() else []
    except RecursionError as error:
        raise NotAPatchError(messages.MAIL_INVALID(error=error)) from error
    for container in (part for part in whole.walk() if part.is_multipart()):
        # Mail programs do not show what is before the first part or after the last, and git does not read it.
        for outside in filter(None, (container.preamble, container.epilogue)):
            refuse_parts_of_diffs(_plain(outside.encode(errors="replace")))
    warnings: list[Note] = []
    for part in parts:
        content = part.get_payload(decode=True)
        if not isinstance(content, bytes) or part.get_content_subtype().endswith("-signature"):
            continue
        name = decoded(part.get_filename() or part.get_content_type())
        diff = divide(_plain(content), is_from_git=False).diff
        if diff.strip() not in _plain(read.patch) or (b"\0" in content and not diff):
            raise NotAPatchError(messages.MAIL_PART_UNREAD(name=name))
        if not diff and (part.get_filename() or part.get_content_maintype() != "text"):
            warnings.append(messages.MAIL_PART_WITHOUT_DIFF(name=name))
    return tuple(warnings)


def _plain(text: bytes) -> bytes:
    return text.replace(b"\r", b"")
