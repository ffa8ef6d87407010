"""Checking that each commit of a range says, in its subject, what a rebase should do with it."""

from ...core.config import RebaseSettings
from ...core.findings import Finding, Severity
from ...core.git import Repository
from ...core.notes import Note
from ...core.text import short
from . import messages
from .subject_tags import Tag, TagReader


def lint_commits(
    repo: Repository, name: str, revisions: list[str], settings: RebaseSettings
) -> tuple[list[Finding], int]:
    """Check the subjects of the non-merge commits that `revisions` select. `name` is the range as the user wrote it.

    Return the findings, oldest commit first, and the number of commits that were checked.
    """
    entries = repo.history.log(*revisions, "--no-merges")
    if not entries:
        note = messages.RANGE_EMPTY()
        return [Finding(note.code, "error", name, None, str(note), {"commit": None, "subject": None})], 0
    reader = TagReader(settings)
    findings: list[Finding] = []
    for entry in reversed(entries):
        if problem := _find_problem(entry.subject, reader.read(entry.subject), settings.tag_prefix):
            severity, note = problem
            details = {"commit": entry.id, "subject": entry.subject}
            findings.append(Finding(note.code, severity, short(entry.id), None, str(note), details))
    return findings, len(entries)


def _find_problem(subject: str, tag: Tag, prefix: str) -> tuple[Severity, Note] | None:
    if tag.is_missing:
        return "error", messages.TAG_MISSING(subject=subject, prefix=prefix)
    if tag.mentions_drop:
        return "error", messages.DROP_MISPLACED(subject=subject)
    if tag.kind == "carry" and tag.title.startswith("<"):
        return "error", messages.TAG_UNKNOWN(subject=subject)
    if tag.kind != "fixup" and not tag.title.strip():
        return "warning", messages.TITLE_MISSING(subject=subject)
    return None
