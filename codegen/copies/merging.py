"""Deciding what becomes of one copied file, given its base and upstream's current text. This changes no file."""

import difflib
import os
import re
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from ...core.findings import Finding
from ...core.git import Git, Region, TextMerges
from ...core.go import syntax
from ...core.go.import_merge import merge_go_file, repair_imports
from ...core.notes import Note
from . import messages
from .lock import UpstreamFile
from .reordering import in_order_of

_CONFLICT_MARKER = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)


@dataclass(frozen=True)
class SyncPlan:
    """The state of one copied file, and what a sync does about it."""

    # What the file should hold, with upstream's current text as its new base. None if a person must act first.
    content: bytes | None
    # The rule and the description of its state. None if the file simply equals upstream's.
    rule: str | None = None
    state: Note | None = None
    # What to report once a sync has acted. None if there is nothing that it can do.
    action: Note | None = None
    # The line of the first conflict marker.
    conflict_line: int | None = None
    details: dict[str, object] = field(default_factory=dict[str, object])

    def finding(self, path: str, *, applied: bool) -> Finding | None:
        """Return the finding to report at `path`, if any. `applied` is true for a sync, and false for a check."""
        if self.rule is None:
            return None
        if self.action is None:
            severity = "error" if self.content is None else "note"
            return Finding(self.rule, severity, path, self.conflict_line or 1, str(self.state), self.details)
        if not applied:
            return Finding(self.rule, "error", path, 1, str(messages.NEEDS_SYNC(state=self.state)), self.details)
        message = str(messages.SYNCED(state=self.state, action=self.action))
        if self.conflict_line:
            return Finding("copy-conflict", "error", path, self.conflict_line, message, self.details)
        return Finding("copy-synced", "note", path, 1, message, self.details)


def plan_sync(
    name: str, stored: bytes | None, base: UpstreamFile | None, new: UpstreamFile, *, restore: bool
) -> SyncPlan:
    """Plan the sync of the file `name` to upstream's text `new`.

    `stored` is the file's content, or None if it does not exist. `base` is None if the lock lacks the file. With
    `restore`, a file that was deleted locally is copied again.
    """
    if stored is None:
        if base and not restore:
            return SyncPlan(None, "copy-deleted", messages.DELETED())
        return SyncPlan(new.data, "copy-missing", messages.MISSING(revision=new.revision), messages.COPIED())
    # A checkout may have changed the line ends. They are changed back for the comparison, and kept in the result.
    has_crlf = _has_only_crlf(stored) and b"\r\n" not in new.data
    ours = stored.replace(b"\r\n", b"\n") if has_crlf else stored
    marker_line = first_marker_line(ours)
    if marker_line and not first_marker_line(new.data):
        return SyncPlan(None, "copy-conflict", messages.HAS_MARKERS(), conflict_line=marker_line)
    if base is None:
        if ours == new.data:
            return SyncPlan(stored, "copy-unlocked", messages.NOT_IN_LOCK(), messages.BASE_RECORDED())
        return SyncPlan(None, "copy-unlocked", messages.NEEDS_BASE())
    if base.data == new.data:
        if ours == base.data:
            return SyncPlan(stored)
        return SyncPlan(stored, "copy-edited", messages.EDITED(size=_diff_size(base.data, ours)))
    merged, conflicts = merge(name, ours, base, new)
    return SyncPlan(
        content=merged.replace(b"\n", b"\r\n") if has_crlf else merged,
        rule="copy-drifted",
        state=_describe_drift(ours, base, new, conflicts),
        action=messages.MERGED_WITH_CONFLICTS() if conflicts else messages.MERGED(),
        conflict_line=first_marker_line(merged) if conflicts else None,
        details={"edited": ours != base.data, "conflicts": conflicts},
    )


def _describe_drift(ours: bytes, base: UpstreamFile, new: UpstreamFile, conflicts: int) -> Note:
    """Return a note that says how much upstream's text and the local file have each changed since the base."""
    if ours == base.data:
        edits = messages.NO_LOCAL_EDITS()
    elif conflicts:
        edits = messages.CONFLICTING_EDITS(size=_diff_size(base.data, ours), conflicts=conflicts)
    else:
        edits = messages.LOCAL_EDITS(size=_diff_size(base.data, ours))
    size = _diff_size(base.data, new.data)
    if base.revision == new.revision:
        return messages.DECLARATION_CHANGED(size=size, edits=edits)
    return messages.UPSTREAM_CHANGED(revision=base.revision, size=size, edits=edits)


def _has_only_crlf(data: bytes) -> bool:
    """Return whether there are line ends, and all of them are CRLF."""
    return b"\n" in data and data.count(b"\r\n") == data.count(b"\n")


def first_marker_line(data: bytes) -> int | None:
    """Return the line of a file's first conflict marker, or None if it has none."""
    marker = _CONFLICT_MARKER.search(data)
    return data.count(b"\n", 0, marker.start()) + 1 if marker else None


def _diff_size(old: bytes, new: bytes) -> Note:
    added, removed = changed_lines(old, new)
    return messages.DIFF_SIZE(added=added, removed=removed)


def changed_lines(old: bytes, new: bytes) -> tuple[int, int]:
    """Count the lines that were added, and those that were removed."""
    old_lines = old.split(b"\n")
    new_lines = new.split(b"\n")
    common = sum(block.size for block in difflib.SequenceMatcher(None, old_lines, new_lines).get_matching_blocks())
    return len(new_lines) - common, len(old_lines) - common


def merge(name: str, ours: bytes, base: UpstreamFile, new: UpstreamFile) -> tuple[bytes, int]:
    """Merge with git, and return the result and its number of conflicts.

    If a Go file has conflicts, it is also tried with upstream's declarations in the copy's order.
    """
    if ours in (base.data, new.data):
        return new.data, 0
    labels = (name, base.revision, new.revision)
    if not name.endswith(".go"):
        return _merge_lines(ours, base.data, new.data, labels)
    merged, conflicts = _merge_go(ours, base.data, new.data, labels)
    if conflicts and (moved := in_order_of(base.data, ours)) != base.data:
        reordered, fewer = _merge_go(ours, moved, in_order_of(new.data, ours), labels)
        # Of two results with as many conflicts, the longer one repeats a moved declaration inside one.
        if (fewer, len(reordered)) < (conflicts, len(merged)):
            return reordered, fewer
    return merged, conflicts


def _merge_go(ours: bytes, base: bytes, theirs: bytes, labels: tuple[str, str, str]) -> tuple[bytes, int]:
    """Merge a Go file by lines, but its imports as a set where lines give a conflict or leave them wrong."""
    merged, conflicts = _merge_lines(ours, base, theirs, labels)
    # The copy's layout of the imports is the one to keep, so it is "ours" here too.
    if not conflicts:
        return repair_imports(base, ours, theirs, merged) or merged, 0
    remaining = conflicts

    def merge_code(base_code: bytes, our_code: bytes, their_code: bytes) -> bytes | None:
        nonlocal remaining
        code, remaining = _merge_lines(our_code, base_code, their_code, labels)
        return code if remaining < conflicts else None

    with_imports = merge_go_file(base, ours, theirs, merge_code)
    if with_imports is None or (remaining and _may_lack_import(with_imports, ours, theirs)):
        return merged, conflicts
    return with_imports, remaining


def _may_lack_import(merged: bytes, *sides: bytes) -> bool:
    """Return whether a file still spells a package whose import it lost. Markers can hide a use from the parser."""
    kept, *before = ({name for name, _, _ in syntax.imports(syntax.parse(text))} for text in (merged, *sides))
    return any(f"{name}.".encode() in merged for names in before for name in names - kept)


def _merge_lines(ours: bytes, base: bytes, theirs: bytes, labels: tuple[str, str, str]) -> tuple[bytes, int]:
    """Merge as a cherry-pick would, and return the text with conflict markers and their number."""
    with tempfile.TemporaryDirectory() as folder, closing(TextMerges(Git(Path(folder)), Path(folder))) as merges:
        regions = merges.regions(base, ours, theirs)
    if regions is None:
        raise messages.BINARY_NOT_MERGED(name=labels[0])
    parts = (_with_markers(part, labels[0], labels[2]) if isinstance(part, Region) else part for part in regions)
    return b"".join(parts), sum(isinstance(part, Region) for part in regions)


def _with_markers(conflict: Region, our_label: str, their_label: str) -> bytes:
    return b"<<<<<<< %b\n%b=======\n%b>>>>>>> %b\n" % (
        os.fsencode(our_label),
        conflict.ours,
        conflict.theirs,
        os.fsencode(their_label),
    )
