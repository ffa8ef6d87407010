"""A conflict that a person has resolved or skipped before is resolved or skipped in the same way."""

from collections.abc import Iterator

from ....core.notes import NoteTemplate
from ...model import Patch
from ..record_matching import Match, RecordMatcher
from ..resolver import Decision, PartlyResolved, Pick, Resolved, Skipped

NAME: str = "recorded"

REUSED = NoteTemplate("resolved-as-recorded", "resolved as recorded ({id}, by {by})")
REDONE = NoteTemplate("changed-as-recorded", "changed as recorded ({id}, by {by})")
SKIPPED = NoteTemplate("skipped-as-recorded", "{by} skipped it at the same conflict (recorded resolution {id})")
REASON = NoteTemplate("recorded-skip-reason", "Check that the reason given then still holds: {reason}")
OUTDATED = NoteTemplate(
    "recorded-resolution-outdated", "The recorded resolution {id} also changes {paths:list}, and no longer applies."
)
UNSAFE = NoteTemplate(
    "recorded-resolution-unsafe",
    "The recorded resolution {id} is not used: here it may lose or bring back lines that it did not when it was made.",
)
UNREADABLE = NoteTemplate(
    "recorded-resolution-unreadable", "The recorded resolution {id} is damaged, or was made by a newer kfork."
)


def records_used(patch: Patch) -> list[str]:
    """Return the ids of the records that resolved or skipped a patch."""
    notes = [file.note for file in patch.automatic if file.rule == NAME]
    notes += [patch.typed_evidence] if patch.typed_evidence and SKIPPED.matches(patch.typed_evidence) else []
    return list(dict.fromkeys(note.fields["id"] for note in notes if "id" in note.fields))


def resolve(pick: Pick) -> Iterator[Decision]:
    """Use a recorded resolution, unless `Early` has. If conflicts are left, say which records were no use."""
    if pick.recorded is None or not pick.merge.conflicts:
        return
    match = (
        None
        if NAME in pick.used_rules
        else RecordMatcher(pick.repo, pick.recorded.all).best_match(pick.commit, pick.merge, pick.ours)
    )
    yield from _decisions(pick, match) if match else ()
    if match is None or match.conflicts_left:
        yield from (UNREADABLE(id=name) for name in pick.recorded.unreadable)
    if match and match.is_outdated:
        yield OUTDATED(id=match.record.id, paths=match.record.others)
    if match and match.is_unsafe:
        yield UNSAFE(id=match.record.id)


class Early:
    """The same rule, for use before the rules that combine or choose lines. A person's answer is better than theirs.

    A record holds only the conflicts that the rules left at the time, so it is looked for both before and after them.
    """

    NAME: str = NAME

    def resolve(self, pick: Pick) -> Iterator[Decision]:
        """Use the recorded resolution that leaves the fewest conflicts."""
        if pick.recorded and pick.merge.conflicts:
            match = RecordMatcher(pick.repo, pick.recorded.all).best_match(pick.commit, pick.merge, pick.ours)
            yield from _decisions(pick, match) if match else ()


def _decisions(pick: Pick, match: Match) -> Iterator[Decision]:
    record = match.record
    if record.skipped and not (pick.forced or match.is_unsafe):
        yield Skipped(SKIPPED(by=record.by, id=record.id), (REASON(reason=record.reason),) if record.reason else ())
    note, detail = REUSED(id=record.id, by=record.by), f"{record.id}, by {record.by}"
    for path, entry in match.edits.items():
        yield Resolved(path, entry, REDONE(id=record.id, by=record.by) if path in record.others else note, detail)
    yield from (PartlyResolved(path, draft, note, detail) for path, draft in match.drafts.items())
