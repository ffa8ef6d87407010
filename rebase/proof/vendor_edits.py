"""Checking that the hand edits of vendored files are in the result, since the rest of `vendor` is Go's to write."""

from collections.abc import Iterator

from ...core.git import Change, Entry, Repository
from ...core.go.vendor_originals import VendorOriginals
from ...core.go.vendored import HandEdit
from .claim import Claim
from .lines import Delta, LineReader, inverse


def lost_edits(repo: Repository, claim: Claim) -> Iterator[tuple[str, Delta]]:
    """Yield the path of each hand edit that the result lacks, with the lines by which it is wrong.

    An added file is lost with its package, since nothing builds it then.
    """
    plan, files = claim.plan, VendorOriginals(repo)
    patches = [plan.branch.commit] if plan.fork else [patch.commit for patch in claim.live_patches]
    for edit in claim.vendor_edits:
        result = repo.objects.file(claim.result, edit.path)
        is_orphaned = edit.original is None and files.is_orphaned(claim.result, edit.path, (plan.onto.commit, *patches))
        if (is_orphaned or not _has_edit(repo, edit, result)) and not is_a_persons(repo, claim, edit.path):
            yield edit.path, inverse(LineReader(repo).delta(edit.path, Change(edit.old, edit.new)))


def unchecked_files(repo: Repository, claim: Claim) -> list[str]:
    """Return the overwritten vendored files of which nobody knows whether they had a hand edit."""
    return [path for path in claim.vendor_unchecked if not is_a_persons(repo, claim, path)]


def _has_edit(repo: Repository, edit: HandEdit, result: Entry | None) -> bool:
    """Return whether making the edit again would change nothing."""
    if result is None or edit.edited is None:
        return result is None and edit.edited is None
    if edit.edited_mode not in (edit.original_mode, result.mode):
        return False
    if edit.edited in (result.id, edit.original):
        return True
    original, now, edited = (
        repo.objects.read(blob) if blob else b"" for blob in (edit.original, result.id, edit.edited)
    )
    return repo.merges.merge_cleanly(original, now, edited) == now


def is_a_persons(repo: Repository, claim: Claim, path: str) -> bool:
    """Return whether a person was the last to change a file."""
    file = repo.objects.file
    last = next((edit for edit in reversed(claim.edits) if file(edit.before, path) != file(edit.after, path)), None)
    return last is not None and last.maker == "person"
