"""Finding the files of a plain diff whose `---` and `+++` lines give two different names."""

import re
from collections.abc import Iterator, Sequence

from ....core.git import ApplyError, FileCount, Repository
from .model import TwoNames

_NAMES = re.compile(
    rb"^--- (?P<old>[^\t\n]*)(?P<old_date>.*)\n\+\+\+ (?P<new>[^\t\n]*)(?P<new_date>.*)\n", re.MULTILINE
)
_ANY_CHANGE = b"--- %b\n+++ %b\n@@ -1 +1 @@\n-old\n+new\n"


def find(
    repo: Repository, headers: Sequence[bytes], counts: Sequence[FileCount], strip: int | None
) -> Iterator[TwoNames]:
    """Yield each such file. `headers` and `counts` have an item for each file of the diff."""
    for header, count in zip(headers, counts, strict=True):
        lines = _NAMES.search(header)
        if lines is None or b"\ndiff --git " in b"\n" + header or b" /dev/null" in lines[0]:
            continue
        names = lines["old"], lines["new"]
        old, new = (name.split(b"/", 1 if strip is None else strip)[-1] for name in names)
        # Of `x.orig` and `x`, every tool takes `x`.
        if old.startswith(new):
            continue
        try:
            files = repo.patching.count(b"".join(_ANY_CHANGE % (name, name) for name in names), strip)
        except ApplyError:
            # One of the names has too few folders for the level, which leaves no choice.
            continue
        headers_by_path = {
            file.path: b"--- %b%b\n+++ %b%b\n" % (name, lines["old_date"], name, lines["new_date"])
            for file, name in zip(files, names, strict=True)
        }
        if len(headers_by_path) > 1:
            yield TwoNames(lines[0], count.path, headers_by_path)
