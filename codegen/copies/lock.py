"""Reading and writing kfork-copies.lock, which holds the base of each copied file.

A base is the upstream text that the file was last merged with. The lock keeps the text itself, so that a merge needs
neither the old revision nor the old transforms.
"""

import hashlib
import json
from pathlib import Path

import msgspec
from msgspec import Struct

from ...core.files import read_text, write_atomically
from . import messages

FILE_NAME = "kfork-copies.lock"
FORMAT_VERSION = 1


class UpstreamFile(Struct, frozen=True):
    """Upstream's text of one copied file at one revision, after the transforms. The lock stores exactly this."""

    revision: str
    # The file's path in upstream.
    source: str
    sha256: str
    # The text, split at each LF so that a diff of the lock is readable.
    lines: list[str]

    @staticmethod
    def of(revision: str, source: str, data: bytes) -> "UpstreamFile":
        """Make the record of a file whose content is `data`, which need not be valid UTF-8."""
        lines = data.decode(errors="surrogateescape").split("\n")
        return UpstreamFile(revision, source, hashlib.sha256(data).hexdigest(), lines)

    @property
    def data(self) -> bytes:
        """The file's exact content."""
        return "\n".join(self.lines).encode(errors="surrogateescape")


class _AnyLock(Struct):
    """The one field that every format version of the lock has."""

    version: int


class _Lock(_AnyLock):
    """The lock in the current format."""

    copies: dict[str, UpstreamFile]


def read_lock(root: Path) -> dict[str, UpstreamFile]:
    """Return each copied file's base, by its path from `root`. Raise KforkError if the lock is damaged or too new."""
    if not (root / FILE_NAME).exists():
        return {}
    try:
        document = json.loads(read_text(root / FILE_NAME))
        version = msgspec.convert(document, _AnyLock).version
        if version > FORMAT_VERSION:
            raise messages.LOCK_TOO_NEW(version=version, supported=FORMAT_VERSION)
        bases = msgspec.convert(document, _Lock).copies
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise messages.LOCK_UNREADABLE(error=error) from error
    for name, base in bases.items():
        if hashlib.sha256(base.data).hexdigest() != base.sha256:
            raise messages.LOCK_EDITED(path=name)
    return bases


def write_lock(root: Path, bases: dict[str, UpstreamFile]) -> None:
    """Replace the lock atomically with these bases."""
    copies = {name: msgspec.structs.asdict(base) for name, base in sorted(bases.items())}
    text = json.dumps({"version": FORMAT_VERSION, "copies": copies}, indent=1) + "\n"
    write_atomically(root / FILE_NAME, text.encode())
