"""Checking that the hand edits of vendored files are in the result, since the rest of `vendor` is Go's to write."""

from collections.abc import Iterator
from posixpath import dirname

from ...core.git import Change, Entry, Repository
from ...core.go.vendor_originals import VendorOriginals
from ...core.go.vendored import HandEdit
from .alike_blocks import Versions, in_alike_blocks
from .claim import Claim
from .deletions import code_of
from .lines import Delta, LineReader, inverse


def lost_edits(repo: Repository, claim: Claim) -> Iterator[tuple[str, Delta]]:
    """Yield the path of each hand edit that the result lacks, with the lines by which it is wrong.

    An added file is lost with its package, since nothing builds it then.
    """
    plan, files, reader = claim.plan, VendorOriginals(repo), LineReader(repo)
    patches = [plan.branch.commit] if plan.fork else [patch.commit for patch in claim.live_patches]
    for edit in claim.vendor_edits:
        result = repo.objects.file(claim.result, edit.path)
        is_orphaned = edit.original is None and files.is_orphaned(claim.result, edit.path, (plan.onto.commit, *patches))
        is_lost = is_orphaned or not _has_edit(repo, edit, result) or _is_elsewhere(repo, reader, claim, edit)
        if is_lost and (not is_a_persons(repo, claim, edit.path) or _is_wiped(files, claim, edit.path)):
            yield edit.path, inverse(reader.delta(edit.path, Change(edit.old, edit.new)))


def _is_elsewhere(repo: Repository, reader: LineReader, claim: Claim, edit: HandEdit) -> bool:
    """Return whether an edit is only in a block that looks like its own, or its deleted file has a new name."""
    old, new = (reader.of(edit.path, side) for side in (edit.old, edit.new))
    if edit.edited:
        now = reader.at(claim.result, edit.path)
        return bool(in_alike_blocks(Versions(old, new, now, now), lambda _: (), has_all_changes=True, decided=set()))
    code = {*code_of(edit.path, old)} - {b""}
    # A file that was there beside the deleted one is no successor of it.
    before, after = (repo.objects.files_in(tree, dirname(edit.path)) for tree in (claim.start, claim.result))
    added = (code_of(path, reader.of(path, file)) for path, file in after.items() if path not in before)
    return any(2 * len(code.intersection(lines)) > len(code) for lines in added)


def _is_wiped(files: VendorOriginals, claim: Claim, path: str) -> bool:
    """Return whether a file is just as Go vendors it, and was in no conflict. Vendoring again is no decision."""
    if any(path in patch.by_hand for patch in claim.patches):
        return False
    originals = files.originals(claim.result, [path])
    return path in originals and originals[path] == files.vendored(claim.result, path)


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
