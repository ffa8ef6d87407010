"""Applying the conflict rules to a pick, one after another."""

from dataclasses import dataclass, field

from ...core.git import Entry, Merge
from ...core.notes import Note
from ..model import AutoResolution
from .resolver import Declined, Deferred, PartlyResolved, Pick, Resolved, Skipped
from .rules import RULES


@dataclass
class RuleResults:
    """What the rules made of a pick."""

    # It has only the conflicts that are left for a person.
    merge: Merge
    automatic: list[AutoResolution] = field(default_factory=list[AutoResolution])
    notes: list[Note] = field(default_factory=list[Note])
    # The conflicted files that are resolved in part, with markers for the rest.
    drafts: dict[str, Entry] = field(default_factory=dict[str, Entry])
    # The evidence, if the whole patch is to be dropped.
    skipped: Note | None = None


def apply_rules(pick: Pick) -> RuleResults:
    """Let each rule decide on what the rules before it have left."""
    results = RuleResults(pick.merge)
    for rule in RULES:
        edits: dict[str, Entry | None] = {}
        declined: set[str] = set()
        for decision in rule.resolve(pick):
            match decision:
                case Resolved(path, entry, note, detail):
                    edits[path] = entry
                    results.automatic.append(AutoResolution(path, rule.NAME, note, detail))
                case Deferred(path, placeholder, note, to):
                    edits[path] = placeholder
                    results.automatic.append(AutoResolution(path, rule.NAME, note, deferred_to=to))
                case PartlyResolved(path, draft, note, detail):
                    results.drafts[path] = draft
                    results.automatic.append(AutoResolution(path, rule.NAME, note, detail))
                case Declined(path, note):
                    declined.add(path)
                    results.notes += [note] if note else []
                case Skipped(evidence):
                    results.skipped = evidence
                case Note():
                    results.notes.append(decision)
        if edits or declined:
            results.merge = pick.repo.merges.resolved(pick.merge, edits)
            pick = pick._replace(merge=results.merge, declined=pick.declined | declined)
    results.automatic.sort(key=lambda resolution: resolution.path)
    return results
