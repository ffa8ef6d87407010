"""Naming the changes that git had merged, and that a person's resolution of a conflict in their file took back.

`git checkout --ours` and `--theirs` do that, although people often mean only the conflicts by them.
"""

from collections.abc import Iterator

from ...core.git import Stages
from .claim import Claim, Edit
from .decided import recorded_files, was_resolved
from .diffing import hunks
from .expected import clashes_of
from .ledger import Ledger
from .lines import Delta, delta, excerpt, is_significant, is_source, overlap, properties
from .model import OverwrittenLines


def discarded_lines(ledger: Ledger, claim: Claim) -> Iterator[OverwrittenLines]:
    """Yield such changes of each patch and of upstream, unless a later commit has made them again."""
    for edit in claim.edits:
        is_resolved = any(patch.by_hand for patch in edit.patches) or any(recorded_files(ledger, edit.patches))
        merges = ledger.plain_picks(edit, "theirs").merges if is_resolved else ()
        for patch, merge in zip(edit.patches, merges, strict=False):
            for path, stages in merge.conflicts.items():
                if stages.ours and stages.theirs and is_source(path) and was_resolved(patch, path):
                    yield from _of_file(ledger, claim, edit, patch.commit, path, stages)


def _of_file(
    ledger: Ledger, claim: Claim, edit: Edit, patch: str, path: str, stages: Stages
) -> Iterator[OverwrittenLines]:
    reader = ledger.reader
    merged, resolved = (reader.at(tree, path) for tree in (ledger.plain_picks(edit, "theirs").tree, edit.after))
    contested = {line for clash in clashes_of(ledger.repo, path, stages) for side in clash for line in side}
    # Git merges a file's mode apart from its lines.
    contested.difference_update(*map(properties, stages))
    undone = [
        delta(
            *(filter(is_significant, lines[span.start : span.stop]) for lines, span in ((resolved, new), (merged, old)))
        )
        for old, new in hunks(merged, resolved)
    ]
    name = ledger.later_name(edit.after, claim.result, path)
    since = delta(resolved, reader.at(claim.result, name))
    base = reader.of(path, stages.base)
    for commit, side in ((patch, stages.theirs), (claim.plan.onto.commit, stages.ours)):
        made = delta(base, reader.of(path, side))
        lost = {
            line: count
            for change in undone
            if _is_part_of(change, made) and not contested.issuperset(change)
            for line, count in change.items()
            if not overlap(count, since.get(line, 0))
        }
        if lost:
            lines, more = excerpt([line for line in dict.fromkeys(merged) if lost.get(line, 0) > 0])
            extra, more_extra = excerpt([line for line in dict.fromkeys(resolved) if lost.get(line, 0) < 0])
            yield OverwrittenLines(name, commit, "", lines, more + more_extra, extra, commit != patch)


def _is_part_of(change: Delta, whole: Delta) -> bool:
    return all(overlap(count, whole.get(line, 0)) for line, count in change.items())
