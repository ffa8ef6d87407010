"""Running the proof: the comparison, and then what is left of it."""

from typing import get_args

from msgspec.structs import replace

from ...core.git import Repository
from .after_people import undone_choices
from .claim import Claim
from .comparison import compare
from .differences import differences
from .discarded import discarded_lines
from .inexact import inexact_changes
from .ledger import Ledger
from .model import Difference, InexactChange, InexactKind, Proof
from .overwritten import overwritten_lines
from .regenerated import lost_by_steps
from .reordered import reordered_lines
from .reworked import reworked_lines
from .strict import strict_differences


def prove(repo: Repository, claim: Claim) -> Proof:
    """Compare a result with the expected tree. Return the differences that have no cause, and what else to review."""
    ledger = _compared(repo, claim)
    reordered = list(reordered_lines(ledger, claim))
    found = [*_without_cause(ledger, claim), *(one for one in reordered if isinstance(one, Difference))]
    inexact = [*inexact_changes(ledger, claim, found), *(one for one in reordered if isinstance(one, InexactChange))]
    overwritten = [*overwritten_lines(ledger, claim), *discarded_lines(ledger, claim)]
    overwritten += lost_by_steps(ledger, claim, {(one.path, one.commit) for one in overwritten})
    proof = Proof(
        files=len(ledger.expected.changed | ledger.accounts.keys()),
        differences=tuple(found),
        overwritten=tuple(overwritten),
        reworked=tuple(reworked_lines(ledger, claim)),
        inexact=tuple(sorted(inexact, key=lambda one: get_args(InexactKind).index(one.kind))),
    )
    stops = strict_differences(repo, claim, proof) if claim.settings.strict else ()
    return replace(proof, differences=(*found, *stops))


def unexplained_differences(repo: Repository, claim: Claim) -> list[Difference]:
    """Return just the differences that have no cause."""
    return _without_cause(_compared(repo, claim), claim)


def _compared(repo: Repository, claim: Claim) -> Ledger:
    return compare(repo, claim, [patch for patch in claim.live_patches if patch.action == "drop"])


def _without_cause(ledger: Ledger, claim: Claim) -> list[Difference]:
    found = list(differences(ledger, claim))
    shown = {(one.path, one.kind) for one in found}
    return found + [one for one in undone_choices(ledger, claim) if (one.path, one.kind) not in shown]
