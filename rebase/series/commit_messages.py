"""Editing commit messages: adding a trailer, and folding a fixup's message into its target's."""

import re
from collections.abc import Collection

from .subject_tags import Tag

# The start of a trailer: a line such as "Signed-off-by: ...", or the line that `git cherry-pick -x` adds.
_TRAILER = re.compile(r"[A-Za-z][A-Za-z0-9-]*: |\(cherry picked from commit ")
# Forks have stored this trailer.
_HAND_EDITED = "Hand-edited: "
_COMMIT_ID = re.compile(r"[0-9a-f]{7,64}\b")


def split_trailers(message: str) -> tuple[str, list[str]]:
    """Return a message without its trailers, and the lines of those.

    The trailers are the last paragraph, if that is not also the first and holds nothing but trailers. An indented line
    continues the trailer above it.
    """
    message = message.rstrip("\n")
    text, _, last_paragraph = message.rpartition("\n\n")
    lines = last_paragraph.split("\n")
    only_trailers = all(_TRAILER.match(line) or line[:1].isspace() for line in lines)
    if text.strip() and _TRAILER.match(lines[0]) and only_trailers:
        return text.rstrip("\n"), lines
    return message, []


def sign_off(message: bytes, person: bytes) -> bytes:
    """Return the message with a Signed-off-by trailer for a person. As in git, the last trailer is not repeated."""
    return with_trailer(message, b"Signed-off-by: " + person)


def with_trailer(message: bytes, line: bytes) -> bytes:
    """Return the message with a trailer added, unless that is its last trailer already.

    The message keeps its own bytes, whatever its encoding.
    """
    _, trailers = split_trailers(message.decode(errors="surrogateescape"))
    body = message.rstrip(b"\n")
    if trailers and body.endswith(b"\n" + line):
        return message
    separator = b"\n" if trailers else b"\n\n"
    return body + separator + line + b"\n"


def fold(target: str, fixup: str, tag: Tag, *, names_target: bool, co_author: str | None) -> str:
    """Return the target's message with the fixup's title, body and trailers added.

    `tag` is the fixup's. Its title is left out if `names_target` says that it only names the target. `co_author` is
    credited in a trailer. As in git, the body of an `amend!` commit replaces the target's message.
    """
    title = "" if names_target else tag.title
    if tag.verb == "amend" and _body(fixup).strip():
        target = _body(fixup)
        title = fixup = ""
    text, trailers = split_trailers(target)
    fixup_text, fixup_trailers = split_trailers(fixup)
    if co_author:
        fixup_trailers.append(f"Co-authored-by: {co_author}")
    new_trailers = [line for line in dict.fromkeys(fixup_trailers) if line not in trailers]
    fixup_body = _body(fixup_text).strip("\n")
    if text and not (title or fixup_body or new_trailers):
        return target
    paragraphs = [text, title, fixup_body, "\n".join([*trailers, *new_trailers])]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph) + "\n"


def only_names_target(fixup: Tag, subject: str, target: Tag) -> bool:
    """Return whether a fixup's title does nothing but name the patch that has this subject and the tag `target`."""
    _, after_id = split_commit_id(fixup.title)
    words = unquote(after_id)
    return subject.strip().startswith(words) or words == unquote(target.title)


def split_commit_id(title: str) -> tuple[str, str]:
    """Split a fixup's title into the commit id that it starts with, which may be empty, and the rest."""
    found = _COMMIT_ID.match(title)
    return (found[0], title[found.end() :]) if found else ("", title)


def unquote(subject: str) -> str:
    """Strip the punctuation in which people wrap a subject that they cite, as in: fixup 1a2b3c4 ("Add a flag")."""
    return subject.strip(' :"()')


def _body(message: str) -> str:
    """Return all that follows a message's first paragraph."""
    return message.partition("\n\n")[2]


def with_hand_edits(message: str, paths: Collection[str]) -> str:
    """Return a step's message with a trailer for each vendored file whose hand edit the step's commit holds."""
    trailers = "".join(f"{_HAND_EDITED}{path}\n" for path in sorted(paths))
    return f"{message}\n{trailers}" if trailers else message


def hand_edits(message: str) -> list[str]:
    """Return the files that `with_hand_edits` has named in a message."""
    return [line.removeprefix(_HAND_EDITED) for line in message.split("\n") if line.startswith(_HAND_EDITED)]
