"""Joining the answers that two clones have given to the same rebase."""

from typing import NamedTuple

from ...core.notes import Note
from ..engine import Answer, Journal
from . import messages


class Joined(NamedTuple):
    """A journal with the answers of two, and those that had to give way."""

    journal: Journal
    overruled: list[Answer]

    def with_own(self, own: Journal) -> "Joined":
        """Return the result of joining one more journal, whose answers give way to those here."""
        joined = join(self.journal, own)
        return Joined(joined.journal, [*self.overruled, *joined.overruled])

    @property
    def notes(self) -> list[Note]:
        """A note for each answer that gave way."""
        return [
            messages.ANSWER_OVERRULED(by=answer.by, patch=answer.patch, commit=answer.work)
            if answer.work
            else messages.SKIP_OVERRULED(by=answer.by, patch=answer.patch)
            for answer in self.overruled
        ]


def join(shared: Journal, own: Journal) -> Joined:
    """Return the answers that neither journal has withdrawn. Where both settle a patch, the shared answer stands.

    All the answers of both must be pending.
    """
    withdrawn = list(dict.fromkeys((*shared.withdrawn, *own.withdrawn)))
    pending = [answer for answer in shared.pending if answer.id not in withdrawn]
    known = {*withdrawn, *(answer.id for answer in pending)}
    settled = {answer.patch for answer in pending if answer.settles_patch}
    new = [answer for answer in own.pending if answer.id not in known]
    overruled = [answer for answer in new if answer.settles_patch and answer.patch in settled]
    pending += (answer for answer in new if answer not in overruled)
    # A hold with no answer lasts only until another attempt has got past it, which the shared one may have.
    is_own_newest = not shared.earlier_tips
    holds = (
        hold
        for hold, is_newest in ((shared.hold, True), (own.hold, is_own_newest))
        if hold and (hold.answer in pending if hold.answer else is_newest)
    )
    journal = Journal(
        pending=pending,
        withdrawn=[*withdrawn, *(answer.id for answer in overruled)],
        kept=list(dict.fromkeys((*shared.kept, *own.kept, *filter(None, (answer.work for answer in overruled))))),
        taken_out=list(dict.fromkeys((*shared.taken_out, *own.taken_out))),
        outputs=list(dict.fromkeys((*shared.outputs, *own.outputs))),
        hold=next(holds, None),
        earlier_tips=list(dict.fromkeys((*shared.earlier_tips, *own.earlier_tips))),
    )
    return Joined(journal, overruled)


def lacks(journal: Journal, other: Journal) -> list[Answer]:
    """Return the answers of another journal that a journal neither has nor has withdrawn."""
    known = journal.known_ids
    return [answer for answer in other.answers if answer.id not in known]


def adds_to(journal: Journal, earlier: Journal) -> bool:
    """Return whether a journal has an answer that an earlier one lacks, or has taken one of that one's back."""
    is_withdrawn = any(answer.id in journal.withdrawn for answer in earlier.answers)
    return bool(lacks(earlier, journal)) or is_withdrawn or journal.hold is not None
