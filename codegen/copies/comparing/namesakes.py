"""Telling a copy from a file of the project's own that only has the name of one of upstream's."""

from collections.abc import Mapping
from pathlib import Path

from ....core.config import Copy
from ..lock import UpstreamFile
from .base import transformed_outline
from .fit import significant_keys
from .outline import read_outline

# Two files are unrelated if they share less than this part of the shorter one's significant lines.
_RELATED_SHARE = 0.2


def namesakes(copy: Copy, files: Mapping[str, UpstreamFile], lock: Mapping[str, UpstreamFile], root: Path) -> set[str]:
    """Return those of a glob's untransformed `files` that `existing` takes in by chance, and that are not copies.

    Until some file of the glob has a base, all are taken to be what the user meant to declare.
    """
    if not copy.existing or lock.keys().isdisjoint(files):
        return set()
    unlocked = (name for name in files if name not in lock and (root / name).is_file())
    return {name for name in unlocked if _is_unrelated((root / name).read_bytes(), files[name], copy)}


def _is_unrelated(local: bytes, file: UpstreamFile, copy: Copy) -> bool:
    own = significant_keys(read_outline(local, is_go=file.source.endswith(".go")))
    theirs = significant_keys(transformed_outline(file.data, file.source, copy))
    return len(own & theirs) < _RELATED_SHARE * min(len(own), len(theirs))
