"""The parts of a commit that a patch file holds."""

import codecs
import hashlib
import re
from typing import NamedTuple

from ....core.git import Draft
from ....core.notes import Note

_TRAILING_BLANK_LINES = re.compile(rb"\n[ \t]*(?:\n[ \t]*){0,20}\Z")


class NotAPatchError(ValueError):
    """A file cannot be read whole as a patch, for the given `reason`."""

    def __init__(self, reason: Note) -> None:
        super().__init__(str(reason))
        self.reason = reason


class BareChange(NamedTuple):
    """The hunks of one file that have no context."""

    path: str
    # The two blob ids of the file's `index` line, which may be abbreviated. None if it has no such line.
    blobs: tuple[str, str] | None
    # For each hunk, the lines that it removes and those that it adds.
    hunks: tuple[tuple[bytes, bytes], ...]


class HeadedHunk(NamedTuple):
    """A hunk that starts inside the block, such as a function, whose first line its header quotes."""

    path: str
    # The start of that line.
    heading: bytes
    # Its lines of context, and those that it removes and adds.
    context: tuple[bytes, ...]
    removed: tuple[bytes, ...]
    added: tuple[bytes, ...]


class IndexLine(NamedTuple):
    """What a diff says that one file is before and after it. The id of a file that does not exist is all zeros."""

    old_path: str
    new_path: str
    # The blob ids may be abbreviated.
    old: str
    new: str


class TwoNames(NamedTuple):
    """The part of a plain diff whose `---` and `+++` lines name different files."""

    # Those two lines.
    header: bytes
    # The file that git would change.
    gits_path: str
    # For the old path and then the new one, the two lines with only that name.
    headers: dict[str, bytes]


class Doubts(NamedTuple):
    """What a diff leaves open about its changes, which only the tree that it is applied to can settle."""

    # The first folders of its paths, if they may be either prefixes or real folders.
    folders: tuple[str, ...] = ()
    bare_changes: tuple[BareChange, ...] = ()
    index_lines: tuple[IndexLine, ...] = ()
    # Whether the diff ends in an added line, below which `\ No newline at end of file` may have been cut off.
    ends_in_addition: bool = False
    two_names: tuple[TwoNames, ...] = ()
    headed_hunks: tuple[HeadedHunk, ...] = ()


class Mail(NamedTuple):
    """A commit's author, message and diff, byte for byte."""

    # As in a commit: name, address, time and zone. The last two are missing if `is_undated`.
    author: bytes
    message: bytes
    # The encoding that the commit declares for its author and message, if any.
    encoding: str | None
    diff: bytes
    is_undated: bool = False

    @property
    def metadata(self) -> tuple[bytes, bytes, str | None]:
        """Everything but the diff."""
        return self.author, self.message, self.encoding

    @property
    def subject(self) -> str:
        """The subject of the message, decoded for display."""
        return self.draft("").subject

    @property
    def digest(self) -> str:
        """The hash of the author, message and diff that the manifest records."""
        return hashlib.sha256(b"\0".join((self.author, self.message, self.diff))).hexdigest()[:16]

    def matches(self, digest: str) -> bool:
        """Return whether the mail has this digest, apart from blank lines that an editor added at its end."""
        trimmed = _TRAILING_BLANK_LINES.sub(b"", self.diff)
        # A binary diff ends in a blank line of its own.
        return any(
            self._replace(diff=diff).digest == digest for diff in (self.diff, trimmed + b"\n", trimmed + b"\n\n")
        )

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
