"""A rebase's result as text. Backports use the lines for a patch and for a stop too."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ...core.text import count, listing, short
from ...rebase import Patch, RebaseResult
from ..output import Line, Styled
from ..paths import from_here
from .proof_results import proof_lines

_MAX_SUPERSEDED = 20
_MAX_CULPRITS = 5
_MAX_RESOLVED_FILES = 5
# Up to the column of a patch's commit id.
_INDENT = " " * 21
_NO_COMMIT = " " * 10
_STYLES = {"clean": "green", "resolved": "cyan", "conflict": "bold red", "follows": "yellow"}


def lines(result: RebaseResult, here: Path, *, show_all: bool = False) -> Iterator[Line]:
    """Yield the whole result: a table of the patches, a summary, the notes, and what to do next."""
    plan = result.plan
    if result.status != "aborted":
        yield [Styled(f"{plan.branch.name}: from {plan.old_base.name} onto {plan.onto.name}", "bold")]
        if plan.inferred:
            yield f"Inferred --from {plan.old_base.name}: {plan.inferred}."
        yield ""
        yield from _table(result, here, show_all)
        yield ""
        yield _summary(result)
        yield from proof_lines(result, here, result.patches, show_all=show_all)
    for note in result.notes:
        yield [Styled("note: ", "yellow"), note]
    if result.put_off and result.status not in ("needs-regeneration", "aborted"):
        yield f"It is not finished until regeneration, after the last patch, has run for {listing(result.put_off)}."
    if result.status == "finished":
        made = Styled(f"Made {result.to} at {short(result.tip or '')}.", "bold green")
        yield [made, f" {plan.branch.name} is untouched."]
    elif result.status == "aborted":
        yield f"Aborted the rebase onto {plan.onto.name}. {plan.branch.name} is untouched."
    else:
        yield from next_step(result, here, result.patches)


def patch_lines(
    patch: Patch, show_path: Callable[[str], str], *, show_all: bool = False, word: str | None = None
) -> Iterator[Line]:
    """Yield a patch's row and its details. `word` replaces the usual word for its fate."""
    yield _row(patch.action, word or _fate(patch), f"{short(patch.commit)} {patch.subject.strip()}")
    if patch.evidence:
        yield [_INDENT, Styled(patch.evidence, "dim")]
    if patch.conflicts:
        cause = f", only because of {listing([short(commit) for commit in patch.follows])}" if patch.follows else ""
        yield [_INDENT, f"conflict in {listing([show_path(path) for path in patch.conflicts])}{cause}"]
    resolved: dict[str, list[str]] = {}
    for file in patch.automatic:
        resolved.setdefault(file.how, []).append(show_path(file.path))
    for how, paths in resolved.items():
        yield [_INDENT, Styled(f"{how}: {listing(paths, len(paths) if show_all else _MAX_RESOLVED_FILES)}", "cyan")]
    for note in patch.notes:
        yield [_INDENT, Styled(note, "yellow")]


def next_step(result: RebaseResult, here: Path, patches: Sequence[Patch]) -> Iterator[Line]:
    """Say why an operation is not over, and what a person can do.

    `patches` are those of the result, with the commit ids by which the user knows them.
    """
    if result.operation is None:
        return
    command = result.operation.command
    worktree = shlex.quote(str(result.worktree))
    match result.status:
        case "conflict":
            patch = patches[result.replayed]
            yield from _headline(f"Stopped at {short(patch.commit)} {patch.subject.strip()}")
            yield from _conflicts(result, patch, here)
            yield f"Resolve the conflict in the worktree {worktree}, `git add` the files, then:"
            yield from _choices(command, "go on", "drop this patch")
        case "step-failed":
            yield from _headline(f"The regeneration step {result.failure}.")
            or_in_settings = f" or in {shlex.quote(result.settings_file)}" if result.settings_file else ""
            yield f"Fix the cause, in the worktree {worktree}{or_in_settings}, then:"
            yield from _choices(command, "run the step again", "leave the step out")
        case "needs-regeneration":
            yield from _headline(f"Not finished: {listing(result.put_off)} must still be regenerated.")
            yield from _regeneration_advice(result, patches)
            yield from _choices(command, "regenerate, and go on", "make the branch as it is")
        case "unproven":
            yield from _headline("Not proven: the result has differences that nothing accounts for.")
            yield f"Commit a fix in the worktree {worktree}, then:"
            yield from _choices(command, "prove it again", "with --reason TEXT, accept it as it is")
        case "exec-failed":
            yield from _headline(f"The command {result.failure}.")
            yield _first_failure(result, patches)
            yield f"Commit a fix in the worktree {worktree}, then:"
            yield from _choices(command, "run the command again", "make the branch as it is")
        case "interrupted":
            yield f"It was interrupted. Run `{command}continue` or `{command}abort`."
        case "running":
            yield "It is running in another process."
        case _:
            pass


def _table(result: RebaseResult, here: Path, show_all: bool) -> Iterator[Line]:
    superseded = sum(patch.reason == "superseded" for patch in result.patches)
    hides_superseded = superseded > _MAX_SUPERSEDED and not show_all
    for index, patch in enumerate(result.patches):
        if index == result.replayed and result.status != "planned":
            yield [Styled("  -- not replayed yet --", "dim")]
        if not (hides_superseded and patch.reason == "superseded"):
            yield from patch_lines(patch, lambda path: from_here(path, result.root, here), show_all=show_all)
    if hides_superseded:
        yield _row("drop", "superseded", f"{superseded} old copies that merges replaced (--all lists them)")
    for step in result.steps:
        yield _row("run", step.outcome, f"{short(step.commit) if step.commit else _NO_COMMIT} {step.name}")
    for name in result.pending_steps:
        yield _row("run", "pending", f"{_NO_COMMIT} {name}")


def _row(action: str, word: str, rest: str) -> Line:
    return [f"  {action:<6}", " ", Styled(f"{word:<12}", _STYLES.get(word, "dim")), rest]


def _fate(patch: Patch) -> str:
    """Return the word for what became of a patch."""
    if patch.action == "drop":
        return patch.reason
    return "follows" if patch.follows else patch.outcome or "pending"


def _summary(result: RebaseResult) -> str:
    """Count the patches by action, the drops by reason, and the conflicts."""
    patches = [patch for patch in result.patches if patch.commit != result.plan.merge_changes]
    actions = Counter(patch.action for patch in patches)
    summary = (
        f"{count(len(patches), 'commit')}: {actions['pick']} pick, {actions['squash']} squash, {actions['drop']} drop"
    )
    if reasons := Counter(patch.reason for patch in patches if patch.action == "drop"):
        summary += f" ({', '.join(f'{number} {reason}' for reason, number in reasons.items())})"
    if conflicts := [patch for patch in result.patches if patch.outcome == "conflict"]:
        summary += f". {count(len(conflicts), 'conflict')}"
    if following := [patch for patch in conflicts if patch.follows]:
        summary += f", {len(following)} only following from an earlier one"
    return f"{summary}."


def _headline(text: str) -> Iterator[Line]:
    yield ""
    yield [Styled(text, "bold red")]


def _conflicts(result: RebaseResult, patch: Patch, here: Path) -> Iterator[Line]:
    """Yield each conflicted file, with the commits of the new base that changed its conflicting lines."""
    where = "upstream" if result.plan.fork else f"on {result.plan.onto.name}"
    for path in patch.conflicts:
        culprits = [culprit for culprit in result.culprits if culprit.path == path]
        yield f"  {from_here(path, result.root, here)}" + (f", changed {where} by:" if culprits else "")
        for culprit in culprits[:_MAX_CULPRITS]:
            yield f"    {short(culprit.commit)} {culprit.subject}"
        if len(culprits) > _MAX_CULPRITS:
            yield f"    and {len(culprits) - _MAX_CULPRITS} earlier (--format json lists them)"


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


def _choices(command: str, on_continue: str, on_skip: str) -> Iterator[Line]:
    for verb, effect in (("continue", on_continue), ("skip", on_skip), ("abort", "give up")):
        yield [Styled(f"  {command}{verb:<10}", "cyan"), effect]
