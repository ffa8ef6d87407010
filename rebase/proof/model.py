"""The result of a proof, as plain data. It is stored with an operation's state, so a new field needs a default."""

from typing import Literal

from msgspec import Struct

from ...core.notes import Note
from . import messages

# "lines": lines are missing or extra. "order": the same lines are in another order. "vendor-edit": a hand edit of a
# vendored file is gone. "vendor-unchecked": a vendored file was overwritten, and may have had a hand edit.
# "revived": lines that one side deletes are in the place to which the other moved them. "dead-replace": a `replace` no
# longer applies, or holds a module below its required version. "markers": conflict markers that neither side had.
# "export": with these drops, a folder of patch files may not give what a rebase of its branch does.
# "own-commit": a commit that a person made in an earlier attempt at the rebase no longer applies.
# "misplaced": a change is in a block or a file that only looks like its own.
# "ineffective": a change is in a block comment, or sets what the other side sets too.
# "strict": something is named for review, and the settings make that a stop.
DifferenceKind = Literal[
    "lines",
    "order",
    "misplaced",
    "ineffective",
    "vendor-edit",
    "vendor-unchecked",
    "revived",
    "dead-replace",
    "markers",
    "export",
    "own-commit",
    "strict",
]

# From the most doubtful to the least. "no-effect": it changed nothing, as when the lines that it deletes were gone.
# "folder": it adds files to a folder that has lost most of its own. "file": it went into a file with another path.
# "order": its patch is dropped as upstream's, and the new base has its lines in another order.
# "block": it went into a block with another title. "context": the lines around it are others.
InexactKind = Literal["no-effect", "order", "folder", "block", "file", "context"]


class Difference(Struct, frozen=True):
    """How one file of the result differs, with no cause, from what is expected."""

    path: str
    kind: DifferenceKind
    # Each starts with a - if the result lacks it, or with a + if the result should not have it. A long list is cut.
    lines: tuple[str, ...] = ()
    # How many lines were cut.
    more_lines: int = 0
    # The patches that wrote those lines, or else those that changed the file.
    commits: tuple[str, ...] = ()


class OverwrittenLines(Struct, frozen=True):
    """The part of a patch's change to one file, or of upstream's, that the result does not have, with a cause."""

    path: str
    # The patch, a person's own commit, or the new base if the change is upstream's.
    commit: str
    # The regeneration step that did it. Empty if none changed the file.
    step: str
    # The lines that are gone. A long list is cut.
    lines: tuple[str, ...]
    # How many lines were cut, of both lists.
    more_lines: int = 0
    # The deleted lines that are back, and the versions that stand in place of those in `lines`.
    extra_lines: tuple[str, ...] = ()
    is_upstreams: bool = False

    @property
    def signed_lines(self) -> tuple[str, ...]:
        """The lines that are gone behind a -, and the extra ones behind a +."""
        return (*(f"-{line}" for line in self.lines), *(f"+{line}" for line in self.extra_lines))


class ReworkedLines(Struct, frozen=True):
    """The part of a patch's change to one file that the new base does not have, although upstream took the patch."""

    path: str
    commit: str
    # The last of upstream's commits that changed those lines, if one can be told.
    upstream_commit: str | None
    upstream_subject: str | None
    # Each starts with a - if it is gone, or with a + if the patch deleted it and it is back. A long list is cut.
    lines: tuple[str, ...]
    more_lines: int = 0


class InexactChange(Struct, frozen=True):
    """A change of a patch that was merged without a person, although its place is not as it was."""

    # That of the file or, for the kind "folder", of the folder.
    path: str
    commit: str
    kind: InexactKind
    # Counted from 1, in the result. None if the change is about a whole file, or is nowhere.
    line: int | None = None
    # The title of the block that it was written for or, for the kind "file", the old path.
    written_in: str = ""
    # The title of the block that has it now.
    block: str = ""
    # Each starts with a - if the patch removes it, or with a + if it adds it. A folder's are its new files.
    lines: tuple[str, ...] = ()
    more_lines: int = 0
    # Whether the lines are upstream's, and the patch has changed their surroundings.
    is_upstreams: bool = False

    @property
    def reason(self) -> Note:
        """What is not exact about it."""
        match self.kind:
            case "no-effect":
                return messages.NO_EFFECT()
            case "order":
                return messages.IN_OTHER_ORDER()
            case "folder":
                return messages.IN_VACATED_FOLDER()
            case "block":
                written_in, block = (title or messages.TOP_LEVEL() for title in (self.written_in, self.block))
                return messages.IN_OTHER_BLOCK(written_in=written_in, block=block)
            case "file":
                return messages.IN_OTHER_FILE(written_in=self.written_in)
            case "context":
                return messages.IN_OTHER_CONTEXT()


class Proof(Struct, frozen=True):
    """The comparison of a result with the expected tree."""

    # The number of files that the patches change, or in which the two trees differ.
    files: int
    differences: tuple[Difference, ...] = ()
    overwritten: tuple[OverwrittenLines, ...] = ()
    # The reason that a person gave for accepting the differences, if one did.
    accepted: str | None = None
    reworked: tuple[ReworkedLines, ...] = ()
    inexact: tuple[InexactChange, ...] = ()

    @property
    def unexplained(self) -> list[str]:
        """The paths of the differences."""
        return list(dict.fromkeys(difference.path for difference in self.differences))

    @property
    def holds(self) -> bool:
        """Whether every difference has a cause, or has been accepted."""
        return not self.differences or self.accepted is not None
