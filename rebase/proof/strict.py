"""The stops of a strict run: one for each file of which anything is named for review."""

from collections.abc import Iterator

from ...core.git import Repository
from ...core.go.derived import is_derived
from .claim import Claim
from .model import Difference, Proof

# These rules choose one side of a conflict, and no setting has asked them to.
_GUESSES = ("deleted", "moved-folder")
# The notes that say that the result lacks a change of a patch's, or of upstream's because of that patch.
_LEFT_OUT = (
    "revert-pair-would-undo-upstream",
    "only-undoes-backports",
    "undoing-left-out",
    "undoes-upstream-revert",
    "reverts-merge-of-upstream",
    "skipped-as-recorded",
    "change-not-regenerated",
)


def strict_differences(repo: Repository, claim: Claim, proof: Proof) -> Iterator[Difference]:
    """Yield a difference for each such file, with the patches that it is named for."""
    patches = {patch.commit for patch in claim.patches}
    by_path: dict[str, dict[str, None]] = {}
    for path, commit in _named(repo, claim, proof):
        by_path.setdefault(path, {})[commit] = None
    for path, commits in by_path.items():
        yield Difference(path, "strict", commits=tuple(commit for commit in commits if commit in patches))


def _named(repo: Repository, claim: Claim, proof: Proof) -> Iterator[tuple[str, str]]:
    yield from ((one.path, one.commit) for one in (*proof.overwritten, *proof.reworked, *proof.inexact))
    for patch in claim.patches:
        yield from ((file.path, patch.commit) for file in patch.automatic if file.rule in _GUESSES)
        if any(note and note.code in _LEFT_OUT for note in (patch.typed_evidence, *patch.typed_notes)):
            yield from ((path, patch.commit) for path in repo.diffs.of(patch.commit) if not is_derived(path))
