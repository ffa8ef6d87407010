"""Changes that git's clean merge put in the wrong place or left without effect, although the result has their lines.

This chooses the files and their versions. `alike_blocks.py`, `alike_files.py`, `file_history.py`,
`stranded.py` and `ineffective.py` judge them.
"""

from collections.abc import Iterator, Set
from functools import partial
from typing import NamedTuple

from ...core.git import Change, Changes
from ...core.go.derived import is_derived
from .alike_blocks import Versions, in_alike_blocks, moved_blocks
from .alike_files import in_alike_files
from .claim import Claim, Edit
from .decided import decided_lines, recorded_files
from .file_history import Route, has_lost_most_code, left_behind, made_in, passed_over
from .ineffective import ineffective_in_record, ineffective_lines, repeated_godebug
from .ledger import Ledger
from .lines import EXISTS, Delta, Lines
from .model import DifferenceKind
from .shared_bases import BothChanged, MergedFile, changed_by_both, merged_files
from .stranded import source_of, stranded_files


class Fault(NamedTuple):
    """Lines of one file that a clean merge has put in the wrong place, brought back or left without effect."""

    path: str
    # Each with its sign. One whose sign is a space names the block or the file of those below it.
    lines: list[tuple[str, bytes]]
    kind: DifferenceKind = "misplaced"

    @property
    def texts(self) -> set[bytes]:
        """Its lines without their indentation, and without those that only name their place."""
        return {line.strip() for sign, line in self.lines if sign != " "}


def misplaced_lines(ledger: Ledger, claim: Claim) -> Iterator[Fault]:
    """Yield each file that has such lines."""
    faults = (*_by_single_changes(ledger, claim), *_by_whole_change(ledger, claim))
    return iter({(fault.path, fault.kind): fault for fault in faults}.values())


class _SingleChange(NamedTuple):
    """A change to one file that went into a commit of the result."""

    edit: Edit
    path: str
    # The tree on which it was made.
    base: str
    old: Lines
    new: Lines
    is_recorded: bool = False


def _by_single_changes(ledger: Ledger, claim: Claim) -> Iterator[Fault]:
    """Check the changes to blocks and files that the old base may lack."""
    for change in (*_after_dropped_patches(ledger, claim), *_recorded_edits(ledger, claim)):
        if change.is_recorded and (lines := _defeated_record(ledger, claim, change)):
            yield Fault(change.path, [("+", line) for line in lines], "ineffective")
        # A later commit may have put the change right.
        if _misplaced_in(ledger, change, change.edit.after) and (lines := _misplaced_in(ledger, change, claim.result)):
            decided = {line.strip() for line in decided_lines(ledger, claim, [change.path])}
            is_by_hand = any(change.path in patch.by_hand for patch in change.edit.patches)
            if not (is_by_hand and any(line in decided for _, line in lines)):
                yield Fault(change.path, lines)


def _after_dropped_patches(ledger: Ledger, claim: Claim) -> Iterator[_SingleChange]:
    """Yield what the carried patches change in the files that a dropped one changes too."""
    repo, read = ledger.repo, ledger.reader.of
    dropped = {path for patch in claim.live_patches if patch.action == "drop" for path in repo.diffs.of(patch.commit)}
    for edit in claim.edits if dropped else ():
        for patch in edit.patches:
            parent = repo.objects.parent_tree(repo.objects.commit(patch.commit))
            for path, (old, new) in repo.diffs.of(patch.commit).items():
                is_wanted = old and new and path in dropped and not is_derived(path)
                if is_wanted and old != repo.objects.file(edit.before, path):
                    yield _SingleChange(edit, path, parent, read(path, old), read(path, new))


def _recorded_edits(ledger: Ledger, claim: Claim) -> Iterator[_SingleChange]:
    """Yield what the recorded resolutions that were used change in a file."""
    for edit in claim.edits:
        for path, record in recorded_files(ledger, edit.patches):
            old, new = (ledger.reader.at(record, f"{side}/{path}") for side in ("before", "after"))
            yield _SingleChange(edit, path, edit.before, old, new, is_recorded=True)


def _defeated_record(ledger: Ledger, claim: Claim, change: _SingleChange) -> list[bytes]:
    """Return the lines of a record that upstream's later changes leave without effect."""
    before, result = (ledger.reader.at(tree, change.path) for tree in (change.edit.before, claim.result))
    return ineffective_in_record(change.path, change.old, change.new, before, result)


def _misplaced_in(ledger: Ledger, change: _SingleChange, tree: str) -> list[tuple[str, bytes]]:
    path, read = change.path, ledger.reader.at
    moved = moved_blocks(ledger.repo, ledger.reader, change.base, tree, path)
    versions = Versions(change.old, change.new, read(change.edit.before, path), read(tree, path))
    return in_alike_blocks(versions, moved, has_all_changes=False, decided=frozenset())


def _by_whole_change(ledger: Ledger, claim: Claim) -> Iterator[Fault]:
    for path, successor in stranded_files(ledger, claim):
        heading = f"(its folder has moved, as to {successor})".encode(errors="replace")
        yield Fault(path, [(" ", heading), ("+", EXISTS)])
    for path, settings in repeated_godebug(ledger, claim):
        yield Fault(path, [("+", line) for line in settings], "ineffective")
    for both in changed_by_both(ledger, claim):
        yield from _in_merged_files(ledger, claim, both)
        yield from _in_renamed_files(ledger, claim, both)


def _in_merged_files(ledger: Ledger, claim: Claim, both: BothChanged) -> Iterator[Fault]:
    """Check the files into which git has merged both sides' changes."""
    emptied: set[str] = set()
    for file in merged_files(ledger, claim, both):
        base, upstream, fork, _ = file.versions
        if has_lost_most_code(base, upstream) or has_lost_most_code(base, fork):
            emptied.update(file.names)
        check = partial(_in_other_blocks, ledger, claim, both.before, file)
        # What people decided is slow to find, and seldom needed.
        if check(has_all_changes=True, decided=frozenset()) and not _is_owned(claim, file.path):
            has_all_changes = not any(_may_lack_changes(ledger, claim, name) for name in file.names)
            if found := check(has_all_changes=has_all_changes, decided=decided_lines(ledger, claim, file.names)):
                yield found
        if lines := ineffective_lines(ledger, claim, file):
            yield Fault(file.path, [("+", line) for line in lines], "ineffective")
    yield from _in_remnants(ledger, claim, both, emptied)


def _in_renamed_files(ledger: Ledger, claim: Claim, both: BothChanged) -> Iterator[Fault]:
    """Check the files that one side changes and the other no longer has under their names."""
    (before, after, files, _), onto = both, claim.plan.onto.commit
    by_fork = {path: Change(base, fork) for path, (base, upstream, fork) in files.items() if fork and not upstream}
    by_upstream = {
        path: Change(base, upstream) for path, (base, upstream, fork) in files.items() if upstream and not fork
    }
    alike = [
        *_in_other_files(ledger, claim, by_fork, before, onto),
        *_in_other_files(ledger, claim, by_upstream, before, after),
    ]
    yield from alike
    in_copies = partial(_in_copies, ledger, claim, before, {found.path for found in alike})
    yield from in_copies(by_fork, Route(source_of(ledger, claim, before), onto))
    if claim.plan.fork:
        yield from in_copies(by_upstream, Route(claim.start, claim.plan.branch.commit))


def _in_other_blocks(
    ledger: Ledger, claim: Claim, before: str, file: MergedFile, *, has_all_changes: bool, decided: Set[bytes]
) -> Fault | None:
    """Check one file that both sides have changed since the tree `before`."""
    moved = moved_blocks(ledger.repo, ledger.reader, before, claim.result, file.path)
    base, upstream, fork, merged = file.versions
    lines: list[tuple[str, bytes]] = []
    for sides in ((fork, upstream), (upstream, fork)):
        lines += in_alike_blocks(
            Versions(base, *sides, merged), moved, has_all_changes=has_all_changes, decided=decided
        )
    return Fault(file.path, lines) if lines else None


def _in_other_files(ledger: Ledger, claim: Claim, changes: Changes, base: str, other: str) -> Iterator[Fault]:
    for path, target, made in in_alike_files(ledger, changes, base, other, claim.result):
        decided = decided_lines(ledger, claim, [path, target])
        if lines := [("+" if count > 0 else "-", line) for line, count in made.items() if line not in decided]:
            yield Fault(target, [(" ", f"(written for {path})".encode(errors="replace")), *lines])


def _in_copies(
    ledger: Ledger, claim: Claim, base: str, shown: Set[str], changes: Changes, route: Route
) -> Iterator[Fault]:
    """Check that each change is in the file to which its history leads, and not only in a copy that is not `shown`."""
    for path, successor, lacking in passed_over(ledger.repo, ledger.reader, changes, base, route, claim.result):
        copy = ledger.renames(base, route.target)[path]
        if copy not in shown:
            yield from _only_in_copy(ledger, claim, (path, copy, successor), changes[path], lacking)


def _in_remnants(ledger: Ledger, claim: Claim, both: BothChanged, paths: Set[str]) -> Iterator[Fault]:
    """Check that no change of either side is only in what the other has left of a file at one of these paths."""
    kept = {path: stages for path, stages in both.files.items() if path in paths and all(stages)}
    sides = [(claim.plan.onto.commit, {path: Change(base, fork) for path, (base, _, fork) in kept.items()})]
    if claim.plan.fork:
        sides.append((both.after, {path: Change(base, upstream) for path, (base, upstream, _) in kept.items()}))
    for other, changes in sides:
        for path, successor, lacking in left_behind(
            ledger.repo, ledger.reader, changes, both.before, other, claim.result
        ):
            yield from _only_in_copy(ledger, claim, (path, path, successor), changes[path], lacking)


def _only_in_copy(
    ledger: Ledger, claim: Claim, names: tuple[str, str, str], change: Change, lacking: Delta
) -> Iterator[Fault]:
    """Yield the part of a change that a file's copy has and its successor lacks. `names` are those of the three."""
    path, copy, successor = names
    old, new = (ledger.reader.of(path, side) for side in change)
    # A change that is nowhere, such as a dropped patch's, is for the ledger to judge.
    has = made_in(old, new, ledger.reader.at(claim.result, copy))
    decided = decided_lines(ledger, claim, names)
    made = ((line, n) for line, n in lacking.items() if line in has and line not in decided)
    if lines := [("-" if count > 0 else "+", line) for line, count in made]:
        yield Fault(successor, [(" ", f"(only in {copy})".encode(errors="replace")), *lines])


def _may_lack_changes(ledger: Ledger, claim: Claim, path: str) -> bool:
    """Return whether a step, or a patch that did not merely come out empty and is dropped, changed a file."""
    diffs = ledger.repo.diffs
    dropped = (patch for patch in claim.live_patches if patch.action == "drop" and patch.reason != "empty")
    steps = (edit for edit in claim.edits if edit.maker == "step")
    return (
        any(path in diffs.of(patch.commit) for patch in dropped)
        or any(path in diffs.between(edit.before, edit.after) for edit in steps)
        or any(file.path == path and file.deferred_to for patch in claim.patches for file in patch.automatic)
    )


def _is_owned(claim: Claim, path: str) -> bool:
    """Return whether a file is the fork's own, and so has none of upstream's changes."""
    return any(file.path == path and file.rule == "owned" for patch in claim.patches for file in patch.automatic)
