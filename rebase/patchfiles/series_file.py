"""Quilt's `series` file, which lists the patches of a folder in order."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ...core.files import read_text
from ...core.git import ApplyOptions
from . import messages

FILE_NAME = "series"

_COMMENT = re.compile(r"(?:^|\s)#.*")
_OPTIONS = re.compile(r"(?: -p ?\d{1,4}| -R)*")


class SeriesFile(NamedTuple):
    """The content of a `series` file."""

    # How to apply each patch file, by its path in the folder, in order.
    patches: dict[str, ApplyOptions]
    # The first word of each line that is a comment.
    commented_out: set[str]


def load_series_file(folder: Path) -> SeriesFile | None:
    """Read and validate a folder's `series` file. Return None if it has none."""
    path = folder / FILE_NAME
    if not path.is_symlink() and not path.is_file():
        return None
    series = SeriesFile({}, set())
    for number, line in enumerate(read_text(path).split("\n"), 1):
        words = _COMMENT.sub("", line).split()
        if not words:
            series.commented_out.update(line.replace("#", " ").split()[:1])
            continue
        file = PurePosixPath(words[0])
        options = "".join(f" {word}" for word in words[1:])
        if not _OPTIONS.fullmatch(options):
            raise messages.SERIES_OPTION_UNKNOWN(path=path, line=number, options=options.strip())
        if file.is_absolute() or ".." in file.parts or "\0" in words[0]:
            raise messages.SERIES_LEAVES_FOLDER(path=path, line=number, file=file)
        if str(file) in series.patches:
            raise messages.SERIES_REPEATS_FILE(path=path, line=number, file=file)
        levels = re.findall(r"\d+", options)
        series.patches[str(file)] = ApplyOptions(int(levels[-1]) if levels else None, reverse="-R" in words[1:])
    return series
