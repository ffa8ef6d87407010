"""What became of a backport on one target."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...core.errors import KforkError, Refusal
from ...core.git import Repository
from ...rebase import Patch, RebaseResult
from ...rebase.engine import REGENERATION_SKIPPED, State, was_emptied_by_person, was_skipped
from . import messages
from .net_change import DisputedLines
from .presence import MissingCommit, missing_commits
from .vendored_fixes import check_vendored_fixes

Outcome = Literal["clean", "resolved", "present", "adapted", "conflict", "skipped", "aborted", "failed"]
# The notes on a pick that the target lacks in a way that picking need not mend.
_BEYOND_A_REPLAY = (
    messages.DELETED_LINES_MOVED,
    messages.COPY_LEFT,
    messages.NEW_CODE_ALTERED,
    messages.UPDATE_HELD_BACK,
    messages.MODULES_OVERRIDDEN,
)


class Backport(Struct, frozen=True):
    """The result of a backport on one target. docs/backport.md explains the outcomes."""

    target: str
    outcome: Outcome
    # The new branch, or None if nothing was left to pick.
    branch: str | None = None
    # Its tip, once it is made.
    commit: str | None = None
    # What happened to each commit. Their ids are those of the originals.
    picks: tuple[Patch, ...] = ()
    # The paths that need a person.
    conflicts: tuple[str, ...] = ()
    missing: tuple[MissingCommit, ...] = ()
    # The engine's result, or None if the backport ended before it had one.
    report: RebaseResult | None = None
    pushed_to: str | None = None
    pull_request: str | None = None
    # The cause and the hint of the error, if the backport or its publishing failed.
    problem: tuple[str, str] | None = None
    # Whether that error asks a person to act, rather than saying that kfork could not run.
    is_refusal: bool = False
    problem_code: str | None = None
    # The lines that the picks take back and that may be the target's own. With any, the backport does not begin.
    disputed: tuple[DisputedLines, ...] = ()
    # The checkout from whose root their paths are, as there is no report to say. None in a bare repository.
    root: Path | None = None

    def with_error(self, error: KforkError) -> "Backport":
        """Return a copy that has this error as its problem."""
        is_refusal = isinstance(error, Refusal)
        return replace(self, problem=(error.cause, error.hint), problem_code=error.code, is_refusal=is_refusal)


def has_nothing_to_pick(picks: Sequence[Patch]) -> bool:
    """Return whether every pick is dropped, and none of them leaves a file to be generated or tidied."""
    return all(patch.action == "drop" and not any(file.deferred_to for file in patch.automatic) for patch in picks)


def backport_of(repo: Repository, result: RebaseResult, branch: str) -> Backport:
    """Turn the engine's result into a backport's, with an outcome and the original commits' ids."""
    plan, vendored = result.plan, check_vendored_fixes(repo, result)
    if vendored.paths:
        result = result.noted(messages.VENDORED_FIX_UNCLEAR(paths=vendored.paths))
    picks = tuple(replace(patch, commit=origin) for patch, origin in zip(result.patches, plan.origins, strict=True))
    made = Backport(plan.onto.name, "clean", branch, picks=picks, report=result)
    if result.status == "aborted":
        return replace(made, outcome="aborted", branch=None)
    if result.needs_a_person:
        stop = next((patch for patch in result.patches if patch.outcome == "conflict"), None)
        if stop is None:
            unexplained = result.proof.unexplained if result.proof and not result.proof.holds else ()
            return replace(made, outcome="conflict", conflicts=(*result.put_off, *unexplained))
        pick = repo.objects.commit(stop.commit)
        missing = missing_commits(repo, pick, result.tip or plan.onto.commit, stop.conflicts, plan.origins)
        return replace(made, outcome="conflict", conflicts=stop.conflicts, missing=tuple(missing))
    tree_id = repo.objects.tree_id
    has_no_effect = result.status == "finished" and tree_id(result.tip or plan.onto.commit) == tree_id(plan.onto.commit)
    unmended = _unmended(plan.patches, picks, has_no_effect=has_no_effect or has_nothing_to_pick(picks))
    if unmended := list(dict.fromkeys((*unmended, *vendored.missing))):
        made = made.with_error(messages.NEEDS_A_HAND(commits=unmended))
    any_skipped = any(map(was_skipped, picks))
    made_no_commit = result.tip == plan.onto.commit and all(patch.action == "drop" for patch in picks)
    if made_no_commit or (result.status == "planned" and has_nothing_to_pick(picks)):
        # Only the plan proves presence. A pick that a person, a rule or a merge driver emptied may well be missing.
        is_present = all(patch.action == "drop" for patch in plan.patches)
        is_adapted = any(messages.PRESENT_ADAPTED.matches(patch.typed_evidence) for patch in plan.patches)
        return replace(made, outcome=("adapted" if is_adapted else "present") if is_present else "skipped", branch=None)
    is_resolved = any_skipped or any(patch.outcome == "resolved" or patch.automatic for patch in picks)
    return replace(made, outcome="resolved" if is_resolved else "clean", commit=result.tip)


def disputed_backport(repo: Repository, target: str, disputed: tuple[DisputedLines, ...]) -> Backport:
    """Return the result of a backport that can't begin until a person has said whose some lines are."""
    paths = tuple(dict.fromkeys(lines.path for lines in disputed))
    commits = list(dict.fromkeys(lines.commit for lines in disputed))
    made = Backport(target, "conflict", conflicts=paths, disputed=disputed, root=repo.root)
    return made.with_error(messages.LINES_DISPUTED(paths=paths, commits=commits))


def checked_for_regeneration(repo: Repository, made: Backport, state: State | None) -> Backport:
    """Return a finished backport, with an error if a pick's change to a generated file was left out unasked.

    The engine does not ask where the file seems to have the change. But the target is known to lack the change.
    """
    if made.problem or state is None or made.report is None or made.report.status != "finished":
        return made
    skips = (note for note in (*state.shown_notes, *state.notes) if REGENERATION_SKIPPED.matches(note))
    settled = {path for note in skips for path in note.fields["paths"]}
    settled.update(path for pick in state.done for path in pick.by_hand)
    replayed = next((pick.new_commit for pick in reversed(state.done) if pick.new_commit), state.plan.onto.commit)
    settled.update(repo.diffs.between(replayed, made.commit or state.tip))
    deferred = {file.path for pick in state.done for file in pick.automatic if file.deferred_to == "generator"}
    return made.with_error(messages.NOT_REGENERATED(paths=sorted(deferred - settled))) if deferred - settled else made


def _unmended(planned: Sequence[Patch], picks: Sequence[Patch], *, has_no_effect: bool) -> list[str]:
    """Return the picks that the target is not shown to have, that picking did not bring, and that no person settled."""
    unmended: list[str] = []
    for plan, pick in zip(planned, picks, strict=True):
        # A rule can't show presence, nor can a backport that comes to nothing. Files that a rule leaves to a generator
        # or to tidying have a stop of their own.
        is_emptied = has_no_effect or (bool(pick.automatic) and has_nothing_to_pick([pick]))
        is_beyond = any(kind.matches(note) for kind in _BEYOND_A_REPLAY for note in plan.typed_notes)
        is_settled = plan.action == "drop" or pick.by_hand or was_skipped(pick) or was_emptied_by_person(pick)
        if (is_emptied or is_beyond) and not is_settled:
            unmended.append(pick.commit)
    return unmended
