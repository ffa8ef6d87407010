"""Commit objects as plain data, byte for byte."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True, kw_only=True)
class Draft:
    """The content of a commit that need not exist yet.

    `author` and `committer` are whole header values: name, address, time and zone. They and the message are kept as
    bytes, so that a commit can be copied exactly, whatever its encoding.
    """

    tree: str
    parents: tuple[str, ...]
    author: bytes
    committer: bytes
    message: bytes
    # The value of the commit's `encoding` header, which may be any name at all.
    encoding: str | None = None
    # If Python does not know that encoding: git's UTF-8 for the message, the author line and the author's `person`.
    converted: Mapping[bytes, bytes] = field(default_factory=dict[bytes, bytes], compare=False, repr=False)

    def serialise(self) -> bytes:
        """Return the commit object as git stores it."""
        headers = [f"tree {self.tree}".encode(), *(f"parent {parent}".encode() for parent in self.parents)]
        headers += [b"author " + self.author, b"committer " + self.committer]
        if self.encoding:
            headers.append(f"encoding {self.encoding}".encode())
        return b"\n".join(headers) + b"\n\n" + self.message

    @cached_property
    def codec(self) -> str:
        """The codec of the message and the names: the declared encoding if Python knows it, else UTF-8.

        To edit a message without loss, decode it and encode it again with this codec and `surrogateescape`.
        """
        declared = self.encoding or "utf-8"
        try:
            # This also rejects codecs that are not character sets, such as `hex`.
            b"a".decode(declared, errors="replace")
        except (LookupError, ValueError):
            return "utf-8"
        return declared

    def decode(self, data: bytes, errors: str = "replace") -> str:
        """Decode a part of this commit. By default invalid bytes become U+FFFD, which is fit only for display."""
        return self.converted.get(data, data).decode(self.codec, errors)

    @cached_property
    def text(self) -> str:
        """The whole message, decoded for display."""
        return self.decode(self.message)

    @cached_property
    def subject(self) -> str:
        """The subject of the message, decoded for display."""
        return subject_of(self.text)


@dataclass(frozen=True, kw_only=True)
class Commit(Draft):
    """A commit that exists in the repository."""

    id: str

    @classmethod
    def parse(cls, commit_id: str, data: bytes) -> "Commit":
        """Parse a commit object. Headers that a copy must not keep, such as a signature, are left out."""
        head, _, message = data.partition(b"\n\n")
        headers = [(name, value) for name, _, value in (line.partition(b" ") for line in head.split(b"\n"))]
        # Of a repeated header, the first counts.
        first = dict(reversed(headers))
        return cls(
            id=commit_id,
            tree=first[b"tree"].decode(),
            parents=tuple(value.decode() for name, value in headers if name == b"parent"),
            author=first.get(b"author", b""),
            committer=first.get(b"committer", b""),
            message=message,
            encoding=first.get(b"encoding", b"").decode(errors="replace") or None,
        )


def subject_of(message: str) -> str:
    """Return a message's first paragraph on one line, as `git log --format=%s` does."""
    without_leading_blanks = re.sub(r"^(?:[ \t\r]*\n)+", "", message)
    paragraph = re.split(r"\n[ \t\r]*(?:\n|$)", without_leading_blanks, maxsplit=1)[0]
    return " ".join(line.rstrip() for line in paragraph.split("\n"))


def person(identity: bytes) -> bytes:
    """Return the `Name <address>` part of an author or committer line."""
    return identity[: identity.rfind(b">") + 1]


def timestamp(identity: bytes) -> int:
    """Return the Unix time of an author or committer line, or 0 if it has none."""
    seconds = re.search(rb"> (\d+)", identity)
    return int(seconds[1]) if seconds else 0
