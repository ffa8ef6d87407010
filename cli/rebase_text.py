"""A rebase report for people."""

import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..rebase import Patch, Report
from ..rebase.model import listing, short
from .output import Line, Styled, count
from .paths import from_here

_MOST_SUPERSEDED = 20
_MOST_CULPRITS = 5
_INDENT = " " * 21
_STYLES = {"clean": "green", "resolved": "cyan", "conflict": "bold red", "follows": "yellow"}


def lines(report: Report, here: Path, *, show_all: bool = False) -> Iterator[Line]:
    plan = report.plan
    if report.status != "aborted":
        yield [Styled(f"{plan.branch.name}: from {plan.old_base.name} onto {plan.onto.name}", "bold")]
        if plan.inferred:
            yield f"Inferred --from {plan.old_base.name}: {plan.inferred}."
        yield ""
        yield from _table(report, here, show_all)
        yield ""
        yield _summary(report)
    for note in report.notes:
        yield [Styled("note: ", "yellow"), note]
    yield from _next_step(report, here)


def _table(report: Report, here: Path, show_all: bool) -> Iterator[Line]:
    superseded = sum(patch.reason == "superseded" for patch in report.patches)
    hide = superseded > _MOST_SUPERSEDED and not show_all
    for index, patch in enumerate(report.patches):
        if index == report.replayed and report.status != "planned":
            yield [Styled("  -- not replayed yet --", "dim")]
        if not (hide and patch.reason == "superseded"):
            yield from _row(patch, [from_here(path, report.root, here) for path in patch.conflicts])
    if hide:
        yield _cells("drop", "superseded", f"{superseded} old copies that merges replaced (--all lists them)")
    for step in report.steps:
        yield _cells("run", step.outcome, f"{short(step.commit) if step.commit else ' ' * 10} {step.name}")
    for name in report.pending_steps:
        yield _cells("run", "pending", f"{' ' * 10} {name}")


def _cells(action: str, word: str, rest: str) -> Line:
    return [f"  {action:<6}", " ", Styled(f"{word:<12}", _STYLES.get(word, "dim")), rest]


def _row(patch: Patch, conflicts: list[str]) -> Iterator[Line]:
    word = patch.reason if patch.action == "drop" else "follows" if patch.follows else patch.outcome or "pending"
    yield _cells(patch.action, word, f"{short(patch.commit)} {patch.subject.strip()}")
    if patch.evidence:
        yield [_INDENT, Styled(patch.evidence, "dim")]
    if conflicts:
        cause = f", only because of {listing([short(commit) for commit in patch.follows])}" if patch.follows else ""
        yield [_INDENT, f"conflict in {listing(conflicts)}{cause}"]
    for note in patch.notes:
        yield [_INDENT, Styled(note, "yellow")]


def _summary(report: Report) -> str:
    patches = [patch for patch in report.patches if patch.commit != report.plan.merge_changes]
    actions = Counter(patch.action for patch in patches)
    reasons = Counter(patch.reason for patch in patches if patch.action == "drop")
    why = f" ({', '.join(f'{number} {reason}' for reason, number in reasons.items())})" if reasons else ""
    conflicts = [patch for patch in report.patches if patch.outcome == "conflict"]
    following = sum(bool(patch.follows) for patch in conflicts)
    summary = f"{count(len(patches), 'commit')}: {actions['pick']} pick, {actions['squash']} squash, "
    summary += f"{actions['drop']} drop{why}."
    if following:
        return f"{summary} {count(len(conflicts), 'conflict')}, {following} only following from an earlier one."
    return f"{summary} {count(len(conflicts), 'conflict')}." if conflicts else summary


def _next_step(report: Report, here: Path) -> Iterator[Line]:
    place = shlex.quote(str(report.worktree))
    if patch := report.stopped_at:
        yield ""
        yield [Styled(f"Stopped at {short(patch.commit)} {patch.subject.strip()}", "bold red")]
        yield from _conflicts(report, patch, here)
        yield f"Resolve the conflict in the work tree {place}, `git add` the files, then:"
        yield from _choices("go on", "drop this patch")
    elif report.status == "step-failed":
        yield ""
        yield [Styled(f"The regeneration step {report.failure}.", "bold red")]
        steps = f" or in {shlex.quote(report.settings_file)}" if report.settings_file else ""
        yield f"Fix the cause, in the work tree {place}{steps}, then:"
        yield from _choices("run the step again", "leave the step out")
    elif report.status == "interrupted":
        yield "The rebase was interrupted. Run `kfork rebase continue` or `kfork rebase abort`."
    elif report.status == "running":
        yield "The rebase is running in another process."
    elif report.status == "finished":
        yield [
            Styled(f"Made {report.to} at {short(report.tip or '')}.", "bold green"),
            f" {report.plan.branch.name} is untouched.",
        ]
    elif report.status == "aborted":
        yield f"Aborted the rebase onto {report.plan.onto.name}. {report.plan.branch.name} is untouched."


def _conflicts(report: Report, patch: Patch, here: Path) -> Iterator[Line]:
    for path in patch.conflicts:
        culprits = [culprit for culprit in report.culprits if culprit.path == path]
        yield f"  {from_here(path, report.root, here)}" + (", changed upstream by:" if culprits else "")
        for culprit in culprits[:_MOST_CULPRITS]:
            yield f"    {short(culprit.commit)} {culprit.subject}"
        if len(culprits) > _MOST_CULPRITS:
            yield f"    and {len(culprits) - _MOST_CULPRITS} earlier (--format json lists them)"


def _choices(on_continue: str, on_skip: str) -> Iterator[Line]:
    for command, effect in (("continue", on_continue), ("skip", on_skip), ("abort", "give up")):
        yield [Styled(f"  kfork rebase {command:<10}", "cyan"), effect]
