"""What a declared copy would be with no local edits."""

import re
from typing import NamedTuple

from ...core.config import Copy
from ...core.sources import fits_glob
from .goedits import extract, transformed
from .origins import Origin


class Pristine(NamedTuple):
    source: str
    data: bytes


class Upstream(NamedTuple):
    revision: str
    # By destination.
    files: dict[str, Pristine]
    # What transforms looked for in vain.
    unmatched: list[str]


def _fixed_folder(copy: Copy) -> str:
    """The part of a glob that its destination stands for."""
    return re.split(r"[^/]*[*?]", copy.source, maxsplit=1)[0]


def declares(copy: Copy, destination: str) -> bool:
    """Whether this is one of the copy's files, should upstream have it."""
    if not copy.is_glob or not destination.startswith(f"{copy.to}/"):
        return destination == copy.to
    inside = destination.removeprefix(f"{copy.to}/")
    excluded = any(fits_glob(inside, glob) for glob in copy.exclude)
    return not excluded and fits_glob(_fixed_folder(copy) + inside, copy.source, whole=True)


def read_upstream(copy: Copy, origin: Origin) -> Upstream:
    if copy.is_glob:
        folder = _fixed_folder(copy)
        below = {f"{copy.to}/{name.removeprefix(folder)}": name for name in origin.files(folder)}
        sources = {destination: name for destination, name in below.items() if declares(copy, destination)}
    else:
        sources = {copy.to: copy.source} if copy.source in origin.files(copy.source) else {}
    files: dict[str, Pristine] = {}
    matched: set[tuple[int, str]] = set()
    for destination, source in sources.items():
        data = extract(origin.read(source), copy.function) if copy.function else origin.read(source)
        if data is None:
            continue
        for number, transform in enumerate(copy.transforms):
            data, met = transformed(data, transform, is_go=source.endswith(".go"))
            matched |= {(number, subject) for subject in met}
        files[destination] = Pristine(source, data)
    wanted = [(number, subject) for number, transform in enumerate(copy.transforms) for subject in transform.subjects]
    return Upstream(
        origin.revision, files, [subject for number, subject in wanted if files and (number, subject) not in matched]
    )
