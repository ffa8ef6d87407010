"""Working out what a declared copy would hold without local edits: upstream's files, after the transforms."""

import re
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import Copy
from ...core.globs import matches_glob
from .extract_function import extract_function
from .lock import UpstreamFile
from .origins import Origin
from .packages import Packages
from .parts import Part, select_declarations
from .transforms import apply_transform


class UpstreamCopy(NamedTuple):
    """Upstream's side of one declared copy at one revision."""

    revision: str
    # The files by their destination, which is a path from the project's root.
    files: dict[str, UpstreamFile]
    # What a transform looked for and found in none of the files.
    unmatched: list[str]
    # The names of `only` or `omit` that upstream's file does not declare.
    unknown: list[str]


def is_destination_of(copy: Copy, path: str) -> bool:
    """Return whether the copy would write this path, if upstream had the corresponding file."""
    if not copy.is_glob or not path.startswith(f"{copy.to}/"):
        return path == copy.to
    relative = path.removeprefix(f"{copy.to}/")
    if any(matches_glob(relative, glob) for glob in copy.exclude):
        return False
    return matches_glob(source_of(copy, path), copy.source, whole=True)


def source_of(copy: Copy, destination: str) -> str:
    """Return the path in upstream of the file that a copy writes to `destination`."""
    return _glob_folder(copy) + destination.removeprefix(f"{copy.to}/") if copy.is_glob else copy.source


def read_upstream(copy: Copy, origin: Origin, packages: Packages) -> UpstreamCopy:
    """Read what a copy takes from its origin, and apply its transforms."""
    return adapt(copy, read_originals(copy, origin, packages.root), origin, packages)


def read_former(copy: Copy, name: str, former: str, origin: Origin, packages: Packages) -> UpstreamFile | None:
    """Read a copy's file `name` from an earlier origin, where its source had the path `former`."""
    single = replace(copy, source=former, to=name, existing=False, exclude=())
    file = read_upstream(single, origin, packages).files.get(name)
    return file and UpstreamFile.of(file.revision, source_of(copy, name), file.data)


def read_originals(copy: Copy, origin: Origin, root: Path) -> UpstreamCopy:
    """Read the files, or the part of a file, that a copy of the project at `root` takes. Apply no transform."""
    files: dict[str, UpstreamFile] = {}
    unknown: list[str] = []
    for destination, source in _sources_by_destination(copy, origin).items():
        if copy.existing and not (root / destination).exists():
            continue
        data, unknown = take_part(origin.read(source), copy)
        if data is not None:
            files[destination] = UpstreamFile.of(origin.revision, source, data)
    return UpstreamCopy(origin.revision, files, [], unknown)


def take_part(data: bytes, copy: Copy) -> Part:
    """Return as much of an upstream file as a copy takes."""
    if copy.function:
        return Part(extract_function(data, copy.function), [])
    return select_declarations(data, copy.only, copy.omit) if copy.only or copy.omit else Part(data, [])


def adapt(copy: Copy, originals: UpstreamCopy, origin: Origin, packages: Packages) -> UpstreamCopy:
    """Apply a copy's transforms to what `read_originals` gave."""
    if not originals.files:
        # The missing source is the problem to report, not the transforms.
        return originals
    files: dict[str, UpstreamFile] = {}
    unmatched = [list(transform.subjects) for transform in copy.transforms]
    has_wildcard = any("*" in transform.qualify for transform in copy.transforms)
    for destination, file in originals.files.items():
        data, is_go = file.data, file.source.endswith(".go")
        left = packages.left_upstream(origin, file.source, destination) if has_wildcard and is_go else set[str]()
        for index, transform in enumerate(copy.transforms):
            data, matched = apply_transform(data, transform, is_go=is_go, left_upstream=left)
            unmatched[index] = [subject for subject in unmatched[index] if subject not in matched]
        files[destination] = UpstreamFile.of(origin.revision, file.source, data)
    return originals._replace(files=files, unmatched=[subject for subjects in unmatched for subject in subjects])


def _sources_by_destination(copy: Copy, origin: Origin) -> dict[str, str]:
    if not copy.is_glob:
        return {copy.to: copy.source} if copy.source in origin.files(copy.source) else {}
    folder = _glob_folder(copy)
    candidates = {f"{copy.to}/{source.removeprefix(folder)}": source for source in origin.files(folder)}
    return {destination: source for destination, source in candidates.items() if is_destination_of(copy, destination)}


def _glob_folder(copy: Copy) -> str:
    """Return the folders before the glob's first wildcard, such as `pkg/` for `pkg/*.go`. `to` takes their place."""
    return re.split(r"[^/]*[*?]", copy.source, maxsplit=1)[0]
