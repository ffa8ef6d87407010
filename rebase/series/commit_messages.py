"""Commit messages: signing off, and folding a fixup's words into its target's."""

import re

from .subject_tags import Tag

_TRAILER = re.compile(r"[A-Za-z][A-Za-z0-9-]*: |\(cherry picked from commit ")


def split_trailers(message: str) -> tuple[str, list[str]]:
    """A message less its closing block of trailers, and the lines of that block."""
    text, gap, last = message.rstrip("\n").rpartition("\n\n")
    lines = last.split("\n")
    if text.strip() and _TRAILER.match(last) and all(_TRAILER.match(line) or line[:1].isspace() for line in lines):
        return text.rstrip("\n"), lines
    return text + gap + last, []


def sign_off(message: bytes, person: bytes) -> bytes:
    """Add a sign-off, as git does unless the same one is last. The message's own bytes stay."""
    return with_trailer(message, b"Signed-off-by: " + person)


def with_trailer(message: bytes, line: bytes) -> bytes:
    _, trailers = split_trailers(message.decode("latin-1"))
    if trailers[-1:] == [line.decode("latin-1")]:
        return message
    return message.rstrip(b"\n") + (b"\n" if trailers else b"\n\n") + line + b"\n"


def fold(target: str, fixup: str, tag: Tag, *, names_target: bool, co_author: str | None) -> str:
    """The target's message with all that the fixup says beyond naming its target."""
    reworded = fixup.partition("\n\n")[2] if tag.verb == "amend" else ""
    if reworded.strip():
        target, fixup, names_target = reworded, "", True
    text, trailers = split_trailers(target)
    said, more_trailers = split_trailers(fixup)
    if co_author:
        more_trailers.append(f"Co-authored-by: {co_author}")
    new_trailers = [line for line in dict.fromkeys(more_trailers) if line not in trailers]
    paragraphs = [text, "" if names_target else tag.title, said.partition("\n\n")[2].strip("\n")]
    if list(filter(None, paragraphs)) == [text] and not new_trailers:
        return target
    return "\n\n".join(filter(None, [*paragraphs, "\n".join([*trailers, *new_trailers])])) + "\n"
