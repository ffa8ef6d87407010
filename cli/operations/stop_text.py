"""A stop of a rebase or a backport as text: why it stopped, and what a person can do."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.text import listing, short
from ...rebase import Patch, RebaseResult
from ..output import Line, Styled
from ..paths import from_here

_MAX_CULPRITS = 3
_DIFF_STYLES = {"-": "red", "+": "green"}


def next_step(
    result: RebaseResult, here: Path, patches: Sequence[Patch], *, with_details: bool = False
) -> Iterator[Line]:
    """Say why an operation is not over, and what a person can do.

    `patches` are those of the result, with the commit ids by which the user knows them. `with_details` adds the notes
    on a conflicting patch, for when no table has shown them.
    """
    if result.operation is None:
        return
    command = result.operation.command
    worktree = shlex.quote(str(result.worktree))
    or_fold = "; with --fold, fold the fix into its patch" if result.plan.fork else ""
    match result.status:
        case "conflict":
            patch = patches[result.replayed]
            yield from _headline(f"Stopped at {short(patch.commit)} {patch.subject.strip()}")
            yield from _conflicts(result, patch, here)
            yield from ([Styled(note, "yellow")] for note in (patch.notes if with_details else ()))
            yield from ([Styled(str(note), "bold yellow")] for note in result.advice)
            yield f"Resolve the conflict in the worktree {worktree}, `git add` the files, then:"
            yield from _choices(command, "go on", "drop this patch; --reason TEXT tells reviewers why")
        case "editing" if result.stopped_at:
            patch = patches[result.replayed]
            yield from _headline(f"Stopped at {short(patch.commit)} {patch.subject.strip()}")
            yield from ([Styled(note, "yellow")] for note in (patch.notes if with_details else ()))
            if patch.action == "drop":
                yield f"It is dropped as `{patch.reason}`. Make any commits to add here in {worktree}, then:"
                yield from _choices(command, "go on", None)
            else:
                yield f"It has no conflict, and is staged in the worktree {worktree}. `git add` any changes, then:"
                yield from _choices(command, "go on", "drop this patch; --reason TEXT tells reviewers why")
        case "editing":
            yield from _headline("Stopped before making the branch.")
            yield f"The result is in the worktree {worktree}. Commit any changes there, then:"
            yield from _choices(command, "check it again, and go on", None)
        case "step-failed":
            yield from _headline(f"The {'regeneration ' if result.patches else ''}step {result.failure}.")
            or_in_settings = f" or in {shlex.quote(result.settings_file)}" if result.settings_file else ""
            yield f"Fix the cause, in the worktree {worktree}{or_in_settings}, then:"
            yield from _choices(command, "run the step again", "leave the step out")
        case "needs-regeneration":
            yield from _headline(f"Not finished: {listing(result.put_off)} must still be regenerated.")
            yield from _regeneration_advice(result, patches)
            yield from _choices(command, "run any steps, and go on", "make the branch as it is")
        case "unproven":
            yield from _headline("Not proven: the result has differences that nothing accounts for.")
            yield f"Commit a fix in the worktree {worktree}, then:"
            yield from _choices(command, "prove it again", "with --reason TEXT, accept it as it is")
        case "build-failed":
            yield from _headline("The result does not build.")
            yield f"Commit a fix in the worktree {worktree}, then:"
            yield from _choices(command, f"build again{or_fold}", "go on without a build")
        case "exec-failed":
            yield from _headline(f"The command {result.failure}.")
            yield _first_failure(result, patches)
            yield f"Commit a fix in the worktree {worktree}, then:"
            yield from _choices(command, f"run the command again{or_fold}", "make the branch as it is")
        case "interrupted":
            yield f"It was interrupted. Run `{command}continue` or `{command}abort`."
        case "running":
            yield "It is running in another process."
        case _:
            pass


def _headline(text: str) -> Iterator[Line]:
    yield ""
    first, *rest = text.split("\n")
    yield [Styled(first, "bold red")]
    yield from (f"  {line.strip()}" for line in rest)


def _conflicts(result: RebaseResult, patch: Patch, here: Path) -> Iterator[Line]:
    """Yield each conflicted file, with the commits of the new base that changed its conflicting lines."""
    where = "upstream" if result.plan.fork else f"on {result.plan.onto.name}"
    for path in patch.conflicts:
        culprits = [culprit for culprit in result.culprits if culprit.path == path]
        yield f"  {from_here(path, result.root, here)}" + (f", changed {where} by:" if culprits else "")
        for culprit in culprits[:_MAX_CULPRITS]:
            yield f"    {short(culprit.commit)} {culprit.subject}"
            yield from (["      ", Styled(line, _DIFF_STYLES.get(line[:1], "dim"))] for line in culprit.diff)
        if len(culprits) > _MAX_CULPRITS:
            yield f"    and {len(culprits) - _MAX_CULPRITS} more (--format json lists them)"


def _regeneration_advice(result: RebaseResult, patches: Sequence[Patch]) -> Iterator[Line]:
    waiting = set(result.put_off)
    owners = [short(patch.commit) for patch in patches if any(file.path in waiting for file in patch.automatic)]
    yield f"Those files lack changes of {listing(owners)}."
    if result.pending_steps:
        return
    if any(not step.is_tidying for step in result.steps):
        yield "The steps have run, and do not make those changes. Any that were made by hand need that again."
    # The steps of kfork.toml run only for a fork's series.
    how = "Add a step that does so to kfork.toml, or regenerate" if result.plan.fork else "Regenerate"
    where = f" in the worktree {shlex.quote(str(result.worktree))}" if result.worktree else ""
    yield f"{how} and commit{where}, then:"


def _first_failure(result: RebaseResult, patches: Sequence[Patch]) -> str:
    """Say at which commit the --exec command starts to fail."""
    if result.broken_by == result.plan.onto.commit:
        return f"It fails on {result.plan.onto.name} too, so no patch can be named."
    new_commit = short(result.broken_by or "")
    for patch in patches:
        if patch.new_commit == result.broken_by:
            return f"It first fails at {short(patch.commit)} {patch.subject.strip()} (now {new_commit})."
    if any(step.commit == result.broken_by for step in result.steps):
        return f"It fails at {new_commit}, and only the regeneration steps have changed anything."
    return f"It first fails at {new_commit}, which was committed by hand."


def _choices(command: str, on_continue: str, on_skip: str | None) -> Iterator[Line]:
    for verb, effect in (("continue", on_continue), ("skip", on_skip), ("abort", "give up")):
        if effect:
            yield [Styled(f"  {command}{verb:<10}", "cyan"), effect]
