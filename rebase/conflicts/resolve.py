"""Applying the conflict rules to a pick, one after another."""

from dataclasses import dataclass, field

from ...core.git import Entry, Merge
from ...core.notes import Note
from ..model import AutoResolution
from .resolver import Declined, Deferred, PartlyResolved, Pick, Resolved, Skipped
from .rules import RULES, recorded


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
    automatic: dict[str, AutoResolution] = {}
    for rule in RULES:
        edits: dict[str, Entry | None] = {}
        declined: set[str] = set()
        for decision in rule.resolve(pick):
            match decision:
                case Resolved(path, entry, note, detail):
                    edits[path] = entry
                    # A person's edit of a placeholder does not take the place of tidying, now or when it was made.
                    is_untidy = (
                        rule.NAME == recorded.NAME and path in automatic and automatic[path].deferred_to == "tidying"
                    )
                    automatic[path] = AutoResolution(path, rule.NAME, note, detail, "tidying" if is_untidy else None)
                case Deferred(path, placeholder, note, to):
                    edits[path] = placeholder
                    automatic[path] = AutoResolution(path, rule.NAME, note, deferred_to=to)
                case PartlyResolved(path, draft, note, detail):
                    declined.add(path)
                    results.drafts[path] = draft
                    automatic[path] = AutoResolution(path, rule.NAME, note, detail)
                case Declined(path, note):
                    declined.add(path)
                    results.notes += [note] if note else []
                case Skipped(evidence, notes):
                    results.skipped, results.notes = evidence, list(notes)
                    return results
                case Note():
                    results.notes.append(decision)
        if edits or declined:
            results.merge = pick.repo.merges.resolved(pick.merge, edits)
            used_rules = frozenset(resolution.rule for resolution in automatic.values())
            pick = pick._replace(merge=results.merge, declined=pick.declined | declined, used_rules=used_rules)
    results.drafts = {path: draft for path, draft in results.drafts.items() if path in results.merge.conflicts}
    results.automatic = [automatic[path] for path in sorted(automatic)]
    return results
