"""Checking that `git apply` will take all of a patch, and that the patch is all there.

Git passes over whatever it does not recognise, and even stops without an error at a damaged binary diff. So each line
is accounted for here, and the result is compared with what git found and with the patch's own diffstat.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ....core.git import ApplyError, FileCount, Repository
from ....core.notes import Note
from .. import messages
from . import diffstat, joined, last_header, prefixes, two_names
from .body import FILE_PREAMBLE, Body
from .model import BareChange, Doubts, HeadedHunk, IndexLine, NotAPatchError

_HUNK_HEADER = re.compile(rb"@@ -(?P<start>\d{1,9})(?:,(?P<old>\d{1,9}))? \+\d+(?:,(?P<new>\d{1,9}))? @@")
# In an outline, this line stands for a whole hunk.
_HUNK = b"@@"
_TEXT_CHANGE = rb"--- .*\n\+\+\+ .*\n(?:@@\n)+"
_BINARY_CHANGE = rb"GIT binary patch\n(?:(?:literal|delta) \d+\n(?:\S+\n)*\n){1,2}|Binary files .* differ\n"
_GIT_HEADER = (
    rb"diff --git .*\n(?P<header>(?:(?:old|new|new file|deleted file) mode .*\n|(?:copy|rename) .*\n|"
    rb"(?:(?:dis)?similarity )?index .*\n)*)"
)
_FILE = re.compile(
    rb"^%b(?:%b(?P<change>%b|%b)?|(?:diff .*\n)?(?:index .*\n)?%b)"
    % (FILE_PREAMBLE, _GIT_HEADER, _TEXT_CHANGE, _BINARY_CHANGE, _TEXT_CHANGE),
    re.MULTILINE,
)
# The headers that need no hunk: a new mode, an exact copy or rename, and an empty file, in SHA-1 or in SHA-256.
_WHOLE_HEADER = re.compile(
    rb"(?=.)(?:old mode .*\nnew mode .*\n)?(?:similarity index 100%\n)?(?:(?:copy|rename) .*\n(?:copy|rename) .*\n)?"
    rb"|(?:new|deleted) file mode \d{6}\n(?:index (?:0+\.\.(?:e69d|473a)\w*|(?:e69d|473a)\w*\.\.0+)\n)?"
)
_MODE_AND_HUNKS = re.compile(rb"diff --git (?P<both>.*)\nold mode .*\nnew mode .*\n--- .*\n\+\+\+ (?P<new>[^\t\n]*)")
# Parts of a unified, git, context or normal diff, Mercurial's and Subversion's notices of a binary change, and the
# header of a further mail whose encoding may hide a diff.
_PART_OF_A_DIFF = re.compile(
    rb"^(?:@@(?: |@? -\d.*)?|\+\+\+ .*|diff --(?:git|cc|combined) .*|(?:old|new|new file|deleted file) mode \d+|"
    rb"rename (?:from|to) \S+|GIT binary patch|(?:Binary files|Files|Symbolic links) .* differ|File .* while file .*|"
    rb"Binary file .* has changed|Cannot display: file marked as a binary type\.|"
    rb"(?i:Content-Transfer-Encoding: base64)|\*{15}.*(?=\n\*\*\* \d)|\d+(?:,\d+)?[acd]\d+(?:,\d+)?(?=\n[<>]))$",
    re.MULTILINE,
)
# What `git diff --submodule=log` and `--submodule=diff` write in place of a submodule's diff.
_SUBMODULE_SUMMARY = re.compile(
    rb"^Submodule .+ (?:[0-9a-f]{4,}\.{2,3}[0-9a-f]{4,}(?: \([a-z ]+\))?:?|contains modified content)$", re.MULTILINE
)
# A removed line right below a hunk, or an added line anywhere. A line of only dashes starts a signature or a footer.
_BEYOND_A_HUNK = re.compile(rb"\A(?:(?: .*)?\n)*(-(?!-+ ?\n).*)|^(\+.*)", re.MULTILINE)
_UNFINISHED_HEADER = re.compile(rb"^(?:diff -|Index: |--- ).*\n(?:={20,}\n)?\s*\Z", re.MULTILINE)
# Git passes over a last line that has only this much of `\ No newline at end of file`.
_CUT_MARKER = re.compile(rb"\n\\ .{0,9}\n\Z")
# A description has a header field, or a blank line or dashes below it. `Only in` lines have a warning of their own.
_BARE_TEXT = re.compile(rb"(?:(?!(?!Index:)[\w-]+: |---|#|Only in )\S.*\n)+")
_ONLY_IN = re.compile(rb"^Only in .*: .*", re.MULTILINE)
# Dashes with no text below them may be the start of a `---` line that was cut.
SIGNATURE = re.compile(rb"^-- ?\n(?=\s*\S)(?:(?![-+@]).*\n)*\Z", re.MULTILINE)
_TRAILER = re.compile(rb"^(?:base-commit|prerequisite-[\w-]+|change-id): .*|^-+ ?$", re.MULTILINE)
_INDEX_LINE = re.compile(rb"^index ([0-9a-f]{4,})\.\.([0-9a-f]{4,})", re.MULTILINE)
_MAX_QUOTED_BYTES = 60


class Completeness(NamedTuple):
    """What the check found in a patch that it let pass."""

    warnings: list[Note]
    # Whether the diff was made without context, as by `diff -U0`.
    zero_context: bool
    # The `-p` level that was given, or else the one that the diff shows.
    strip: int | None
    doubts: Doubts


@dataclass
class _Hunk:
    """What a hunk has by which git can place it."""

    is_below_top: bool
    # The line that its header quotes.
    heading: bytes
    # Each with its sign, and without its line feed.
    lines: list[bytes] = field(default_factory=list[bytes])

    @property
    def has_context(self) -> bool:
        """Whether any of its lines is unchanged."""
        return bool(self.with_sign(b" "))

    @property
    def starts_below_heading(self) -> bool:
        """Whether it has a heading, and no unindented line comes between that and its first change."""
        first_change = next((at for at, line in enumerate(self.lines) if not line.startswith(b" ")), 0)
        return bool(self.heading) and not any(line[1:2].strip() for line in self.lines[: first_change + 1])

    def with_sign(self, sign: bytes) -> tuple[bytes, ...]:
        """Return the lines that have a sign, without that."""
        return tuple(line[1:] for line in self.lines if line.startswith(sign))


class _Outline(NamedTuple):
    """A diff with one short line in place of each hunk."""

    text: bytes
    # Whether the last line of the diff is one that a hunk adds.
    ends_in_addition: bool
    hunks: list[_Hunk]

    @property
    def zero_context(self) -> bool:
        """Whether the diff was made without context."""
        bare = [hunk for hunk in self.hunks if not hunk.has_context]
        return len(bare) == len(self.hunks) or any(hunk.is_below_top for hunk in bare)


def check(repo: Repository, body: Body, strip: int | None) -> Completeness:
    """Raise NotAPatchError if a diff is cut short, or has a change that git would pass over."""
    refuse_parts_of_diffs(body.above_diff)
    is_open_ended = not body.diff.endswith(b"\n")
    diff = body.diff + b"\n" if is_open_ended else body.diff
    outline = _outline(diff)
    # Git is given the same empty line, which ends a binary diff.
    files, gaps = _files_and_gaps(outline.text + b"\n")
    headers = [file[0] for file in files]
    if strip is None:
        strip = prefixes.strip_level(headers)
    try:
        counts = repo.patching.count(diff, strip)
        has_sources = any(b"\nrename from " in header or b"\ncopy from " in header for header in headers)
        sources = repo.patching.count(diff, strip, by_old_names=True) if has_sources else counts
    except ApplyError as error:
        raise NotAPatchError(messages.DIFF_CORRUPT(reason=error)) from error

    is_signed = bool(SIGNATURE.search(gaps[-1]))
    # An editor may drop the last line feed. That does no harm to a line which git compares with the file.
    if is_open_ended and not is_signed and (outline.ends_in_addition or gaps[-1].strip()):
        raise NotAPatchError(messages.DIFF_ENDS_IN_A_LINE())
    if not gaps[-1].strip() and _CUT_MARKER.search(diff):
        raise NotAPatchError(messages.DIFF_ENDS_IN_A_LINE())
    warnings = _check_gaps(gaps)
    for file in files:
        if file["header"] is not None and file["change"] is None and not _is_whole(file["header"], outline.text):
            raise NotAPatchError(messages.DIFF_LACKS_CHANGE(line=_quoted(file[0])))
        if _gives_mode_to_another_file(file):
            raise NotAPatchError(messages.DIFF_PART_UNREAD(line=_quoted(file[0])))
    if files and not gaps[-1].strip():
        warnings += _check_last_header(headers, is_open_ended=is_open_ended, has_diffstat=body.diffstat is not None)
    if len(files) != len(counts):
        raise NotAPatchError(messages.DIFF_READ_IN_PART(read=len(counts), files=len(files)))
    index_lines = tuple(_index_lines(headers, counts, sources))
    joined.refuse_removal_after_edit(headers, counts, sources)
    # A signature below the diff, or a diffstat of all of it, shows that it is one commit's.
    if not (is_signed or (body.diffstat and body.diffstat.files >= len({count.path for count in counts}))):
        joined.refuse_copy_after_edit(headers, counts, sources, index_lines)

    warnings += (messages.DIFF_LACKS_FILE(line=_quoted(line)) for line in _ONLY_IN.findall(body.above_diff))
    if body.diffstat:
        warnings += diffstat.check(body.diffstat, headers, counts, is_signed=is_signed)
    doubts = Doubts(
        prefixes.doubtful_folders(headers) if strip is None else (),
        tuple(_bare_changes(headers, counts, outline.hunks)) if outline.zero_context else (),
        index_lines,
        outline.ends_in_addition,
        tuple(two_names.find(repo, headers, counts, strip)),
        tuple(_headed_hunks(headers, counts, outline.hunks)),
    )
    return Completeness(warnings, outline.zero_context, strip, doubts)


def doubt_bare_text(body: Body) -> tuple[Note, ...]:
    """Return a warning if the text above a plain diff may be its tool's notice of a change, in whatever language."""
    is_notice = _BARE_TEXT.fullmatch(body.above_diff) and body.diff.startswith((b"diff ", b"Index: "))
    is_gits = body.diff.startswith(b"diff --git ")
    return (messages.DIFF_TEXT_AS_MESSAGE(line=_quoted(body.above_diff)),) if is_notice and not is_gits else ()


def refuse_parts_of_diffs(text: bytes) -> None:
    """Raise NotAPatchError if text that git passes over has a part of a diff."""
    if found := _PART_OF_A_DIFF.search(text):
        raise NotAPatchError(messages.DIFF_PART_UNREAD(line=_quoted(found[0])))
    if found := _SUBMODULE_SUMMARY.search(text):
        raise NotAPatchError(messages.DIFF_SUBMODULE_UNREAD(line=_quoted(found[0])))


def _outline(diff: bytes) -> _Outline:
    """Replace each hunk, which has as many lines as its header says, as it does for git."""
    kept: list[bytes] = []
    hunks: list[_Hunk] = []
    sign = b""
    old = new = 0
    for line in diff.split(b"\n")[:-1]:
        if old > 0 or new > 0:
            # An empty line is a context line whose space an editor trimmed.
            sign = line[:1] or b" "
            old -= sign in b" -"
            new -= sign in b" +"
            hunks[-1].lines.append(sign + line[1:])
            continue
        sign = b""
        if header := _HUNK_HEADER.match(line):
            old, new = int(header["old"] or 1), int(header["new"] or 1)
            hunks.append(
                _Hunk(is_below_top=int(header["start"]) > (1 if old else 0), heading=line[header.end() :].strip())
            )
            kept.append(_HUNK)
        elif line == _HUNK:
            # This is only the start of a hunk's first line, and must not stand for a whole hunk.
            kept.append(line + b" ")
        elif not (line.startswith(b"\\ ") and kept[-1:] == [_HUNK]):
            kept.append(line)
    return _Outline(b"".join(line + b"\n" for line in kept), sign == b"+", hunks)


def _edited_files(
    headers: list[bytes], counts: list[FileCount], hunks: list[_Hunk]
) -> Iterator[tuple[str, bytes, list[_Hunk]]]:
    """Yield the path, the header and the hunks of each file that is neither added nor deleted."""
    remaining = iter(hunks)
    for header, count in zip(headers, counts, strict=True):
        own = list(islice(remaining, header.split(b"\n").count(_HUNK)))
        if b" /dev/null" not in header:
            yield count.path, header, own


def _bare_changes(headers: list[bytes], counts: list[FileCount], hunks: list[_Hunk]) -> Iterator[BareChange]:
    """Yield the hunks without context of each edited file."""

    def text(hunk: _Hunk, sign: bytes) -> bytes:
        return b"".join(line + b"\n" for line in hunk.with_sign(sign))

    for path, header, own in _edited_files(headers, counts, hunks):
        if bare := tuple((text(hunk, b"-"), text(hunk, b"+")) for hunk in own if not hunk.has_context):
            index = _INDEX_LINE.search(header)
            yield BareChange(path, (index[1].decode(), index[2].decode()) if index else None, bare)


def _headed_hunks(headers: list[bytes], counts: list[FileCount], hunks: list[_Hunk]) -> Iterator[HeadedHunk]:
    for path, _, own in _edited_files(headers, counts, hunks):
        for hunk in (hunk for hunk in own if hunk.starts_below_heading):
            yield HeadedHunk(path, hunk.heading, *map(hunk.with_sign, (b" ", b"-", b"+")))


def _index_lines(headers: list[bytes], counts: list[FileCount], sources: list[FileCount]) -> Iterator[IndexLine]:
    for header, count, source in zip(headers, counts, sources, strict=True):
        if index := _INDEX_LINE.search(header):
            yield IndexLine(source.path, count.path, index[1].decode(), index[2].decode())


def _files_and_gaps(outline: bytes) -> tuple[list[re.Match[bytes]], list[bytes]]:
    """Return the part of an outline for each file, and the text before, between and after those parts."""
    files = list(_FILE.finditer(outline))
    ends = (0, *(file.end() for file in files))
    starts = (*(file.start() for file in files), len(outline))
    return files, [outline[end:start] for end, start in zip(ends, starts, strict=True)]


def _is_whole(header: bytes, outline: bytes) -> bool:
    """Return whether the header of a file with no hunk is all that the file needs."""
    # Git gives each new or deleted file an `index` line, unless someone has taken them all out.
    lacks_index = b"file mode" in header and b"\nindex " not in header and b"\nindex " in outline
    return bool(_WHOLE_HEADER.fullmatch(header)) and not lacks_index


def _check_last_header(headers: list[bytes], *, is_open_ended: bool, has_diffstat: bool) -> list[Note]:
    """Raise NotAPatchError if a diff is cut short in its last file's header, and warn if it may be."""
    *earlier, last = headers
    may_lack_content = last_header.ends_at_new_file(last) and not has_diffstat
    if last_header.ends_in_part_of_a_value(last, is_open_ended=is_open_ended) or (
        may_lack_content and not last_header.shows_index_lines_removed(earlier)
    ):
        raise NotAPatchError(messages.DIFF_LACKS_CHANGE(line=_quoted(last)))
    return [messages.DIFF_ENDS_AT_NEW_FILE(line=_quoted(last))] if may_lack_content else []


def _gives_mode_to_another_file(file: re.Match[bytes]) -> bool:
    """Return whether a plain diff comes right below another file's new mode, which git then gives to the wrong file."""
    names = _MODE_AND_HUNKS.search(file[0])
    return names is not None and not names["both"].endswith(names["new"])


def _check_gaps(gaps: list[bytes]) -> list[Note]:
    """Raise NotAPatchError if the text outside the files has a change, and warn of any other text."""
    if unfinished := _UNFINISHED_HEADER.search(gaps[-1]):
        raise NotAPatchError(messages.DIFF_LACKS_CHANGE(line=_quoted(unfinished[0])))
    refuse_parts_of_diffs(gaps[-1])
    warnings: list[Note] = []
    for gap in (*gaps[:-1], SIGNATURE.sub(b"", gaps[-1])):
        refuse_parts_of_diffs(gap)
        if extra := _BEYOND_A_HUNK.search(gap):
            raise NotAPatchError(messages.MAIL_HUNK_TOO_LONG(line=_quoted(extra[1] or extra[2])))
        warnings += (messages.DIFF_LACKS_FILE(line=_quoted(line)) for line in _ONLY_IN.findall(gap))
        if text := _TRAILER.sub(b"", _ONLY_IN.sub(b"", gap)).strip():
            warnings.append(messages.DIFF_TEXT_IGNORED(line=_quoted(text)))
    return warnings


def _quoted(text: bytes) -> str:
    """Return the start of a text's first line, for a message."""
    return text.partition(b"\n")[0][:_MAX_QUOTED_BYTES].decode(errors="replace")
