"""Comparing a result with the expected tree, and asking each cause in turn."""

from collections.abc import Sequence

from ...core.git import Repository
from ...core.go.derived import is_derived
from ..model import Patch
from .causes import generators, go_modules, moves, people, rules, upstream
from .claim import Claim
from .expected import expected_tree
from .ledger import Ledger


def compare(repo: Repository, claim: Claim, maybe_upstream: Sequence[Patch], *, skip_derived: bool = False) -> Ledger:
    """Return the ledger of a result, with every explained line struck out.

    The lines of the patches `maybe_upstream` may be absent as far as upstream has them. `skip_derived` leaves out
    vendored files and checksums.
    """
    chosen = people.left_out_by_choice(claim)
    ledger = Ledger(repo, expected_tree(repo, claim, chosen), claim.result)
    if not ledger.accounts:
        return ledger
    repo.diffs.load(patch.commit for patch in claim.live_patches)
    for account in ledger.accounts.values():
        account.is_settled = skip_derived and is_derived(account.path)
    # The causes that settle whole files come first, so that those files are never read.
    generators.explain(ledger, claim)
    go_modules.explain(ledger, claim)
    people.explain(ledger, claim, chosen)
    rules.explain(ledger, claim)
    upstream.explain(ledger, claim, [patch for patch in maybe_upstream if patch.commit not in chosen])
    upstream.explain_also_on_release_branch(ledger, claim)
    upstream.explain_reworked_by_fork(ledger, claim)
    rules.explain_moved_folders(ledger, claim)
    moves.explain(ledger)
    rules.explain_combined_lines(ledger, claim)
    rules.explain_deletions(ledger, claim)
    return ledger
