"""Deletions that had no effect because the other side moved the lines. Git takes both sides to have deleted them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import filterfalse
from typing import NamedTuple

from ...core.git import Change, Changes, Entry
from ..model import Patch
from .causes.people import left_out_by_choice
from .claim import Claim, is_upstreams_own
from .decided import decided_lines, was_resolved
from .deletions import Deletion, bare
from .ledger import Ledger
from .lines import Lines
from .moved_code import MergeSides, MoveSearch
from .moved_imports import old_imports
from .shared_bases import changed_by_both, changed_without

# The name is the last part of the path, other than a major version.
_BLANK_IMPORT = re.compile(rb'(?:import |\t)_ "(?:[^"]*?/)??(?P<name>[^"/]+?)(?:[./]v\d+)?"')
# These rules merge what both sides did, and so decide nothing about a file as a whole.
_MERGING_RULES = ("deleted", "imports", "go-lines", "recorded")


class Revived(NamedTuple):
    """Lines that one side deletes from a file, and that the result has in another place."""

    # The patch that deletes them or, if upstream does, the one that moves them.
    patch: str
    old_path: str
    path: str
    lines: Lines
    is_upstreams: bool


def revived_lines(ledger: Ledger, claim: Claim) -> Iterable[Revived]:
    """Return each deletion of either side that the result lacks, unless a person has seen to those lines."""
    return {(found.path, *found.lines): found for found in _revived(ledger, claim)}.values()


def _revived(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    plan = claim.plan
    picks = list(filter(is_upstreams_own, claim.patches))
    chosen = left_out_by_choice(claim)
    for before, after, files, undoing in (*changed_by_both(ledger, claim), *changed_without(ledger, claim, chosen)):
        left_out = undoing.union(chosen)
        searches = {False: MergeSides(before, after, plan.onto.commit, plan.upstream_range)}
        if plan.fork:
            searches[True] = MergeSides(before, plan.onto.commit, after, (plan.branch.commit, f"^{plan.fork_point}"))
        for is_upstreams, sides in searches.items():
            changes = {
                path: Change(base, (ours if is_upstreams else theirs) or _renamed(ledger, sides, path))
                for path, (base, ours, theirs) in files.items()
            }
            for path, line in _moved_imports(ledger, claim.result, sides, changes):
                deletion = Deletion(path, [line], {bare(line)})
                if patch := _undecided_patch(ledger, claim, deletion, [], left_out):
                    yield Revived(patch, path, path, [line], is_upstreams)
            for old in old_imports(ledger, claim.result, sides, changes):
                deletion = Deletion(old.old_path, [old.replaced], {bare(old.replaced)})
                # Whoever resolved the import's own file was not shown the other.
                last = _last_patch(ledger, claim, deletion)
                is_wanted = last is not None and last.commit not in left_out and last not in picks
                if last and is_wanted and old.line not in decided_lines(ledger, claim, [old.path]):
                    yield Revived(last.commit, old.old_path, old.path, [old.line], is_upstreams)
            search = MoveSearch(ledger, claim.result, sides, changes)
            for deletion in filterfalse(search.had_effect, search.deletions):
                places = list(search.places(deletion))
                # The fork's own code is written on purpose, so one line of it shows no move.
                is_sought = len(deletion.code) > 1 if is_upstreams else plan.fork or search.was_removed(deletion)
                # Once both sides have made a deletion by the same commit, either may write such code again.
                if not places and is_sought and _last_patch(ledger, claim, deletion) not in picks:
                    places = search.places_by_name(deletion)
                if places and (patch := _undecided_patch(ledger, claim, deletion, places, left_out)):
                    yield from (Revived(patch, deletion.path, place, deletion.lines, is_upstreams) for place in places)


def _renamed(ledger: Ledger, sides: MergeSides, path: str) -> Entry | None:
    """Return the deleting side's version of a file that it has under another name, if it has one."""
    name = ledger.renames(sides.base, sides.deleting).get(path)
    return ledger.repo.objects.file(sides.deleting, name) if name else None


def _moved_imports(ledger: Ledger, result: str, sides: MergeSides, changes: Changes) -> Iterator[tuple[str, bytes]]:
    """Yield each blank import of the result whose package one side does without, and the other gave a new path."""

    def imports(lines: Iterable[bytes]) -> dict[bytes, bytes]:
        return {line: found["name"] for line in lines if (found := _BLANK_IMPORT.match(line))}

    for path, change in changes.items():
        made = ledger.reader.delta(path, change) if path.endswith(".go") else {}
        removed, added = (imports(line for line, count in made.items() if count * sign > 0) for sign in (-1, 1))
        if names := set(removed.values()) - set(added.values()):
            old, moved, kept = (imports(ledger.reader.at(tree, path)) for tree in (sides.base, sides.moving, result))
            left = {name for line, name in removed.items() if line not in moved}
            yield from (
                (path, line) for line in kept if line in moved and line not in old and kept[line] in names & left
            )


def _last_patch(ledger: Ledger, claim: Claim, deletion: Deletion) -> Patch | None:
    """Return the last patch that removes any of a deletion's lines, or else that changes their file."""
    path, diffs = deletion.path, ledger.repo.diffs
    changing = [patch for patch in reversed(claim.live_patches) if path in diffs.of(patch.commit)]

    def removes(patch: Patch) -> bool:
        made = ledger.reader.delta(path, diffs.of(patch.commit)[path])
        return any(made.get(line, 0) < 0 for line in deletion.lines if bare(line) in deletion.code)

    return next(filter(removes, changing), changing[0] if changing else None)


def _undecided_patch(
    ledger: Ledger, claim: Claim, deletion: Deletion, places: Sequence[str], left_out: Set[str]
) -> str | None:
    """Return the patch that is concerned with a deletion, unless a person or a rule has decided on the lines."""
    path, patch = deletion.path, _last_patch(ledger, claim, deletion)
    if patch is None or patch.commit in left_out:
        return None
    if any(file.path == path and file.rule not in _MERGING_RULES for file in patch.automatic):
        return None
    decided = decided_lines(ledger, claim, [path, *places]) if was_resolved(patch, path) else ()
    return None if deletion.is_lost(Counter(map(bare, decided)), Counter()) else patch.commit
