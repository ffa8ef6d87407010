"""The runs of code that a change deletes from a file."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from ...core.git import Change
from .diffing import hunks
from .ledger import Ledger
from .lines import Lines, is_code, is_import, telling_words, words

# Lines this long together are unlikely to be written again in another file by chance.
_RARE_LENGTH = 40
_FILE_STARTS = (b"package ", b"import (")
# These markers tell Go what to build, or a generator what to make, such as a rule of RBAC.
# Most others are in many files.
_MARKERS = (b"// +kubebuilder:", b"//+kubebuilder:", b"//go:build ")

# How often a file has each line of code.
Counts = Counter[bytes]


class Deletion(NamedTuple):
    """A run of lines that one side deletes from a file."""

    path: str
    lines: Lines
    # Those of the lines that are code, without their indentation and comments.
    code: Set[bytes]
    # Whether other code stands in their place.
    is_replaced: bool = False

    @property
    def is_rare(self) -> bool:
        """Whether its code is unlikely to be written again by chance."""
        return sum(map(len, self.code)) >= _RARE_LENGTH

    def is_lost(self, old: Counts, new: Counts) -> bool:
        """Return whether a version of a file lacks most of this code, by length, compared with another."""
        return sum(len(line) for line in self.code if new[line] < old[line]) * 2 > sum(map(len, self.code))


def deletions_in(ledger: Ledger, path: str, change: Change) -> Iterator[Deletion]:
    """Yield the runs of lines that a change deletes, and that it neither rewords nor has elsewhere in the file."""
    if not any(
        count < 0 and (is_code(line) or line.lstrip().startswith(_MARKERS))
        for line, count in ledger.reader.delta(path, change).items()
    ):
        return
    old, new = (ledger.reader.of(path, side) for side in change)
    old_code, new_code = code_of(path, old), code_of(path, new)
    counts = Counter(old_code), Counter(new_code)
    for hunk in hunks(old, new):
        written = words(new_code[at] for at in hunk.new)
        removed = [
            at
            for at in hunk.old
            if not written or (_is_telling(old_code[at]) and not has_most_words(old_code[at], written))
        ]
        deletion = Deletion(path, [old[at] for at in removed], {old_code[at] for at in removed} - {b""}, bool(written))
        if deletion.is_lost(*counts):
            yield deletion


def _is_telling(line: bytes) -> bool:
    """Return whether a line is more than boilerplate, such as `return err`."""
    return len(telling_words([line])) > 1


def has_most_words(line: bytes, written: Set[bytes]) -> bool:
    """Return whether at least half of a line's words, by length, are among some others."""
    own = words([line])
    return 2 * sum(map(len, own & written)) >= sum(map(len, own))


def bare(line: bytes) -> bytes:
    """Return a line without its indentation and the comment that ends it."""
    return line.strip().partition(b" //")[0].partition(b" # ")[0].strip()


def code_of(path: str, lines: Lines) -> Sequence[bytes]:
    """Return each line without its indentation, or empty if it is no code or one that any file may have."""
    code: list[bytes] = []
    in_comment = False
    for line in lines:
        text = line.strip()
        in_comment = in_comment or text == b"/*" or text.startswith(b"/* ")
        # An import for its side effects is the only trace of what it does.
        is_common = line.startswith(_FILE_STARTS) or (is_import(path, line) and b'_ "' not in line)
        counts = text.startswith(_MARKERS) or (is_code(line) and not (in_comment or is_common))
        code.append(bare(line) if counts else b"")
        in_comment = in_comment and b"*/" not in text
    return code
