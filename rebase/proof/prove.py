"""Running the proof: the comparison, and then what is left of it."""

from ...core.git import Repository
from .after_people import undone_choices
from .claim import Claim
from .comparison import compare
from .differences import differences
from .model import Proof
from .overwritten import overwritten_lines
from .reworked import reworked_lines


def prove(repo: Repository, claim: Claim) -> Proof:
    """Compare a result with the expected tree, and return the differences that have no cause."""
    ledger = compare(repo, claim, [patch for patch in claim.live_patches if patch.action == "drop"])
    found = list(differences(ledger, claim))
    shown = {(one.path, one.kind) for one in found}
    found += (one for one in undone_choices(ledger, claim) if (one.path, one.kind) not in shown)
    return Proof(
        files=len(ledger.expected.changed | ledger.accounts.keys()),
        differences=tuple(found),
        overwritten=tuple(overwritten_lines(ledger, claim)),
        reworked=tuple(reworked_lines(ledger, claim)),
    )
