"""A rebase's result as text. Backports use the lines for a patch too."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from ...core.text import count, listing, short
from ...rebase import Patch, RebaseResult
from ..output import Line, Styled
from ..paths import from_here
from .break_text import break_lines, built_line
from .proof_results import proof_lines
from .stop_text import next_step

_MAX_SUPERSEDED = 20
_MAX_RESOLVED_FILES = 5
# Up to the column of a patch's commit id.
_INDENT = " " * 21
_NO_COMMIT = " " * 10
_STYLES = {
    "clean": "green",
    "resolved": "cyan",
    "conflict": "bold red",
    "failed": "bold red",
    "follows": "yellow",
    "breaks": "bold yellow",
}


def lines(result: RebaseResult, here: Path, *, show_all: bool = False, is_status: bool = False) -> Iterator[Line]:
    """Yield the whole result: a table of the patches, a summary, the notes, and what to do next.

    At a stop, a count takes the table's place, unless the user asked for the status or for all.
    """
    plan = result.plan
    is_brief = result.status not in ("planned", "finished") and not (show_all or is_status)
    if result.status != "aborted":
        yield [Styled(f"{plan.branch.name}: from {plan.old_base.name} onto {plan.onto.name}", "bold")]
        if plan.inferred:
            yield f"Inferred --from {plan.old_base.name}: {plan.inferred}."
        if is_brief:
            yield _progress(result)
        else:
            yield from ("", *_table(result, here, show_all), "", _summary(result))
        yield from proof_lines(result, here, result.patches, show_all=show_all)
        if not (is_brief and result.status == "conflict"):
            yield from break_lines(result, here, show_all=show_all)
    for note in result.notes:
        yield [Styled("note: ", "yellow"), note]
    if result.put_off and result.status not in ("needs-regeneration", "aborted") and not is_brief:
        yield f"It is not finished until regeneration, after the last patch, has run for {listing(result.put_off)}."
    if result.status in ("planned", "finished"):
        yield built_line(result)
    if result.status == "finished":
        made = Styled(f"Made {result.to} at {short(result.tip or '')}.", "bold green")
        yield [made, f" {plan.branch.name} is untouched."]
        if result.merge_commit:
            yield f"It descends from {plan.branch.name}, through the merge {short(result.merge_commit)}."
    elif result.status == "aborted":
        yield f"Aborted the rebase onto {plan.onto.name}. {plan.branch.name} is untouched."
    elif result.status != "planned":
        yield from next_step(result, here, result.patches, with_details=is_brief)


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
    yield from step_lines(result)


def step_lines(result: RebaseResult) -> Iterator[Line]:
    """Yield a row for each regeneration step."""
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
    if patch.breaks and patch.outcome != "conflict":
        return "breaks"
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


def _progress(result: RebaseResult) -> str:
    """Count what is done and what is left. Old copies that merges replaced are neither."""
    done, left = (
        [patch for patch in patches if patch.reason != "superseded"]
        for patches in (result.patches[: result.replayed], result.patches[result.replayed :])
    )
    if result.stopped_at is None:
        return f"{len(done)} of {count(len(done) + len(left), 'commit')} done. `kfork rebase status` lists them."
    ahead = f"{len(left) - 1} left after this one"
    if conflicts := sum(patch.outcome == "conflict" for patch in left[1:]):
        ahead += f", with {count(conflicts, 'conflict')}"
    return f"{count(len(done), 'commit')} done, and {ahead}. `kfork rebase status` lists them."
