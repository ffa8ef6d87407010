"""Running the proof: the comparison, and then what is left of it."""

from collections.abc import Iterator

from msgspec.structs import replace

from ...core.git import Repository
from ...core.go.derived import is_derived
from .after_people import undone_choices
from .claim import Claim
from .comparison import compare
from .differences import differences
from .inexact import inexact_changes
from .ledger import Ledger
from .model import Difference, Proof
from .overwritten import overwritten_lines
from .reworked import reworked_lines

# These rules choose one side of a conflict, and no setting has asked them to.
_GUESSES = ("deleted", "moved-folder")
# The notes for a patch that undid a backport, and is not allowed to undo upstream's own change.
_KEPT_UPSTREAMS_FIX = ("revert-pair-would-undo-upstream", "only-undoes-backports", "undoing-left-out")


def prove(repo: Repository, claim: Claim) -> Proof:
    """Compare a result with the expected tree. Return the differences that have no cause, and what else to review."""
    ledger = _compared(repo, claim)
    found = _without_cause(ledger, claim)
    proof = Proof(
        files=len(ledger.expected.changed | ledger.accounts.keys()),
        differences=tuple(found),
        overwritten=tuple(overwritten_lines(ledger, claim)),
        reworked=tuple(reworked_lines(ledger, claim)),
        inexact=tuple(inexact_changes(ledger, claim, found)),
    )
    return replace(proof, differences=(*found, *_named(repo, claim, proof))) if claim.settings.strict else proof


def unexplained_differences(repo: Repository, claim: Claim) -> list[Difference]:
    """Return just the differences that have no cause."""
    return _without_cause(_compared(repo, claim), claim)


def _compared(repo: Repository, claim: Claim) -> Ledger:
    return compare(repo, claim, [patch for patch in claim.live_patches if patch.action == "drop"])


def _without_cause(ledger: Ledger, claim: Claim) -> list[Difference]:
    found = list(differences(ledger, claim))
    shown = {(one.path, one.kind) for one in found}
    return found + [one for one in undone_choices(ledger, claim) if (one.path, one.kind) not in shown]


def _named(repo: Repository, claim: Claim, proof: Proof) -> Iterator[Difference]:
    """Yield a difference for each file of which anything is named for review."""
    patches = {patch.commit for patch in claim.patches}
    named = [(one.path, one.commit) for one in (*proof.overwritten, *proof.reworked, *proof.inexact)]
    named += ((file.path, patch.commit) for patch in claim.patches for file in patch.automatic if file.rule in _GUESSES)
    for patch in claim.patches:
        if any(note and note.code in _KEPT_UPSTREAMS_FIX for note in (patch.typed_evidence, *patch.typed_notes)):
            named += ((path, patch.commit) for path in repo.diffs.of(patch.commit) if not is_derived(path))
    by_path: dict[str, dict[str, None]] = {}
    for path, commit in named:
        by_path.setdefault(path, {})[commit] = None
    for path, commits in by_path.items():
        yield Difference(path, "strict", commits=tuple(filter(patches.__contains__, commits)))
