"""Checking a diff that ends in a file's header, where a cut may leave what git takes for a whole change."""

import re
from collections.abc import Sequence

_MOVE = re.compile(rb"^diff --git (.*)\n(?:.*\n)*(?:copy|rename) from (.*)\n(?:copy|rename) to (.*)\n\Z", re.MULTILINE)
_OPEN_QUOTE = re.compile(rb'^(?:copy|rename) to "(?:[^"\\\n]|\\.)*\\?\n\Z', re.MULTILINE)
_MODE = re.compile(rb"^new (?:file )?mode (\d*)\n\Z", re.MULTILINE)
_MODE_DIGITS = 6
_INDEX_LINE = re.compile(rb"^index (\w+)\.\.(\w+)\n\Z", re.MULTILINE)


def ends_in_part_of_a_value(header: bytes, *, is_open_ended: bool) -> bool:
    """Return whether a header's last line has only the start of a mode, a blob id or the name in its first line."""
    if index := _INDEX_LINE.search(header):
        # Git makes an id longer where it would be ambiguous, so the lengths alone show nothing.
        return is_open_ended and len(index[2]) < len(index[1])
    if mode := _MODE.search(header):
        return len(mode[1]) < _MODE_DIGITS
    move = _MOVE.search(header.replace(b'"', b""))
    if move is None:
        return False
    if _OPEN_QUOTE.search(header):
        return True
    names, old, new = move.groups()
    # The two names have prefixes of the same depth.
    prefixes = (rb"(?:[^/]*/){%d}" % depth for depth in range(names.count(b"/") // 2 + 1))
    found = (re.fullmatch(b"%b%b %b(.*)" % (prefix, re.escape(old), prefix), names) for prefix in prefixes)
    targets = [target[1] for target in found if target]
    return new not in targets and any(target.startswith(new) for target in targets)


def ends_at_new_file(header: bytes) -> bool:
    """Return whether a header ends where a new file's `index` line and content would follow."""
    return b"\nnew file mode " in header and _MODE.search(header) is not None


def shows_index_lines_removed(headers: Sequence[bytes]) -> bool:
    """Return whether any of these headers lacks the `index` line that git gave it."""
    return any(
        b"diff --git " in header and b"\nindex " not in header and (b"\n--- " in header or b" file mode " in header)
        for header in headers
    )
