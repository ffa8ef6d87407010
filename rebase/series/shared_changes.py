"""Telling whether two patches make some of the same change."""

from functools import cache

from ...core.git import Change, Commit, Repository, signed_lines
from ...core.go.derived import VENDOR_LIST, is_derived, vendoring_folder

_PUNCTUATION = b" \t\r{}()[],;"


class SharedChanges:
    """Compares patches by the lines that they add and remove."""

    def __init__(self, repo: Repository) -> None:
        self._repo = repo
        self._lines = cache(self._changed_lines)
        self._renames = cache(repo.diffs.renames)

    def between(self, patch: Commit, other: Commit) -> bool:
        """Return whether two patches change a line of one file in the same way. They may know it by two names."""
        objects, diffs = self._repo.objects, self._repo.diffs
        theirs = diffs.of(other.id)
        for path, change in diffs.of(patch.id).items():
            if is_derived(path) and not _may_be_edited_by_hand(path):
                continue
            name = path
            if path not in theirs and all(change) and not is_derived(path) and not objects.file(other.tree, path):
                name = self._other_name(patch, path, other)
            if name in theirs and self._lines(change) & self._lines(theirs[name]):
                return True
        return False

    def _other_name(self, patch: Commit, path: str, other: Commit) -> str:
        """Return the name that a file has in another patch, if that patch edits any file which this one lacks."""
        edited = (
            name for name, change in self._repo.diffs.of(other.id).items() if all(change) and not is_derived(name)
        )
        if all(self._repo.objects.file(patch.tree, name) for name in edited):
            return path
        return self._renames(patch.tree, other.tree).get(path, path)

    def _changed_lines(self, change: Change) -> set[bytes]:
        """Return the lines of a change that hold more than punctuation, and stand-ins for what has no lines."""
        old, new = change
        lines = {b"content " + (new.id.encode() if new else b"")}
        if old and new and old.mode != new.mode:
            lines.add(b"mode " + new.mode.encode())
        if all(entry is None or entry.is_file for entry in change):
            blobs = (entry.id if entry else self._repo.objects.write("blob", b"") for entry in change)
            signed = signed_lines(self._repo.diffs.blob_hunks(*blobs))
            lines.update(line for line in signed if line[1:].translate(None, _PUNCTUATION))
        return lines


def _may_be_edited_by_hand(derived_path: str) -> bool:
    """Return whether a file is vendored code, in which regeneration would not make a patch's change again."""
    return vendoring_folder(derived_path) is not None and not derived_path.endswith(VENDOR_LIST)
