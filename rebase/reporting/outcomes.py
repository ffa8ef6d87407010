"""What became of each old patch, in the same terms whether kfork made the rebase or someone else did."""

from typing import NamedTuple

from ...core.notes import Note
from ..auditing.model import AuditedPatch
from ..model import Patch


class PatchOutcome(NamedTuple):
    """What the report knows about one old patch."""

    patch: Patch
    # The word in the report's table.
    fate: str
    new_commit: str | None
    # Whether `new_commit` is known to be this patch applied on the new base, rather than a rewrite of it.
    was_applied: bool
    notes: tuple[Note, ...]


def replayed_outcome(patch: Patch) -> PatchOutcome:
    """Return the outcome of a patch of kfork's own rebase, which may not have reached it yet."""
    was_applied = patch.new_commit is not None and patch.outcome is not None
    return PatchOutcome(patch, _replayed_fate(patch), patch.new_commit, was_applied, patch.typed_notes)


def audited_outcome(audited: AuditedPatch) -> PatchOutcome:
    """Return the outcome of a patch of which only the audit tells.

    The planner's notes are left out, because they are about a rebase that nobody ran.
    """
    patch = audited.patch
    fate = patch.reason if patch.action == "drop" else audited.fate
    return PatchOutcome(patch, fate, audited.new_commit, was_applied=audited.fate == "kept", notes=())


def _replayed_fate(patch: Patch) -> str:
    if patch.action == "drop":
        return patch.reason
    if patch.new_commit is None:
        return "conflict" if patch.outcome == "conflict" else "pending"
    if patch.action == "squash":
        return "folded"
    return patch.outcome or ""
