"""Checking the vendored lines that a dropped patch shares with a wanted commit on another branch.

The ledger leaves most of `vendor` to Go, and the list of hand edits rests on the plan. So these lines are looked for
in the result itself.
"""

from collections.abc import Iterator
from functools import partial

from ...core.git import Commit
from ...core.go.derived import VENDOR_LIST, vendoring_folder
from ..model import deferred_paths
from .causes.go_modules import VendorLists
from .causes.people import left_out_by_choice, shared_lines
from .claim import Claim
from .ledger import Ledger
from .lines import Delta, delta, overlap, total
from .vendor_edits import is_a_persons


def lost_shared_lines(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, Delta]]:
    """Yield each vendored file that lacks such a change, with the lines by which it is wrong."""
    repo, left_out = ledger.repo, left_out_by_choice(claim)
    if not (claim.plan.fork and left_out):
        return
    shared, lists = shared_lines(repo, claim, left_out), VendorLists(ledger)
    # A person has the last word on these, or in a forecast, a step that has not run.
    undecided = {path for patch in claim.patches for path in patch.by_hand}
    undecided.update(deferred_paths(claim.patches) if claim.is_forecast else ())
    # Nothing of the fork's is lost from a file that is as the fork has it.
    differing = repo.diffs.between(claim.plan.branch.commit, claim.result).keys() - undecided
    found: dict[str, Delta] = {}
    for patch in sorted(left_out - {claim.plan.merge_changes}):
        for path in sorted(differing & shared.common_paths(patch)):
            if vendoring_folder(path) is not None and not path.endswith(VENDOR_LIST):
                lines = shared.of(patch, path, partial(_outlasts_vendoring, ledger, claim, lists, path))
                found[path] = found.get(path, {}) | lines
    for path, lines in found.items():
        if lines and (wrong := _lacking(ledger, claim, path, lines)) and not is_a_persons(repo, claim, path):
            yield path, wrong


def _outlasts_vendoring(ledger: Ledger, claim: Claim, lists: VendorLists, path: str, commit: Commit) -> bool:
    """Return whether a commit edits a file by hand, or vendors it from the version that the result has too."""
    objects = ledger.repo.objects
    before, after, result = (
        lists.section(tree, path) for tree in (objects.parent_tree(commit), commit.tree, claim.result)
    )
    return before == after or (after[:1] == result[:1] and objects.file(claim.result, path) is not None)


def _lacking(ledger: Ledger, claim: Claim, path: str, lines: Delta) -> Delta:
    """Return the part of a change by which the result is short of the old tip, and has not gone beyond the new base."""
    result, tip, onto = (
        ledger.reader.at(tree, path) for tree in (claim.result, claim.plan.branch.commit, claim.plan.onto.commit)
    )
    short, made = delta(result, tip), delta(onto, result)
    unmade = {line: overlap(count, count - made.get(line, 0)) for line, count in lines.items()}
    return total({line: -overlap(count, short.get(line, 0)) for line, count in unmade.items()})
