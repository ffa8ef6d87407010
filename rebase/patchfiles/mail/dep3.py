"""The header of a quilt patch: free text, with the fields of Debian's DEP-3."""

import re
from email.message import Message
from typing import NamedTuple

from .headers import decoded, git_time

# The fields that say where a patch comes from. `git mailinfo` drops them with a mail's other headers.
_PROVENANCE = re.compile(
    r"description|author|origin|bug(-[\w-]+)?|forwarded|applied-upstream|last-updated?|[\w-]+-by", re.IGNORECASE
)
_AUTHOR = re.compile(r"^(?:Author|From):(.*)\n", re.MULTILINE | re.IGNORECASE)
_DESCRIPTION = re.compile(r"^(?:Description|Subject):(.*\n(?:[ \t].*\n)*)", re.MULTILINE | re.IGNORECASE)
_DATE = re.compile(r"^(?:Date|Last-Updated?):[ \t]*(.*\S)", re.MULTILINE | re.IGNORECASE)


class Header(NamedTuple):
    """What a header says. Each part is empty if it says nothing of it."""

    author: str
    # As git writes it, with its zone.
    time: str
    subject: str
    # The rest of the description, and all that remains of the header.
    paragraphs: tuple[str, str]


def read_header(text: str) -> Header:
    """Read the text above a diff. Only the fields that become the author and the subject are taken out of it."""
    author, text = _take(text, _AUTHOR)
    description, text = _take(text, _DESCRIPTION)
    time = next(filter(None, map(git_time, _DATE.findall(text))), "")
    # In a field's later lines, a lone full stop stands for an empty line.
    description = re.sub(r"(?m)^[ \t](?:\.$)?", "", description)
    if not description.strip() and not _PROVENANCE.fullmatch(text.lstrip().partition(":")[0]):
        description, _, text = text.lstrip().partition("\n")
    subject, _, description = description.lstrip().partition("\n")
    return Header(decoded(author), time, decoded(subject), (description, text))


def provenance(headers: Message) -> str:
    """Return the DEP-3 fields among a mail's headers, as lines for its message."""
    return "\n".join(f"{name}: {decoded(value)}" for name, value in headers.raw_items() if _PROVENANCE.fullmatch(name))


def _take(text: str, field: re.Pattern[str]) -> tuple[str, str]:
    """Return the value of a field where it first occurs, and the text without it."""
    found = field.search(text)
    return (found[1].lstrip(" \t"), text[: found.start()] + text[found.end() :]) if found else ("", text)
