"""What a person chose at a stop, and a clean merge defeats: that of a later patch, or of its record with a new base.

The expected tree knows nothing of those choices. So each such merge is checked by itself.
"""

from collections.abc import Iterator, Set

from ...core.go.derived import is_derived
from ..model import Patch
from .claim import Claim, Edit
from .decided import decided_lines, differing_lines, recorded_files
from .ledger import Ledger
from .lines import excerpt, is_significant
from .misplaced import Fault
from .model import Difference
from .single_pick import faults_of_merge


def undone_choices(ledger: Ledger, claim: Claim) -> Iterator[Difference]:
    """Yield a difference for each fault of such a merge that no later commit has seen to."""
    for edit, patch, fault in _all_faults(ledger, claim):
        if _still_stands(ledger, claim, edit, fault.path, fault.texts):
            shown = excerpt([line for _, line in fault.lines], [sign for sign, _ in fault.lines])
            yield Difference(fault.path, fault.kind, *shown, (patch.commit,))


def _all_faults(ledger: Ledger, claim: Claim) -> Iterator[tuple[Edit, Patch, Fault]]:
    # The files that people have changed so far, and the lines.
    paths: set[str] = set()
    lines: set[bytes] = set()
    for edit in claim.edits:
        made = ledger.repo.diffs.between(edit.before, edit.after) if paths else {}
        for patch in edit.patches if paths else ():
            if paths.isdisjoint(made) and lines.isdisjoint(_deleted_lines(ledger, patch)):
                continue
            faults = (fault for fault in _faults_of_patch(ledger, edit, patch) if fault.texts & lines)
            yield from ((edit, patch, fault) for fault in faults if not _was_seen(ledger, claim, edit, fault))
        if any(not made[path].new for path in paths & made.keys()):
            # The file may live on under one of these names.
            paths.update(path for path, change in made.items() if not change.old)
        yield from ((edit, edit.patches[-1], fault) for fault in _faults_of_record(ledger, edit))
        for path, chosen in _choices(ledger, claim, edit):
            paths.add(path)
            lines |= chosen


def _deleted_lines(ledger: Ledger, patch: Patch) -> Iterator[bytes]:
    for path, change in ledger.repo.diffs.of(patch.commit).items():
        if change.old and not is_derived(path):
            yield from (line.strip() for line, count in ledger.reader.delta(path, change).items() if count < 0)


def _was_seen(ledger: Ledger, claim: Claim, edit: Edit, fault: Fault) -> bool:
    """Return whether a person decided on a fault's lines at this very commit: for a repeated setting, on both."""
    own = claim._replace(edits=[edit], patches=edit.patches)
    decided = {line.strip() for line in decided_lines(ledger, own, [fault.path])}
    return fault.texts <= decided if fault.kind == "ineffective" else bool(fault.texts & decided)


def _faults_of_record(ledger: Ledger, edit: Edit) -> list[Fault]:
    """Check the edits that a commit's records make to files which are not in conflict."""
    records = dict(recorded_files(ledger, edit.patches))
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


def _faults_of_patch(ledger: Ledger, edit: Edit, patch: Patch) -> list[Fault]:
    """Check the merge of a patch with the new branch's versions of its files."""
    objects, commit = ledger.repo.objects, ledger.repo.objects.commit(patch.commit)
    base = objects.parent_tree(commit)
    changes = {path: one for path, one in ledger.repo.diffs.of(patch.commit).items() if not is_derived(path)}
    names = {path: ledger.later_name(base, edit.before, path) for path in changes}
    names = {path: name for path, name in names.items() if not changes[path].old or objects.file(edit.before, name)}
    ours, result = (
        objects.edit_tree(tree, {path: objects.file(own, name) for path, name in names.items()})
        for tree, own in ((base, edit.before), (commit.tree, edit.after))
    )
    faults = faults_of_merge(ledger.repo, base, ours, commit.tree, result)
    return [fault._replace(path=names.get(fault.path, fault.path)) for fault in faults]


def _still_stands(ledger: Ledger, claim: Claim, edit: Edit, path: str, lines: Set[bytes]) -> bool:
    """Return whether no later commit has added, removed or moved any of some lines of a file."""
    then = ledger.reader.at(edit.after, path)
    now = ledger.reader.at(claim.result, ledger.later_name(edit.after, claim.result, path))
    return lines.isdisjoint(line.strip() for line in differing_lines(then, now))
