"""Reading the date by which a plain diff says that a file does not exist on one of its sides.

`diff -N` gives such a file the date of the epoch. Git knows only one spelling of that, and otherwise leaves an empty
file where `patch` deletes it.
"""

import re

_GITS_EPOCH = b"\t1970-01-01 00:00:00 +0000"
_FIRST_HUNK = re.compile(rb"^(?P<old>--- .*)\n(?P<new>\+\+\+ .*)\n(?P<hunk>@@ -\S+ \+\S+ @@)", re.MULTILINE)
# The day of the epoch in any time zone, as diff and CVS write it, and Subversion's word for the same.
_EPOCH = re.compile(
    rb"(?:\t| +)(?:(?:1970[-/]01[-/]01|1969[-/]12[-/]31) \d\d:.*|\(nonexistent\)|(?:(?:Wed|Thu),? +)?"
    rb"(?:Jan +0?1 .*1970|Dec 31 .*1969|0?1 Jan 1970|31 Dec 1969)\b.*)$"
)


def with_gits_dates(diff: bytes) -> bytes:
    """Return a diff with git's spelling of the epoch on each side that has such a date and no lines."""

    def respell(found: re.Match[bytes]) -> bytes:
        old, new, hunk = found.groups()
        if b" -0,0 " in hunk:
            old = _EPOCH.sub(_GITS_EPOCH, old)
        if b" +0,0 " in hunk:
            new = _EPOCH.sub(_GITS_EPOCH, new)
        return b"\n".join((old, new, hunk))

    return _FIRST_HUNK.sub(respell, diff)


def is_deletion(header: bytes) -> bool:
    """Return whether a file's header deletes it. Its dates must be spelt as `with_gits_dates` spells them."""
    return any(mark in header for mark in (b"\n+++ /dev/null", b"\ndeleted file mode", _GITS_EPOCH + b"\n@@"))
