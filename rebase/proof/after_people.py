"""What a person chose at a stop, and a clean merge defeats: that of a later patch, or of its record with a new base.

The expected tree knows nothing of those choices. So each such merge is checked by itself.
"""

from collections.abc import Iterator, Set

from ...core.go.derived import is_derived
from ..model import Patch
from .claim import Claim, Edit
from .decided import differing_lines, recorded_files, was_resolved
from .ledger import Ledger
from .lines import excerpt, is_significant
from .model import Difference
from .single_pick import Fault, faults_of_merge


def undone_choices(ledger: Ledger, claim: Claim) -> Iterator[Difference]:
    """Yield a difference for each fault of such a merge that no later commit has seen to."""
    for edit, patch, fault in _all_faults(ledger, claim):
        if _still_stands(ledger, claim, edit, fault.path, fault.texts):
            shown = excerpt([line for _, line in fault.lines], [sign for sign, _ in fault.lines])
            yield Difference(fault.path, fault.kind, *shown, (patch.commit,))


def _all_faults(ledger: Ledger, claim: Claim) -> Iterator[tuple[Edit, Patch, Fault]]:
    chosen: dict[str, set[bytes]] = {}
    for edit in claim.edits:
        for patch in edit.patches if chosen else ():
            faults = _faults_of_patch(ledger, edit, patch, chosen.keys())
            yield from ((edit, patch, one) for one in faults if any(one.texts & lines for lines in chosen.values()))
        yield from ((edit, edit.patches[-1], fault) for fault in _faults_of_record(ledger, edit))
        for path, lines in _choices(ledger, claim, edit):
            chosen.setdefault(path, set()).update(lines)


def _faults_of_record(ledger: Ledger, edit: Edit) -> list[Fault]:
    """Check the edits that a commit's records make to files which are not in conflict."""
    records = dict(recorded_files(ledger, edit))
    if not records:
        return []
    objects, (plain, merges) = ledger.repo.objects, ledger.plain_picks(edit, "theirs")
    conflicted = {path for merge in merges for path in merge.conflicts}
    # A record has only its own files. The patch's tree stands in for the others as they were at the time.
    base, edited = (
        objects.edit_tree(
            objects.tree_id(edit.patches[-1].commit),
            {
                path: objects.file(record, f"{side}/{path}")
                for path, record in records.items()
                if path not in conflicted
            },
        )
        for side in ("before", "after")
    )
    if base == edited:
        return []
    result = objects.edit_tree(edit.after, {path: objects.file(plain, path) for path in conflicted})
    return faults_of_merge(ledger.repo, base, plain, edited, result)


def _choices(ledger: Ledger, claim: Claim, edit: Edit) -> Iterator[tuple[str, set[bytes]]]:
    """Yield the lines by which a person, now or in a record, made a commit other than its patches, for each file."""
    is_recorded = any(file.rule == "recorded" for patch in edit.patches for file in patch.automatic)
    if edit is claim.edits[-1] or not (is_recorded or (edit.maker == "person" and not claim.is_forecast)):
        return
    plain = ledger.plain_picks(edit, "theirs").tree
    for path, change in ledger.repo.diffs.between(plain, edit.after).items():
        if not is_derived(path):
            yield path, {line.strip() for line in ledger.reader.delta(path, change) if is_significant(line)}


def _faults_of_patch(ledger: Ledger, edit: Edit, patch: Patch, paths: Set[str]) -> list[Fault]:
    """Check the merge of a patch that changes any of some files, in those of its files that kept their names."""
    objects, changes = ledger.repo.objects, ledger.repo.diffs.of(patch.commit)
    if not any(path in changes and not was_resolved(patch, path) for path in paths):
        return []
    commit = objects.commit(patch.commit)
    kept = [
        path
        for path, (old, _) in changes.items()
        if not is_derived(path) and (not old or objects.file(edit.before, path))
    ]
    base = objects.parent_tree(commit)
    ours, result = (
        objects.edit_tree(tree, {path: objects.file(own, path) for path in kept})
        for tree, own in ((base, edit.before), (commit.tree, edit.after))
    )
    faults = faults_of_merge(ledger.repo, base, ours, commit.tree, result)
    return [fault for fault in faults if not was_resolved(patch, fault.path)]


def _still_stands(ledger: Ledger, claim: Claim, edit: Edit, path: str, lines: Set[bytes]) -> bool:
    """Return whether no later commit has added, removed or moved any of some lines of a file."""
    then = ledger.reader.at(edit.after, path)
    now = ledger.reader.at(claim.result, ledger.later_name(edit.after, claim.result, path))
    return lines.isdisjoint(line.strip() for line in differing_lines(then, now))
