"""What a person chose at a stop, and a later patch defeats although git merges it cleanly.

The expected tree knows nothing of those choices. So the merge of each later patch with them is checked by itself.
"""

from collections.abc import Iterator, Set

from ...core.go.derived import is_derived
from ..model import Patch
from .claim import Claim, Edit
from .decided import differing_lines, was_resolved
from .ledger import Ledger
from .lines import excerpt, is_significant
from .model import Difference
from .single_pick import Fault, faults_of_merge


def undone_choices(ledger: Ledger, claim: Claim) -> Iterator[Difference]:
    """Yield a difference for each such line that the result still has as that patch left it."""
    chosen: dict[str, set[bytes]] = {}
    for edit in claim.edits:
        for patch in edit.patches if chosen else ():
            for fault in _faults(ledger, edit, patch, chosen.keys()):
                lines = {line.strip() for sign, line in fault.lines if sign != " "}
                is_theirs = any(lines & own for own in chosen.values())
                if is_theirs and _still_stands(ledger, claim, edit, fault.path, lines):
                    shown = excerpt([line for _, line in fault.lines], [sign for sign, _ in fault.lines])
                    yield Difference(fault.path, fault.kind, *shown, (patch.commit,))
        for path, lines in _choices(ledger, claim, edit):
            chosen.setdefault(path, set()).update(lines)


def _choices(ledger: Ledger, claim: Claim, edit: Edit) -> Iterator[tuple[str, set[bytes]]]:
    """Yield the lines by which a person, now or in a record, made a commit other than its patches, for each file."""
    is_recorded = any(file.rule == "recorded" for patch in edit.patches for file in patch.automatic)
    if edit is claim.edits[-1] or not (is_recorded or (edit.maker == "person" and not claim.is_forecast)):
        return
    plain = ledger.plain_picks(edit, "theirs").tree
    for path, change in ledger.repo.diffs.between(plain, edit.after).items():
        if not is_derived(path):
            yield path, {line.strip() for line in ledger.reader.delta(path, change) if is_significant(line)}


def _faults(ledger: Ledger, edit: Edit, patch: Patch, paths: Set[str]) -> list[Fault]:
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
