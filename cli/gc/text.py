"""The text of `gc explain`, `impact`, `restore` and `resume`."""

from collections import Counter
from collections.abc import Iterator

from ...core.text import count
from ...gc import (
    ExplainResult,
    ImpactResult,
    InspectedObject,
    Location,
    ObjectExplanation,
    RestoredObject,
    RestoreResult,
    ResumeResult,
    SavedObject,
    TrashListing,
)
from ..findings import cluster_prefix
from ..output import Line, Styled

_MAX_BLOCKERS_SHOWN = 20
# Those that hold a deletion come first, and those that only wait for others last, since they are not the cause.
_BLOCKER_ORDER = {"held": 0, "pending": 2, "waiting": 3}
_DRY_RUN_OUTCOMES = {"restored": "would restore", "relinked": "would relink"}


def explanation_lines(result: ExplainResult) -> Iterator[Line]:
    """Yield the verdict on an object, its owners, and what its deletion waits for."""
    explanation = result.explanation
    label = Styled(object_label(explanation.object), "bold")
    yield [_prefix(result.location), label, ": ", Styled(explanation.verdict, "cyan")]
    yield f"  {explanation.summary}"
    if explanation.object.owners:
        yield "Owners:"
        yield from (f"  {owner.kind} {owner.name} {owner.why}" for owner in explanation.object.owners)
    if result.blockers:
        yield "Waiting for:"
    blockers = sorted(result.blockers, key=lambda row: (_BLOCKER_ORDER.get(row.verdict, 1), not row.object.finalizers))
    for blocker in blockers[:_MAX_BLOCKERS_SHOWN]:
        yield [*_row_start(blocker, result.location), Styled(blocker.verdict, "cyan"), f". {blocker.summary}"]
    if len(blockers) > _MAX_BLOCKERS_SHOWN:
        yield f"  and {len(blockers) - _MAX_BLOCKERS_SHOWN} more; --format json has them all"


def impact_lines(result: ImpactResult) -> Iterator[Line]:
    """Yield what a deletion would remove, leave and wait for, and then how many there are of each."""
    sections = {"Would go:": result.deleted, "Would stay:": result.kept, "Would block:": result.blocking}
    for title, rows in sections.items():
        if rows:
            yield [Styled(title, "bold")]
        yield from ([*_row_start(row, result.location), str(row.summary)] for row in rows)
    totals = f"{count(len(result.deleted), 'object')} would go, {len(result.kept)} stay, {len(result.blocking)} block."
    yield f"{_prefix(result.location)}{totals} Nothing was changed."


def trash_lines(listing: TrashListing) -> Iterator[Line]:
    """Yield a line for each saved object, and their number."""
    # A plain cluster has no name but its URL, which is only worth the room if there are several.
    has_several_servers = len({saved.server for saved in listing.objects}) > 1
    for saved in listing.objects:
        where = _prefix(saved.location) or (f"[{saved.server}] " if has_several_servers else "")
        label = Styled(object_label(saved), "bold")
        yield [Styled(saved.saved_at, "dim"), " ", where, label, f": {saved.reason} ", Styled(f"({saved.uid})", "dim")]
    yield f"The trash holds {count(len(listing.objects), 'object')}."


def restore_lines(result: RestoreResult, dry_run: bool) -> Iterator[Line]:
    """Yield what became of each object, and how many there are of each outcome."""
    words = [_DRY_RUN_OUTCOMES.get(obj.outcome, obj.outcome) if dry_run else obj.outcome for obj in result.objects]
    for word, obj in zip(words, result.objects, strict=True):
        without = f", without its owner {', '.join(obj.dropped_owners)}" if obj.dropped_owners else ""
        yield [Styled(word, "red" if obj.outcome == "failed" else "bold"), f" {object_label(obj)}{without}"]
    totals = ", ".join(f"{word} {number}" for word, number in Counter(words).items())
    yield f"{_prefix(result.location)}{totals.capitalize()}."


def resume_line(result: ResumeResult, dry_run: bool) -> str:
    """Say whether deletions were held, and what happens now."""
    if result.held_since is None:
        return f"{_prefix(result.location)}No hold is recorded: there is no Lease {result.lease}."
    what_now = "Nothing was changed." if dry_run else "They go on now, or when a collector next runs."
    return f"{_prefix(result.location)}The deletions have been held since {result.held_since}. {what_now}"


def object_label(obj: InspectedObject | SavedObject | RestoredObject) -> str:
    """Return an object's kind and its name, with the namespace if it has one."""
    return f"{obj.kind} {obj.namespace}/{obj.name}" if obj.namespace else f"{obj.kind} {obj.name}"


def _row_start(row: ObjectExplanation, here: Location) -> list[str]:
    """Return the start of an object's line, which names its cluster only if that is another."""
    where = row.object.location
    return ["  ", "" if where == here else _prefix(where), object_label(row.object), ": "]


def _prefix(where: Location) -> str:
    return cluster_prefix(where.name, where.path, where.id)
