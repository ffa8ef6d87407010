"""Working out what a declared copy would hold without local edits: upstream's files, after the transforms."""

import re
from typing import NamedTuple

from ...core.config import Copy
from ...core.globs import matches_glob
from .extract_function import extract_function
from .lock import UpstreamFile
from .origins import Origin
from .transforms import apply_transform


class UpstreamCopy(NamedTuple):
    """Upstream's side of one declared copy at one revision."""

    revision: str
    # The files by their destination, which is a path from the project's root.
    files: dict[str, UpstreamFile]
    # What a transform looked for and found in none of the files.
    unmatched: list[str]


def is_destination_of(copy: Copy, path: str) -> bool:
    """Return whether the copy would write this path, if upstream had the corresponding file."""
    if not copy.is_glob or not path.startswith(f"{copy.to}/"):
        return path == copy.to
    relative = path.removeprefix(f"{copy.to}/")
    if any(matches_glob(relative, glob) for glob in copy.exclude):
        return False
    return matches_glob(_glob_folder(copy) + relative, copy.source, whole=True)


def read_upstream(copy: Copy, origin: Origin) -> UpstreamCopy:
    """Read a copy's files from its origin, extract its `function` if it has one, and apply its transforms."""
    files: dict[str, UpstreamFile] = {}
    unmatched = [list(transform.subjects) for transform in copy.transforms]
    for destination, source in _sources_by_destination(copy, origin).items():
        data = origin.read(source)
        if copy.function:
            data = extract_function(data, copy.function)
            if data is None:
                continue
        for index, transform in enumerate(copy.transforms):
            data, matched = apply_transform(data, transform, is_go=source.endswith(".go"))
            unmatched[index] = [subject for subject in unmatched[index] if subject not in matched]
        files[destination] = UpstreamFile.of(origin.revision, source, data)
    if not files:
        # The missing source is the problem to report, not the transforms.
        return UpstreamCopy(origin.revision, {}, [])
    return UpstreamCopy(origin.revision, files, [subject for subjects in unmatched for subject in subjects])


def _sources_by_destination(copy: Copy, origin: Origin) -> dict[str, str]:
    if not copy.is_glob:
        return {copy.to: copy.source} if copy.source in origin.files(copy.source) else {}
    folder = _glob_folder(copy)
    candidates = {f"{copy.to}/{source.removeprefix(folder)}": source for source in origin.files(folder)}
    return {destination: source for destination, source in candidates.items() if is_destination_of(copy, destination)}


def _glob_folder(copy: Copy) -> str:
    """Return the folders before the glob's first wildcard, such as `pkg/` for `pkg/*.go`. `to` takes their place."""
    return re.split(r"[^/]*[*?]", copy.source, maxsplit=1)[0]
