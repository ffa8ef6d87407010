"""Choosing the file for a plain diff that names two, as GNU patch and so quilt do.

Git takes the name of the `+++` line, or the other if that is the start of it, whichever files exist.
"""

from typing import NamedTuple

from ...core.git import Repository
from ...core.notes import Note
from . import messages
from .folder import PatchFile


class Choice(NamedTuple):
    """A patch with a file chosen for each of its diffs, and a note for each choice that is in doubt."""

    patch: PatchFile
    notes: list[Note]


def choices(repo: Repository, patch: PatchFile, tree: str) -> list[Choice]:
    """Return the ways to read a patch: that of GNU patch, and then that of git if it differs."""
    diff = patch.mail.diff
    chosen: dict[str, str] = {}
    notes: list[Note] = []
    gits_notes: list[Note] = []
    for names in patch.doubts.two_names:
        present = [path for path in names.headers if repo.objects.file(tree, path)]
        path = min(present, key=lambda path: (path.count("/"), len(path)), default=names.gits_path)
        adds_file = names.gits_path not in present and names.header + b"@@ -0,0 " in diff
        if path == names.gits_path or adds_file:
            continue
        diff = diff.replace(names.header + b"@@ ", names.headers[path] + b"@@ ", 1)
        chosen[names.gits_path] = path
        if names.gits_path in present:
            notes.append(messages.NAMES_TWO_FILES(chosen=path, other=names.gits_path))
        gits_notes.append(messages.NAMES_TWO_FILES(chosen=names.gits_path, other=path))
    if not chosen:
        return [Choice(patch, [])]
    bare_changes = tuple(one._replace(path=chosen.get(one.path, one.path)) for one in patch.doubts.bare_changes)
    doubts = patch.doubts._replace(bare_changes=bare_changes)
    return [
        Choice(patch._replace(mail=patch.mail._replace(diff=diff), doubts=doubts), notes),
        Choice(patch, gits_notes),
    ]
