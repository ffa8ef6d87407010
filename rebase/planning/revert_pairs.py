"""Patches that exactly undo each other. Such a pair adds nothing to the fork, so its halves must share one fate."""

from collections.abc import Callable

from ...core.git import Changes
from ...core.text import short
from ..model import Patch


def cancel_reverts(patches: list[Patch], changes_of: Callable[[str], Changes]) -> list[Patch]:
    """`patches` are in replay order, and all are part of the fork's tree."""
    result = list(patches)
    unpaired: dict[frozenset[object], int] = {}
    for index, patch in enumerate(patches):
        changes = changes_of(patch.commit)
        earlier = unpaired.pop(frozenset((path, change.inverse()) for path, change in changes.items()), None)
        if earlier is not None:
            result[earlier], result[index] = _cancel(patches[earlier], patch)
        elif changes:
            unpaired[frozenset(changes.items())] = index
    return result


def _cancel(first: Patch, undo: Patch) -> tuple[Patch, Patch]:
    if (first.forced and first.action != "drop") or (undo.forced and undo.action != "drop"):
        return first, undo
    if first.action != "drop" and undo.action == "drop" and undo.reason != "upstream":
        return first.noted(f"{short(undo.commit)} undid this patch and is dropped, so the change comes back."), undo
    if undo.action != "drop":
        stays = ", and would now undo upstream's own change" if first.reason == "upstream" else ""
        undo = undo.dropped("reverted", f"it only undoes {short(first.commit)}{stays}")
    if first.action != "drop":
        first = first.dropped("reverted", f"{short(undo.commit)} undoes it")
    return first, undo
