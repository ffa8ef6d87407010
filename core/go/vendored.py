"""Hand edits of vendored files, and moving them from one version of a file to another by git's three-way merge."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from ..git import Entry, Repository

# Go writes every vendored file with this mode.
PLAIN_MODE = "100644"


class HandEdit(Struct, frozen=True):
    """A vendored file that differs from its module's own. Each side is a blob id, or None if it lacks the file."""

    path: str
    original: str | None
    edited: str | None
    original_mode: str = PLAIN_MODE
    edited_mode: str = PLAIN_MODE

    @classmethod
    def between(cls, path: str, old: Entry | None, new: Entry | None) -> "HandEdit":
        """Make the edit that turns one file into another."""
        modes = (side.mode if side else PLAIN_MODE for side in (old, new))
        return cls(path, old.id if old else None, new.id if new else None, *modes)

    @property
    def old(self) -> Entry | None:
        """The file without the edit."""
        return Entry(self.original_mode, self.original) if self.original else None

    @property
    def new(self) -> Entry | None:
        """The file with the edit."""
        return Entry(self.edited_mode, self.edited) if self.edited else None

    def inverse(self) -> "HandEdit":
        """Return the edit that undoes this one."""
        return HandEdit.between(self.path, self.new, self.old)


class Merged(NamedTuple):
    """The result of a merge without a conflict. `file` is None if that is no file."""

    file: Entry | None


def merge(repo: Repository, edit: HandEdit, file: Entry | None) -> Merged | None:
    """Make an edit in another version of its file. Return None if they conflict."""
    old, new = edit.old, edit.new
    if file in (old, new):
        return Merged(new)
    if old == new or (file is None and edit.original == edit.edited):
        return Merged(file)
    if not (old and new and file and old.is_file and new.is_file and file.is_file):
        return None
    mode = file.mode if old.mode == new.mode else new.mode
    if old.id == new.id:
        return Merged(Entry(mode, file.id))
    text = repo.merges.merge_cleanly(*(repo.objects.read(side.id) for side in (old, file, new)))
    return None if text is None else Merged(Entry(mode, repo.objects.write("blob", text)))


def undo(repo: Repository, edits: Sequence[HandEdit], undoing: HandEdit) -> list[HandEdit]:
    """Return a file's edits without what `undoing` takes back, as far as that can be taken out of them."""
    return [rest for edit in edits if (rest := _reworked(repo, edit, undoing) or edit).old != rest.new]


def follow(repo: Repository, edits: Sequence[HandEdit], later: HandEdit) -> list[HandEdit]:
    """Return a file's edits with a later one. An edit that it reworks becomes one with it, as no file can have both."""
    for index, edit in enumerate(edits):
        if both := _reworked(repo, edit, later):
            return [*edits[:index], *([both] if both.old != both.new else []), *edits[index + 1 :]]
    return [*edits, later]


def _reworked(repo: Repository, edit: HandEdit, later: HandEdit) -> HandEdit | None:
    """Return the sum of two edits, if the later one changes what the first wrote."""
    merged = merge(repo, later, edit.new)
    if merged is None or merge(repo, edit, merged.file) == merged:
        return None
    return HandEdit.between(edit.path, edit.old, merged.file)
