"""A rebase report for people."""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ...core.text import count, listing, short
from ...rebase import Patch, Report
from ...rebase.model import is_tidying
from ..output import Line, Styled
from ..paths import from_here

_MAX_SUPERSEDED = 20
_MAX_CULPRITS = 5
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
    if report.put_off and report.status not in ("needs-regeneration", "aborted"):
        yield f"It is not finished until regeneration, after the last patch, has run for {listing(report.put_off)}."
    yield from next_step(report, here, "kfork rebase ", report.patches)


def _table(report: Report, here: Path, show_all: bool) -> Iterator[Line]:
    superseded = sum(patch.reason == "superseded" for patch in report.patches)
    hide = superseded > _MAX_SUPERSEDED and not show_all
    for index, patch in enumerate(report.patches):
        if index == report.replayed and report.status != "planned":
            yield [Styled("  -- not replayed yet --", "dim")]
        if not (hide and patch.reason == "superseded"):
            yield from patch_lines(patch, lambda path: from_here(path, report.root, here), show_all=show_all)
    if hide:
        yield _cells("drop", "superseded", f"{superseded} old copies that merges replaced (--all lists them)")
    for step in report.steps:
        yield _cells("run", step.outcome, f"{short(step.commit) if step.commit else ' ' * 10} {step.name}")
    for name in report.pending_steps:
        yield _cells("run", "pending", f"{' ' * 10} {name}")


def _cells(action: str, word: str, rest: str) -> Line:
    return [f"  {action:<6}", " ", Styled(f"{word:<12}", _STYLES.get(word, "dim")), rest]


def patch_lines(
    patch: Patch, shown: Callable[[str], str], *, show_all: bool = False, word: str | None = None
) -> Iterator[Line]:
    conflicts = list(map(shown, patch.conflicts))
    fate = patch.reason if patch.action == "drop" else "follows" if patch.follows else patch.outcome or "pending"
    yield _cells(patch.action, word or fate, f"{short(patch.commit)} {patch.subject.strip()}")
    if patch.evidence:
        yield [_INDENT, Styled(patch.evidence, "dim")]
    if conflicts:
        cause = f", only because of {listing([short(commit) for commit in patch.follows])}" if patch.follows else ""
        yield [_INDENT, f"conflict in {listing(conflicts)}{cause}"]
    for how in dict.fromkeys(done.how for done in patch.automatic):
        paths = [shown(done.path) for done in patch.automatic if done.how == how]
        yield [_INDENT, Styled(f"{how}: {listing(paths, len(paths) if show_all else 5)}", "cyan")]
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


def next_step(report: Report, here: Path, command: str, patches: Sequence[Patch]) -> Iterator[Line]:
    """`command` goes before continue, skip or abort. `patches` are the report's, as the user knows them."""
    place = shlex.quote(str(report.worktree))
    if report.stopped_at:
        patch = patches[report.replayed]
        yield ""
        yield [Styled(f"Stopped at {short(patch.commit)} {patch.subject.strip()}", "bold red")]
        yield from _conflicts(report, patch, here)
        yield f"Resolve the conflict in the work tree {place}, `git add` the files, then:"
        yield from _choices(command, "go on", "drop this patch")
    elif report.status == "step-failed":
        yield ""
        yield [Styled(f"The regeneration step {report.failure}.", "bold red")]
        steps = f" or in {shlex.quote(report.settings_file)}" if report.settings_file else ""
        yield f"Fix the cause, in the work tree {place}{steps}, then:"
        yield from _choices(command, "run the step again", "leave the step out")
    elif report.status == "needs-regeneration":
        yield ""
        yield [Styled(f"Not finished: {listing(report.put_off)} must still be regenerated.", "bold red")]
        owners = [short(p.commit) for p in patches if {done.path for done in p.automatic} & {*report.put_off}]
        yield f"Those files lack changes of {listing(owners)}."
        if not report.pending_steps:
            if any(not is_tidying(step.name) for step in report.steps):
                yield "The steps have run, and do not make those changes. Any that were made by hand need that again."
            where = f" in the work tree {place}" if report.worktree else ""
            how = "Regenerate" if report.plan.backport_to else "Add a step that does so to kfork.toml, or regenerate"
            yield f"{how} and commit{where}, then:"
        yield from _choices(command, "regenerate, and go on", "make the branch as it is")
    elif report.status == "exec-failed":
        yield ""
        yield [Styled(f"The command {report.failure}.", "bold red")]
        yield _blame(report, patches)
        yield f"Commit a fix in the work tree {place}, then:"
        yield from _choices(command, "run the command again", "make the branch as it is")
    elif report.status == "interrupted":
        yield f"It was interrupted. Run `{command}continue` or `{command}abort`."
    elif report.status == "running":
        yield "It is running in another process."
    elif report.status == "finished":
        yield [
            Styled(f"Made {report.to} at {short(report.tip or '')}.", "bold green"),
            f" {report.plan.branch.name} is untouched.",
        ]
    elif report.status == "aborted":
        yield f"Aborted the rebase onto {report.plan.onto.name}. {report.plan.branch.name} is untouched."


def _blame(report: Report, patches: Sequence[Patch]) -> str:
    if report.broken_by == report.plan.onto.commit:
        return f"It fails on {report.plan.onto.name} too, so no patch can be named."
    now = short(report.broken_by or "")
    for patch in patches:
        if patch.new_commit == report.broken_by:
            return f"It first fails at {short(patch.commit)} {patch.subject.strip()} (now {now})."
    return f"It first fails at {now}, which was committed by hand."


def _conflicts(report: Report, patch: Patch, here: Path) -> Iterator[Line]:
    for path in patch.conflicts:
        culprits = [culprit for culprit in report.culprits if culprit.path == path]
        where = f"on {report.plan.backport_to}" if report.plan.backport_to else "upstream"
        yield f"  {from_here(path, report.root, here)}" + (f", changed {where} by:" if culprits else "")
        for culprit in culprits[:_MAX_CULPRITS]:
            yield f"    {short(culprit.commit)} {culprit.subject}"
        if len(culprits) > _MAX_CULPRITS:
            yield f"    and {len(culprits) - _MAX_CULPRITS} earlier (--format json lists them)"


def _choices(command: str, on_continue: str, on_skip: str) -> Iterator[Line]:
    for verb, effect in (("continue", on_continue), ("skip", on_skip), ("abort", "give up")):
        yield [Styled(f"  {command}{verb:<10}", "cyan"), effect]
