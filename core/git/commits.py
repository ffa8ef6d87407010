"""Commit objects as plain data, byte for byte."""

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True, kw_only=True)
class Draft:
    """What a commit says. `author` and `committer` are whole header values: name, address, time and zone."""

    tree: str
    parents: tuple[str, ...]
    author: bytes
    committer: bytes
    message: bytes
    encoding: str | None = None

    def serialise(self) -> bytes:
        headers = [f"tree {self.tree}".encode(), *(f"parent {parent}".encode() for parent in self.parents)]
        headers += [b"author " + self.author, b"committer " + self.committer]
        if self.encoding:
            headers.append(f"encoding {self.encoding}".encode())
        return b"\n".join(headers) + b"\n\n" + self.message

    def decode(self, data: bytes) -> str:
        """Part of this commit as text. Like git, this takes bytes that fit no declared encoding for Latin-1."""
        try:
            return data.decode(self.encoding or "utf-8")
        except (LookupError, UnicodeDecodeError):
            return data.decode("latin-1")

    @cached_property
    def text(self) -> str:
        return self.decode(self.message)

    @cached_property
    def subject(self) -> str:
        return subject_of(self.text)


@dataclass(frozen=True, kw_only=True)
class Commit(Draft):
    id: str

    @classmethod
    def parse(cls, commit_id: str, data: bytes) -> "Commit":
        head, _, message = data.partition(b"\n\n")
        fields = [(name, value) for name, _, value in (line.partition(b" ") for line in head.split(b"\n"))]
        first = dict(reversed(fields))
        return cls(
            id=commit_id,
            tree=first[b"tree"].decode(),
            parents=tuple(value.decode() for name, value in fields if name == b"parent"),
            author=first.get(b"author", b""),
            committer=first.get(b"committer", b""),
            message=message,
            encoding=first.get(b"encoding", b"").decode(errors="replace") or None,
        )


def subject_of(message: str) -> str:
    """The first paragraph on one line, as `git log --format=%s` gives it."""
    paragraph = re.split(r"\n[ \t\r]*(?:\n|$)", re.sub(r"^(?:[ \t\r]*\n)+", "", message), maxsplit=1)[0]
    return " ".join(line.rstrip() for line in paragraph.split("\n"))


def person(identity: bytes) -> bytes:
    """`Name <address>` of an author or committer line."""
    return identity[: identity.rfind(b">") + 1]


def timestamp(identity: bytes) -> int:
    seconds = re.search(rb"> (\d+)", identity)
    return int(seconds[1]) if seconds else 0
