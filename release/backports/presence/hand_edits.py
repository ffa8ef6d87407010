"""The hand edits with which a commit holds back a part of the module that it updates.

Such a part is in no diff of the commit, so git finds all of the commit on a branch that has the plain update.
"""

from posixpath import join

from ....core.git import Changes, Commit
from ....core.go import derived
from ....core.go.vendor_originals import VendorOriginals


def lost_hand_edits(
    files: VendorOriginals, change: Commit, changes: Changes, differing: Changes, tip: str
) -> tuple[str, ...]:
    """Return the vendored files that a commit keeps from being the module's own, and that are on a tip.

    `changes` are the commit's, and `differing` are those from it to the tip. A module is downloaded only if both
    have the same version of it and yet differ. If that fails, the files count as lost.
    """
    suspects = [
        path
        for path in differing
        if derived.vendoring_folder(path) is not None
        if change.parents and join(derived.module_folder(path), derived.VENDOR_LIST) in changes
        if files.provenance(change.parents[0], path) != files.provenance(change.id, path) == files.provenance(tip, path)
        # A package that only one of them uses is no edit.
        if not (files.is_orphaned(change.id, path, [tip]) or files.is_orphaned(tip, path, [change.id]))
    ]
    originals = files.originals(change.id, suspects)
    return tuple(path for path in suspects if path not in originals or originals[path] == files.vendored(tip, path))
