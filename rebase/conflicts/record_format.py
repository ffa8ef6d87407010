"""What a recorded resolution holds, and how its patch and its conflicts are known again.

A record is a commit whose tree holds `resolution.json`, and the folders `before/` and `after/` with the files that the
person changed. Stored records are matched by digests, so what goes into a digest must never change.
"""

import hashlib
import re
from typing import NamedTuple

from msgspec import Struct

from ...core.git import Commit, Entry, Merge, Repository, Stages, person

_MARKED_CONFLICT = re.compile(rb"^<{7} HEAD\r?\n.*?^>{7} patch\r?$", re.MULTILINE | re.DOTALL)


class Index(Struct, frozen=True):
    """The content of `resolution.json`."""

    version: int
    # The patch's author line, subject and changed lines, which a rebase does not change.
    patch: str
    # By path, a digest of each conflict in the file.
    conflicts: dict[str, list[str]]
    # The other files that the person changed.
    others: list[str]
    skipped: bool = False
    # For a skip, by path, how often the target had each line that was left out. None stands for just the conflicts.
    omitted: dict[str, dict[str, int]] | None = None
    # The lines that were left out of one file and that another had, by that file.
    elsewhere: dict[str, list[str]] | None = None


class RecordedResolution(NamedTuple):
    """What a person did at one stop."""

    # The name of its ref. It comes from the content, so that two people's records never contend for a ref.
    id: str
    commit: Commit
    content: Index

    @property
    def by(self) -> str:
        """The name and address of the person."""
        return self.commit.decode(person(self.commit.author))

    @property
    def subject(self) -> str:
        """The subject of the patch."""
        return self.commit.subject

    @property
    def skipped(self) -> bool:
        """Whether the person skipped the patch rather than resolving it."""
        return self.content.skipped

    @property
    def reason(self) -> str:
        """The reason that the person gave for a skip, if any."""
        return self.commit.text.partition("\n\n")[2].strip()

    @property
    def conflicts(self) -> list[str]:
        """The files that were in conflict."""
        return list(self.content.conflicts)

    @property
    def others(self) -> list[str]:
        """The files that had no conflict, and that the person changed too."""
        return self.content.others


class FileConflict(NamedTuple):
    """The conflicts of one file, in a form that depends on no git setting."""

    digests: list[str]
    # The file with markers, or None if the conflict is not between lines.
    marked: Entry | None


def identity_of(repo: Repository, patch: Commit) -> str:
    """Return what identifies a patch across rebases.

    That includes its changed lines, so that a skip does not cover what was added to the patch later.
    """
    changes = repo.diffs.of(patch.id)
    hunks = repo.diffs.hunks(repo.objects.parent_tree(patch), patch.tree, changes)
    # A file without hunks, such as a binary one, counts by its blob.
    content = [
        (path, [(hunk.removed, hunk.added) for hunk in file_hunks] or changes[path].new)
        for path, file_hunks in sorted(hunks.items())
    ]
    return f"{patch.decode(patch.author)} {patch.subject} {_digest(ascii(content).encode())}"


def conflicts_of(repo: Repository, merge: Merge) -> dict[str, FileConflict]:
    """Return the conflicts of a merge, by path."""
    return {path: _file_conflict(repo, stages, merge) for path, stages in merge.conflicts.items()}


def _file_conflict(repo: Repository, stages: Stages, merge: Merge) -> FileConflict:
    objects = repo.objects
    base, ours, theirs = stages
    if ours and theirs and all(side is None or side.is_file for side in stages):
        text = repo.merges.with_markers(*(objects.read(side.id) if side else b"" for side in stages))
        if marked := _MARKED_CONFLICT.findall(text):
            mode = theirs.mode if base and ours.mode == base.mode else ours.mode
            return FileConflict(list(map(_digest, marked)), Entry(mode, objects.write("blob", text)))
    # A conflict with no stages, such as a split folder, is the same only if the whole tree is.
    sides = [tuple(side) if side else None for side in stages] if any(stages) else merge.tree
    return FileConflict([_digest(repr(sides).encode())], None)


def merges_more(repo: Repository, merge: Merge, ours: str) -> bool:
    """Return whether a merge changes the tree `ours` outside its conflicts."""
    return repo.merges.take_side(merge, "ours") != ours


def digests_of(conflicts: dict[str, FileConflict]) -> dict[str, list[str]]:
    """Return the digests of each file's conflicts, as a record stores them."""
    return {path: conflict.digests for path, conflict in conflicts.items()}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def is_safe_path(path: str) -> bool:
    """Return whether a path stays in the worktree and out of .git. A record may have been fetched from anyone."""
    return path == "." or not {"", ".", "..", ".git"} & set(path.lower().split("/"))
