"""Listing what a reviewer should look at in the rebase as a whole: the audit's findings, the proof and the checks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from msgspec.structs import replace

from ...core.findings import Finding
from ...core.notes import Note
from ..proof import Difference, OverwrittenLines, Proof
from . import messages
from .excerpts import excerpt
from .model import AttentionItem, Concern
from .stored_rebase import StoredRebase

_CONCERN_BY_RULE: dict[str, Concern] = {
    "hunk-lost": "lost",
    "path-lost": "lost",
    "conflict-markers": "lost",
    "upstream-undone": "undone",
    "hunk-changed": "changed",
}
_NOTE_BY_KIND = {
    "revived": messages.REVIVED,
    "ineffective": messages.INEFFECTIVE,
    "dead-replace": messages.DEAD_REPLACE,
    "vendor-edit": messages.VENDOR_EDIT_GONE,
    "export": messages.UNLIKE_THE_BRANCH,
    "own-commit": messages.OWN_COMMIT_MISSING,
    "strict": messages.STRICT,
}
# The code of the engine's note for `skip --reason` at a step or a check.
_REASON_FOR_SKIP = "reason-for-skip"
# More findings than this about upstream's lines in one file would bury what follows them.
_MAX_UNDONE_PER_FILE = 3


def finding_items(findings: Iterable[Finding], unchecked: Sequence[str]) -> Iterator[AttentionItem]:
    """Yield the items for the audit's findings. `unchecked` holds the derived files that it did not compare."""
    undone: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.rule == "upstream-undone":
            undone.setdefault(finding.path, []).append(finding)
        elif finding.rule == "derived-unchecked":
            paths = tuple(unchecked)
            yield AttentionItem("derived", str(messages.DERIVED_UNCHECKED()), paths=paths, derived_paths=paths)
        else:
            yield _finding_item(finding)
    for path, own in undone.items():
        if len(own) <= _MAX_UNDONE_PER_FILE:
            yield from map(_finding_item, own)
        else:
            lines = [line for finding in sorted(own, key=lambda finding: finding.line or 0) for line in _lines(finding)]
            message = str(messages.UNDONE_IN_FILE(count=len(lines)))
            yield AttentionItem("undone", message, paths=(path,), code=excerpt(lines))


def _finding_item(finding: Finding) -> AttentionItem:
    commits = cast(list[str], finding.details["commits"])
    location = f"{finding.path}:{finding.line}" if finding.line else finding.path
    concern = _CONCERN_BY_RULE.get(finding.rule, "note")
    code = _unquoted(_lines(finding))
    return AttentionItem(concern, finding.message, commits[0] if commits else None, (location,), code)


def _lines(finding: Finding) -> list[str]:
    return cast(list[str], finding.details["lines"])


def _unquoted(lines: Sequence[str], already_cut: int = 0) -> str | None:
    """Return the code for a message that quotes one of the lines, which is none if that is the only one."""
    return excerpt(lines, already_cut=already_cut) if len(lines) > 1 else None


def rebase_items(rebase: StoredRebase, findings: Iterable[Finding]) -> Iterator[AttentionItem]:
    """Yield the items about kfork's rebase as a whole: what is left to do, the steps left out, and its notes.

    What a resolution took back gets no item if the audit's `findings` have those lines.
    """
    if proof := rebase.proof:
        shown = {(finding.path, *line[1:].split()) for finding in findings for line in _lines(finding)}
        unshown = (
            one
            for one in proof.overwritten
            if one.step or not shown.issuperset((one.path, *line.split()) for line in one.lines or one.extra_lines)
        )
        yield from _proof_items(replace(proof, overwritten=tuple(unshown)))
    yield from _check_items(rebase)
    if rebase.phase:
        yield AttentionItem("unfinished", str(messages.UNFINISHED(phase=rebase.phase)))
    if rebase.skipped_steps:
        yield AttentionItem("skipped", str(messages.STEPS_SKIPPED(steps=rebase.skipped_steps)))
    for note in rebase.notes:
        yield AttentionItem("skipped" if note.code == _REASON_FOR_SKIP else "note", str(note))


def _check_items(rebase: StoredRebase) -> Iterator[AttentionItem]:
    """Yield an item for a command that failed, or for a build that later commits have outdated."""
    failure = rebase.exec_failure
    patches = (patch.commit for patch in rebase.plan.patches if failure and patch.new_commit == failure.broken_by)
    culprit = next(patches, None)
    if rebase.has_changed and rebase.built:
        yield AttentionItem("note", str(messages.PASSED_EARLIER(commit=rebase.tip)))
    elif rebase.has_changed and rebase.built is False:
        note = messages.FAILED_EARLIER(check=failure.command if failure else "--build", commit=rebase.tip)
        yield AttentionItem("unfinished", str(note), culprit)
    elif failure:
        note = messages.EXEC_FAILS(command=failure.command, commit=failure.broken_by)
        yield AttentionItem("unfinished", str(note), culprit)


def _proof_items(proof: Proof) -> Iterator[AttentionItem]:
    """Yield an item for each file that lacks a side's change, or which differs with no cause."""
    yield from map(_overwritten_item, proof.overwritten)
    for changed in proof.reworked:
        note = messages.LINES_REWORKED(count=len(changed.lines) + changed.more_lines, first=changed.lines[0])
        code = _unquoted(changed.lines, changed.more_lines)
        upstream = changed.upstream_commit, changed.upstream_subject
        yield AttentionItem("changed", str(note), changed.commit, (changed.path,), code, *upstream)
    for change in proof.inexact:
        note = (messages.UPSTREAMS_INEXACT if change.is_upstreams else messages.INEXACT)(reason=change.reason)
        place = f"{change.path}:{change.line}" if change.line else change.path
        code = excerpt(change.lines, already_cut=change.more_lines)
        yield AttentionItem("inexact", str(note), change.commit, (place,), code)
    for difference in proof.differences:
        note, code = _described(difference)
        message = f"{note} {messages.ACCEPTED(reason=proof.accepted)}" if proof.accepted else str(note)
        commit = difference.commits[-1] if difference.commits else None
        yield AttentionItem("unproven", message, commit, (difference.path,), code)


def _overwritten_item(removed: OverwrittenLines) -> AttentionItem:
    lines = removed.signed_lines
    count = len(lines) + removed.more_lines
    if not removed.step:
        template = messages.UPSTREAMS_CHANGES_ABSENT if removed.is_upstreams else messages.CHANGES_ABSENT
        note = template(count=count, first=lines[0])
    elif removed.is_upstreams or removed.extra_lines:
        template = messages.UPSTREAMS_CHANGES_UNDONE if removed.is_upstreams else messages.CHANGES_UNDONE
        note = template(step=removed.step, count=count, first=lines[0])
    else:
        note = messages.LINES_OVERWRITTEN(step=removed.step, count=count, first=removed.lines[0].strip())
    commit = None if removed.is_upstreams else removed.commit
    return AttentionItem("overwritten", str(note), commit, (removed.path,), _unquoted(lines, removed.more_lines))


def _described(difference: Difference) -> tuple[Note, str | None]:
    """Return the sentence and the code for a difference."""
    lines, cut = difference.lines, difference.more_lines
    if difference.kind in _NOTE_BY_KIND or not lines:
        return _NOTE_BY_KIND.get(difference.kind, messages.UNEXPLAINED_FILE)(), excerpt(lines, already_cut=cut)
    return messages.UNEXPLAINED(count=len(lines) + cut, first=lines[0]), _unquoted(lines, cut)
