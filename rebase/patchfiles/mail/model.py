"""The parts of a commit that a patch file holds."""

import codecs
from typing import NamedTuple

from ....core.git import Draft


class Mail(NamedTuple):
    """A commit's author, message and diff, byte for byte."""

    # As in a commit: name, address, time and zone.
    author: bytes
    message: bytes
    # The encoding that the commit declares for its author and message, if any.
    encoding: str | None
    diff: bytes

    @property
    def metadata(self) -> tuple[bytes, bytes, str | None]:
        """Everything but the diff."""
        return self.author, self.message, self.encoding

    @property
    def subject(self) -> str:
        """The subject of the message, decoded for display."""
        return self.draft("").subject

    def draft(self, tree: str, *parents: str) -> Draft:
        """Return the commit for this mail.

        The author is also the committer, so the commit has the same id each time and a killed `apply` can be run again.
        """
        return Draft(
            tree=tree,
            parents=parents,
            author=self.author,
            committer=self.author,
            message=self.message,
            encoding=self.encoding,
        )


def to_text(data: bytes, encoding: str | None = None) -> str:
    """Decode a part of a commit or a mail that declares `encoding`, so that `to_utf8` can write it again.

    As in `git format-patch`, bytes that should be UTF-8 but are not pass through unchanged.
    """
    codec = Mail(b"", b"", encoding, b"").draft("").codec
    # In a wider encoding an invalid sequence may hold ASCII bytes, which `surrogateescape` cannot carry.
    passes_through = codecs.lookup(codec).name in ("utf-8", "ascii")
    return data.decode(codec, "surrogateescape" if passes_through else "replace")


def to_utf8(text: str) -> bytes:
    """Encode text that came from `to_text`."""
    return text.encode(errors="surrogateescape")
