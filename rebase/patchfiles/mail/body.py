"""Dividing what `git mailinfo` calls the patch into the rest of the message, the diffstat and the diff.

Git ends a message at its first `---` line, and drops whatever lies between that and the diff.
"""

import re
from typing import NamedTuple

# The lines that quilt, Subversion, CVS and diff itself put above a file's `---` line.
FILE_PREAMBLE = rb"(?:Index: .*\n)?(?:={20,}\n)?(?:(?:RCS file:|retrieving revision) .*\n)*"
_DIFF_START = re.compile(
    rb"^" + FILE_PREAMBLE + rb"(?:diff --git |(?:diff .*\n)?(?:index .*\n)?--- .*\n\+\+\+ )|\Z", re.MULTILINE
)
_TOTALS = rb" (?P<files>\d{1,9}) files? changed(?P<lines>.*)\n"
_DIFFSTAT = re.compile(rb"^(?P<rows>(?: [^|\n]*\|.*\n)*)" + _TOTALS + rb"(?P<summary>(?: \S.*\n)*)", re.MULTILINE)
# A binary file that only gets another name or mode has no sizes.
_BINARY_ROW = re.compile(rb"\| *Bin \d+ -> \d+ bytes$", re.MULTILINE)
_NEW_MODE = re.compile(rb"^ (?:create mode|mode change \d+ =>) (\d+)", re.MULTILINE)
# No hunk of git's has an empty line, so this cannot match inside one.
_GIT_DIFFSTAT_END = re.compile(rb"^" + _TOTALS + rb"(?: .*\n)*\n+(?=diff --git )", re.MULTILINE)
_DASHES = re.compile(rb"^---[ \t]*\n", re.MULTILINE)
_DASHES_AND_NOTES = re.compile(rb"^---[ \t]*\n(?:(?: .*|Notes.*:|)\n)*\Z", re.MULTILINE)


class Diffstat(NamedTuple):
    """What a patch's summary says that its diff holds."""

    files: int
    # The lines that are added or removed, in all and in each file.
    lines: int
    lines_by_file: list[int]
    # The number of binary files whose content changes.
    binaries: int
    # The mode of each file that is new or gets another mode.
    modes: list[bytes]


class Body(NamedTuple):
    """The parts of a patch below the first line that may start a diff."""

    # What still belongs to the message.
    message: bytes
    diffstat: Diffstat | None
    # All that is above the diff and may be a part of it that git cannot read.
    above_diff: bytes
    diff: bytes
    # Whether the message has a diff of its own.
    quotes_a_diff: bool


def divide(patch: bytes, *, is_from_git: bool) -> Body:
    """Divide a patch. If `git format-patch` wrote it, all above its diffstat is the message, even a diff."""
    diffstat_end = _GIT_DIFFSTAT_END.search(patch) if is_from_git else None
    after_message = diffstat_end.end() if diffstat_end else 0
    start = next(_DIFF_START.finditer(patch, after_message)).start()
    text, diff = patch[:start], patch[start:]
    quotes_a_diff = next(_DIFF_START.finditer(text)).start() < len(text)

    found = [*_DIFFSTAT.finditer(text)]
    if not found:
        return Body(_DASHES_AND_NOTES.sub(b"", text), None, text, diff, quotes_a_diff)
    last = found[-1]
    dashes = [*_DASHES.finditer(text, 0, last.start())]
    message = text[: dashes[-1].start()] if dashes else text[: last.start()] + text[last.end() :]
    counts = [int(count or 0) for count in re.findall(rb"\| *(\d{0,9})[^|\n]*\n", last["rows"])]
    lines = sum(map(int, re.findall(rb"\d{1,9}", last["lines"])))
    binaries, modes = len(_BINARY_ROW.findall(last["rows"])), _NEW_MODE.findall(last["summary"])
    diffstat = Diffstat(int(last["files"]), lines, counts, binaries, modes)
    return Body(message, diffstat, text[after_message:], diff, quotes_a_diff)
