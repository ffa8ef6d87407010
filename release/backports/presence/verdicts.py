"""The answer to whether a branch has a change."""

from collections.abc import Iterable
from typing import NamedTuple

from ....core.notes import Note
from .. import messages


class Verdict(NamedTuple):
    """What a branch's content shows about a change. With every field empty, the tip has exactly the change."""

    # A file in which nothing shows that the branch has the whole change. The search ends at the first.
    lacking: tuple[str, ...] = ()
    # That file and those that were not searched: the ones that a replay on the tip would change cleanly,
    unapplied: tuple[str, ...] = ()
    # and the ones in which it conflicts.
    conflicts: tuple[str, ...] = ()
    # The branch's files that have lines which the change removes, in a place where a replay leaves them.
    moved: tuple[str, ...] = ()
    # The branch's files in which picking leaves some of a copy of what the change takes back,
    copy_left_in: tuple[str, ...] = ()
    # and those copies.
    left_copies: tuple[str, ...] = ()
    # A file in which the branch has some of the change's new code only as a comment.
    commented_out: tuple[str, ...] = ()
    # The vendored files of which the change holds back a part, and that the branch has as their module does.
    held_back: tuple[str, ...] = ()
    # The Go modules that the change updates, and for which the branch builds something else.
    overridden: tuple[str, ...] = ()
    # The branch's commits that undid a part of the change.
    undone_by: tuple[str, ...] = ()
    # The branch's commits that changed or moved the lines of a part, so that only a person can tell whether it holds.
    reworked_by: tuple[str, ...] = ()
    # The branch's commits that have a part as it was written, and after which only lines next to it changed.
    taken_by: tuple[str, ...] = ()
    # The branch's commits that made the same edit to the branch's own version of a part's lines.
    adapted_by: tuple[str, ...] = ()
    # The go.mod files that require what the change does, or something newer.
    satisfied: tuple[str, ...] = ()
    # The branch's commits that look like copies of a change that is not present.
    claimed_by: tuple[str, ...] = ()
    # The files in which a net change leaves the branch's lines alone, although its commits would take them back.
    taken_back: tuple[str, ...] = ()
    # The later picks that change its lines or those next to them, and together with which it is present.
    together_with: tuple[str, ...] = ()
    # Whether those leave nothing of it.
    is_cancelled: bool = False
    # The earlier picks that the branch lacks, and that change the same lines. It must be picked after them.
    follows: tuple[str, ...] = ()

    @classmethod
    def of_parts(cls, parts: Iterable["Verdict"]) -> "Verdict":
        """Join the verdicts on the files or the hunks of a change, without what they say of other picks."""
        joined: dict[str, dict[str, None]] = {}
        for part in parts:
            for field, values in part._asdict().items():
                if field not in ("together_with", "is_cancelled", "follows"):
                    joined.setdefault(field, {}).update(dict.fromkeys(values))
        return cls()._replace(**{field: tuple(values) for field, values in joined.items()})

    @property
    def is_present(self) -> bool:
        """Whether nothing is lost by leaving the change out."""
        return not (self.lacking or self.follows)

    @property
    def evidence(self) -> Note:
        """Why a present change counts as present."""
        if self.taken_back:
            return messages.PRESENT_AS_ONE(paths=self.taken_back)
        if self.is_cancelled:
            return messages.CANCELLED(commits=self.together_with)
        if self.adapted_by:
            return messages.PRESENT_ADAPTED(commits=self.adapted_by)
        if self.together_with:
            return messages.PRESENT_TOGETHER(commits=self.together_with)
        if self.taken_by:
            return messages.PRESENT_BEFORE_EDITS(commit=self.taken_by[0])
        return messages.PRESENT_BY_DIRECTIVE(paths=self.satisfied) if self.satisfied else messages.PRESENT()
