"""Turning the comparison of two series into findings."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePosixPath

from ...core.findings import Finding
from ...core.git import Repository
from ...core.notes import Note
from ..model import Patch
from ..proof import display, is_property
from . import messages
from .model import MissingLines, SeriesComparison

_MAX_PATCHES_NAMED = 3
_MAX_QUOTED_CHARACTERS = 80


def audit_findings(repo: Repository, old_tip: str, new_tip: str, comparison: SeriesComparison) -> Iterator[Finding]:
    """Yield a finding for each difference. All hunks of a file or folder that is gone make one finding together."""
    in_order = sorted(comparison.missing, key=lambda missing: (missing.path, missing.line))

    def deleted_path(missing: MissingLines) -> str | None:
        return None if missing.path in comparison.renamed else _deleted_path(repo, old_tip, new_tip, missing)

    for path, group in groupby(in_order, deleted_path):
        if path is None:
            yield from map(_hunk_finding, group)
        else:
            yield _path_finding(path, list(group))
    if comparison.derived:
        note = messages.DERIVED_UNCHECKED(paths=comparison.derived)
        yield Finding("derived-unchecked", "warning", comparison.derived[0], None, str(note), _details([], []))
    for path, directive in comparison.dead_directives:
        note = messages.DEAD_REPLACE(directive=display(directive))
        yield Finding("dead-replace", "warning", path, None, str(note), _details([], []))
    for path in comparison.marked:
        yield Finding("conflict-markers", "error", path, None, str(messages.CONFLICT_MARKERS()), _details([], []))
    for undone in comparison.undone:
        if undone.lines[0].startswith(b"+"):
            note = messages.UPSTREAM_REMOVAL_UNDONE(lines=_quote(undone.lines))
        else:
            note = messages.UPSTREAM_UNDONE(lines=_quote(undone.lines, is_spacing=undone.is_spacing))
        yield Finding("upstream-undone", "warning", undone.path, undone.line, str(note), _details([], undone.lines))


def _deleted_path(repo: Repository, old_tip: str, new_tip: str, missing: MissingLines) -> str | None:
    """Return the topmost folder of a lost hunk, or else its file, that the old tip has and the new tip lacks."""
    if missing.fate != "lost":
        return None
    file = PurePosixPath(missing.path)
    folders = reversed(file.parents[:-1])
    for path in map(str, (*folders, file)):
        if not repo.objects.entry(new_tip, path) and repo.objects.entry(old_tip, path):
            return path
    return None


def _path_finding(path: str, hunks: list[MissingLines]) -> Finding:
    """Make the finding for a file or folder that is gone, with these lost hunks in it."""
    patches = list({hunk.patch.commit: hunk.patch for hunk in hunks if hunk.patch}.values())
    if path == hunks[0].path:
        note = messages.FILE_LOST(origin=_origin(patches))
    else:
        note = messages.FOLDER_LOST(files=len({hunk.path for hunk in hunks}), origin=_origin(patches))
    return Finding("path-lost", "error", path, None, str(note), _details(patches, []))


def _hunk_finding(missing: MissingLines) -> Finding:
    """Make the finding for one hunk that is lost or changed."""
    patches = [missing.patch] if missing.patch else []
    details = _details(patches, missing.lines)
    quoted = _quote(missing.lines, is_spacing=missing.is_spacing)
    if missing.fate == "lost":
        note = messages.HUNK_LOST(lines=quoted, origin=_origin(patches))
        return Finding("hunk-lost", "error", missing.path, missing.line, str(note), details)
    note = messages.HUNK_CHANGED(lines=quoted, origin=_origin(patches))
    return Finding("hunk-changed", "note", missing.path, missing.line, str(note), details)


def _details(patches: Sequence[Patch], lines: Sequence[bytes]) -> dict[str, object]:
    """Return the fields that every finding of the audit adds to its JSON."""
    return {"commits": [patch.commit for patch in patches], "lines": list(map(_as_text, lines))}


def _origin(patches: Sequence[Patch]) -> str:
    """Name the first few of the patches that made a change. If there are none, a merge commit made it."""
    notes = [messages.FROM_PATCH(commit=patch.commit, subject=patch.subject) for patch in patches[:_MAX_PATCHES_NAMED]]
    return "; ".join(map(str, notes or [messages.FROM_MERGE()]))


def _quote(lines: Sequence[bytes], *, is_spacing: bool = False) -> Note:
    """Quote the first added line, or else the first line, and count the others."""
    first = min(lines, key=lambda line: (is_property(line[1:]), not line.startswith(b"+")))
    text = _as_text(first)[:_MAX_QUOTED_CHARACTERS]
    if is_spacing:
        return messages.SPACING(line=display(first)[:_MAX_QUOTED_CHARACTERS])
    if len(lines) == 1:
        return messages.ONE_LINE(line=text)
    return messages.SEVERAL_LINES(line=text, others=len(lines) - 1)


def _as_text(line: bytes) -> str:
    """Return a signed line for a person, with uniform spacing."""
    return line[:1].decode() + " ".join(display(line[1:]).split())
