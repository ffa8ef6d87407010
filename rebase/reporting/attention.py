"""Listing what a reviewer of a rebase should look at."""

from collections.abc import Iterable, Iterator
from typing import cast

from ...core.findings import Finding
from ..engine import COMMITTED_BY_HAND, RESOLVED_BY_HAND
from ..model import Patch
from ..proof import Proof
from . import messages
from .model import AttentionItem, Concern
from .outcomes import PatchOutcome
from .shared_functions import SharedFunctionFinder
from .stored_rebase import StoredRebase

_CONCERN_BY_RULE: dict[str, Concern] = {
    "hunk-lost": "lost",
    "path-lost": "lost",
    "upstream-undone": "undone",
    "hunk-changed": "changed",
}


def finding_items(findings: Iterable[Finding]) -> Iterator[AttentionItem]:
    """Yield an item for each finding of the audit."""
    for finding in findings:
        commits = cast(list[str], finding.details["commits"])
        location = f"{finding.path}:{finding.line}" if finding.line else finding.path
        concern = _CONCERN_BY_RULE.get(finding.rule, "note")
        yield AttentionItem(concern, finding.message, commits[0] if commits else None, (location,))


def patch_items(outcome: PatchOutcome, shared_functions: SharedFunctionFinder) -> Iterator[AttentionItem]:
    """Yield the items about one patch: how it was resolved or dropped, where it meets upstream, and its notes."""
    patch = outcome.patch
    if patch.by_hand:
        yield AttentionItem("by-hand", str(messages.PERSON_RESOLVED()), patch.commit, patch.by_hand)
    if patch.reason == "requested":
        yield AttentionItem("skipped", str(messages.DROPPED_ON_REQUEST(evidence=patch.evidence)), patch.commit)
    yield from _auto_resolution_items(patch)
    if outcome.was_applied:
        for path, functions in shared_functions.find(patch.commit):
            if path not in patch.by_hand:
                message = str(messages.SAME_FUNCTION(functions=functions))
                yield AttentionItem("same-function", message, patch.commit, (path,))
    for note in outcome.notes:
        # The "by-hand" item says this already.
        if not (RESOLVED_BY_HAND.matches(note) or COMMITTED_BY_HAND.matches(note)):
            yield AttentionItem("note", str(note), patch.commit)


def rebase_items(rebase: StoredRebase) -> Iterator[AttentionItem]:
    """Yield the items about kfork's rebase as a whole: what is left to do, the steps left out, and its notes."""
    if rebase.proof:
        yield from _proof_items(rebase.proof)
    if rebase.exec_failure:
        command = rebase.exec_failure.command
        commit = rebase.exec_failure.broken_by
        culprit = next((patch.commit for patch in rebase.plan.patches if patch.new_commit == commit), None)
        yield AttentionItem("unfinished", str(messages.EXEC_FAILS(command=command, commit=commit)), culprit)
    if rebase.phase:
        yield AttentionItem("unfinished", str(messages.UNFINISHED(phase=rebase.phase)))
    if rebase.skipped_steps:
        yield AttentionItem("skipped", str(messages.STEPS_SKIPPED(steps=rebase.skipped_steps)))
    for note in rebase.notes:
        yield AttentionItem("note", str(note))


def _proof_items(proof: Proof) -> Iterator[AttentionItem]:
    """Yield an item for each file in which a step removed a patch's lines, or which differs with no cause."""
    for removed in proof.overwritten:
        count = len(removed.lines) + removed.more_lines
        note = messages.LINES_OVERWRITTEN(step=removed.step, count=count, first=removed.lines[0].strip())
        yield AttentionItem("overwritten", str(note), removed.commit, (removed.path,))
    for difference in proof.differences:
        if difference.lines:
            note = messages.UNEXPLAINED(count=len(difference.lines) + difference.more_lines, first=difference.lines[0])
        else:
            note = messages.UNEXPLAINED_FILE()
        message = f"{note} {messages.ACCEPTED(reason=proof.accepted)}" if proof.accepted else str(note)
        yield AttentionItem(
            "unproven", message, difference.commits[-1] if difference.commits else None, (difference.path,)
        )


def _auto_resolution_items(patch: Patch) -> Iterator[AttentionItem]:
    """Yield an item for each way in which rules resolved files of the patch."""
    paths_by_description: dict[str, list[str]] = {}
    for resolution in patch.automatic:
        paths_by_description.setdefault(str(resolution.note), []).append(resolution.path)
    for description, paths in sorted(paths_by_description.items()):
        sentence = f"{description[0].upper()}{description[1:]}."
        yield AttentionItem("automatic", sentence, patch.commit, tuple(paths))
