"""Raising the doubts that came with the series, which no comparison with that series can settle."""

from collections.abc import Iterator

from .causes.people import left_out_by_choice
from .claim import Claim
from .ledger import Ledger
from .model import Difference


def open_doubts(ledger: Ledger, claim: Claim) -> Iterator[Difference]:
    """Yield a difference for each doubt that applies, unless a commit of a person's own has changed its file."""
    if not claim.plan.doubts:
        return
    left_out, tip = left_out_by_choice(claim), claim.plan.branch.commit
    # Whoever resolves a conflict has not been shown the doubt yet.
    fixes = (edit for edit in claim.edits if edit.maker == "person" and not edit.patches)
    mended = {path for edit in fixes for path in ledger.repo.diffs.between(edit.before, edit.after)}
    for doubt in claim.plan.doubts:
        if doubt.patch is None or doubt.patch in left_out:
            path = doubt.path
            if not ledger.repo.objects.file(claim.result, path):
                path = ledger.renames(doubt.patch or tip, claim.result).get(path, path)
            if path not in mended:
                commits = (doubt.patch,) if doubt.patch else ()
                yield Difference(path, "export", doubt.lines, doubt.more_lines, commits)
