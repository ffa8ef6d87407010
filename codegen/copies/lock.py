"""kfork-copies.lock: for each copy, the upstream text that it was last merged with.

The text itself is kept, so a merge needs neither the old revision nor the old transforms.
"""

import hashlib
import json
from pathlib import Path

import msgspec
from msgspec import Struct

from ...core.errors import KforkError
from ...core.files import read_text, write_atomically

FILE_NAME = "kfork-copies.lock"
FORMAT_VERSION = 1
_HINT = f"Restore it with `git checkout {FILE_NAME}`. After a merge conflict in it, take one side whole."


class Base(Struct, frozen=True):
    revision: str
    source: str
    sha256: str
    # After the transforms, split at each LF so that a diff of the lock can be read.
    lines: list[str]

    @staticmethod
    def of(revision: str, source: str, data: bytes) -> "Base":
        return Base(
            revision, source, hashlib.sha256(data).hexdigest(), data.decode(errors="surrogateescape").split("\n")
        )

    @property
    def data(self) -> bytes:
        return "\n".join(self.lines).encode(errors="surrogateescape")


class _Versioned(Struct):
    version: int


class _Lock(_Versioned):
    copies: dict[str, Base]


def read_lock(root: Path) -> dict[str, Base]:
    """By destination."""
    if not (root / FILE_NAME).exists():
        return {}
    try:
        document = json.loads(read_text(root / FILE_NAME))
        if (version := msgspec.convert(document, _Versioned).version) > FORMAT_VERSION:
            cause = f"{FILE_NAME} has format version {version}, and this kfork reads up to {FORMAT_VERSION}"
            raise KforkError(cause, "Upgrade kfork.")
        copies = msgspec.convert(document, _Lock).copies
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise KforkError(f"{FILE_NAME} can't be read: {error}", _HINT) from error
    for name, base in copies.items():
        if hashlib.sha256(base.data).hexdigest() != base.sha256:
            raise KforkError(f"{FILE_NAME}: the base of {name} was edited, and no longer fits its hash", _HINT)
    return copies


def write_lock(root: Path, copies: dict[str, Base]) -> None:
    rows = {name: msgspec.structs.asdict(base) for name, base in sorted(copies.items())}
    write_atomically(
        root / FILE_NAME, (json.dumps({"version": FORMAT_VERSION, "copies": rows}, indent=1) + "\n").encode()
    )
