"""What becomes of a superseded patch whose change another patch made too. It is picked if that one is given up."""

from collections.abc import Iterable, Set

from ..model import Patch
from ..series import messages as series_messages
from . import messages


def is_repeat(patch: Patch) -> bool:
    """Return whether a patch is dropped only because others have its change."""
    return series_messages.REPEATED.matches(patch.typed_evidence)


def repeated_commits(repeat: Patch) -> list[str]:
    """Return the patches that have a repeat's change."""
    assert repeat.typed_evidence is not None
    return repeat.typed_evidence.fields["commits"]


def discarded_for_good(repeat: Patch) -> Patch:
    """Return a repeat that stays dropped whatever becomes of the others."""
    assert repeat.typed_evidence is not None
    return repeat.with_evidence(series_messages.DISCARDED_BY_MERGE(merge=repeat.typed_evidence.fields["merge"]))


def picked_if_needed(repeat: Patch, given_up: Set[str], patches: Iterable[Patch]) -> Patch:
    """Return a repeat as a pick if a patch that has its change is `given_up`, unless the fork undid that change."""
    reverts = (patch.typed_evidence for patch in patches if messages.ONLY_UNDOES.matches(patch.typed_evidence))
    undone = {evidence.fields["commit"] for evidence in reverts if evidence}
    gone = [commit for commit in repeated_commits(repeat) if commit in given_up - undone]
    return Patch(repeat.commit, repeat.subject).with_evidence(messages.STANDS_IN(commits=gone)) if gone else repeat
