"""The result of a proof, as plain data. It is stored with an operation's state, so a new field needs a default."""

from typing import Literal

from msgspec import Struct

# "lines": lines are missing or extra. "order": the same lines are in another order. "vendor-edit": a hand edit of a
# vendored file is gone. "vendor-unchecked": a vendored file was overwritten, and may have had a hand edit.
# "revived": lines that one side deletes are in the place to which the other moved them. "dead-replace": a `replace` no
# longer applies, or holds a module below its required version.
DifferenceKind = Literal["lines", "order", "vendor-edit", "vendor-unchecked", "revived", "dead-replace"]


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
    """Lines that a patch added to one file, and that a regeneration step then removed."""

    path: str
    commit: str
    step: str
    # A long list is cut.
    lines: tuple[str, ...]
    more_lines: int = 0


class Proof(Struct, frozen=True):
    """The comparison of a result with the expected tree."""

    # The number of files that the patches change, or in which the two trees differ.
    files: int
    differences: tuple[Difference, ...] = ()
    overwritten: tuple[OverwrittenLines, ...] = ()
    # The reason that a person gave for accepting the differences, if one did.
    accepted: str | None = None

    @property
    def unexplained(self) -> list[str]:
        """The paths of the differences."""
        return list(dict.fromkeys(difference.path for difference in self.differences))

    @property
    def holds(self) -> bool:
        """Whether every difference has a cause, or has been accepted."""
        return not self.differences or self.accepted is not None
