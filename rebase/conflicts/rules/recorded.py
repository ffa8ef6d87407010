"""A conflict that a person has resolved or skipped before is resolved or skipped in the same way."""

from collections.abc import Iterator

from ....core.notes import NoteTemplate
from ..resolver import Decision, PartlyResolved, Pick, Resolved, Skipped

NAME: str = "recorded"

REUSED = NoteTemplate("resolved-as-recorded", "resolved as recorded ({id}, by {by})")
SKIPPED = NoteTemplate("skipped-as-recorded", "{by} skipped it at the same conflict (recorded resolution {id})")
OUTDATED = NoteTemplate(
    "recorded-resolution-outdated", "The recorded resolution {id} also changes {paths:list}, and no longer applies."
)
UNREADABLE = NoteTemplate(
    "recorded-resolution-unreadable", "The recorded resolution {id} is damaged, or was made by a newer kfork."
)


def resolve(pick: Pick) -> Iterator[Decision]:
    """Use the recorded resolution that leaves the fewest conflicts. If any are left, say which records were no use."""
    if pick.recorded is None or not pick.merge.conflicts:
        return
    match = pick.recorded.best_match(pick.commit, pick.merge)
    if match and match.record.skipped:
        if not pick.forced:
            yield Skipped(SKIPPED(by=match.record.by, id=match.record.id))
        return
    if match:
        note = REUSED(id=match.record.id, by=match.record.by)
        detail = f"{match.record.id}, by {match.record.by}"
        yield from (Resolved(path, entry, note, detail) for path, entry in match.edits.items())
        yield from (PartlyResolved(path, draft, note, detail) for path, draft in match.drafts.items())
    if match is None or match.conflicts_left:
        yield from (UNREADABLE(id=name) for name in pick.recorded.unreadable)
    if match and match.is_outdated:
        yield OUTDATED(id=match.record.id, paths=match.record.others)
