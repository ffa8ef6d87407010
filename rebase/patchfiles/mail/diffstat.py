"""Comparing a diff with its diffstat.

A diffstat may just be stale: people edit diffs, and `quilt refresh` rewrites them in its own format.
"""

import re
from collections import Counter
from itertools import groupby

from ....core.git import FileCount
from ....core.notes import Note
from .. import messages
from .body import Diffstat
from .model import NotAPatchError

_NEW_MODE = re.compile(rb"^new (?:file )?mode (\d+)", re.MULTILINE)
_CONTENT = re.compile(rb"^(?:GIT binary patch|Binary files |@@)", re.MULTILINE)


def check(diffstat: Diffstat, headers: list[bytes], counts: list[FileCount], *, is_signed: bool) -> list[Note]:
    """Raise NotAPatchError if a diff is only the start of what its diffstat lists, and warn if it lacks another part.

    `headers` and `counts` have an item for each file of the diff.
    """
    is_gits = all(b"\ndiff --git " in b"\n" + header for header in headers)
    # A file that becomes a symlink is in the diff twice, and in the diffstat once.
    found = [sum(count.lines for count in same) for _, same in groupby(counts, lambda count: count.path)]
    lacks_files = len(found) < diffstat.files
    if lacks_files or sum(found) < diffstat.lines:
        note = messages.DIFFSTAT_DIFFERS(
            listed_files=diffstat.files, listed_lines=diffstat.lines, files=len(found), lines=sum(found)
        )
        may_be_cut = lacks_files or is_gits
    elif is_gits and _lacks_change_without_lines(diffstat, headers):
        note = messages.DIFFSTAT_LISTS_MORE()
        # A new mode comes before the content, and a file that changes its type is deleted first.
        may_be_cut = not _CONTENT.search(headers[-1]) or b"\ndeleted file mode" in headers[-1]
    else:
        return []
    # A diffstat may have only its totals.
    is_start = all(has == listed for has, listed in zip(found[:-1], diffstat.lines_by_file, strict=False))
    if is_start and may_be_cut and not is_signed:
        raise NotAPatchError(messages.DIFF_CUT_SHORT(difference=note))
    return [messages.DIFFSTAT_STALE(difference=note)]


def _lacks_change_without_lines(diffstat: Diffstat, headers: list[bytes]) -> bool:
    """Return whether a diffstat lists a binary change, a new mode or a new file that the diff does not have."""
    modes = Counter(mode for header in headers for mode in _NEW_MODE.findall(header))
    # With `--text`, git writes hunks for a file that its diffstat calls binary.
    with_content = sum(bool(_CONTENT.search(header)) for header in headers)
    listed = diffstat.binaries + sum(map(bool, diffstat.lines_by_file))
    return bool(Counter(diffstat.modes) - modes) or (diffstat.binaries > 0 and with_content < listed)
