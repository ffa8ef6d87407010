"""The lines of a dropped patch that the fork took back and then changed in the same way again.

The fork's tree has such a change from the later patch, so dropping the earlier one is no excuse for its absence.
"""

from collections.abc import Set

from ...core.git import Change
from .claim import Claim, holds_changes_of_merges
from .ledger import Ledger
from .lines import Delta, is_significant, neighbours


def made_again(ledger: Ledger, claim: Claim, left_out: Set[str], patch: str, path: str) -> Delta:
    """Return the part of a left-out patch's change to a file that a wanted patch was the last to make."""
    repo, reader = ledger.repo, ledger.reader
    own = repo.diffs.of(patch)[path]
    commits = [other.commit for other in claim.live_patches if path in repo.diffs.of(other.commit)]
    later = commits[commits.index(patch) + 1 :] if patch in commits else []
    last_writers = {line: commit for commit in later for line in reader.delta(path, repo.diffs.of(commit)[path])}
    of_merges = {other.commit for other in claim.live_patches if holds_changes_of_merges(other)}
    found: Delta = {}
    for line, count in reader.delta(path, own).items():
        writer = last_writers.get(line)
        if writer is None or writer in left_out or writer in of_merges or not is_significant(line):
            continue
        change = repo.diffs.of(writer)[path]
        # Equal counts before and after show that the change was taken back in between, and that it is the fork's now.
        before, after = ([reader.of(path, side).count(line) for side in sides] for sides in (own, change))
        if (
            before == after
            and reader.at(claim.plan.branch.commit, path).count(line) == after[-1]
            and _is_same_place(ledger, path, line, own, change)
            and repo.history.is_ancestor(patch, writer)
        ):
            found[line] = count
    return found


def _is_same_place(ledger: Ledger, path: str, line: bytes, first: Change, second: Change) -> bool:
    """Return whether two changes add or remove a line next to the same line."""

    def changed_pairs(change: Change) -> set[tuple[bytes, bytes]]:
        old, new = (neighbours(ledger.reader.of(path, side)) for side in change)
        return {pair for pair in (old - new) + (new - old) if line in pair}

    one, other = changed_pairs(first), changed_pairs(second)
    return one == other or not one.isdisjoint(other)
