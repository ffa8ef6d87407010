"""Writing backports and a branch's readiness."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import typer

from ...core.errors import KforkError
from ...core.text import short
from ...release.backports.results import Backport
from .. import output
from ..output import Format, Line, Styled
from ..paths import from_here
from ..rebase import json as rebase_json
from ..rebase import text as rebase_text

_MAX_MISSING = 8
_STYLES = dict.fromkeys(("conflict", "failed", "open", "missing", "unknown"), "bold red") | {"waived": "yellow"}


def backports(results: Sequence[Backport], here: Path, style: Format) -> None:
    if style is Format.JSON:
        output.result_json({"backports": [_row(made, here) for made in results]})
    else:
        output.result([line for made in results for line in _lines(made, here)] or ["No backport is in progress."])
    for made in (made for made in results if made.problem):
        cause, hint = made.problem or ("", "")
        output.error(KforkError(f"{made.target}: {cause}", hint))
    if any(made.problem and not made.is_refusal for made in results):
        raise typer.Exit(output.COULD_NOT_RUN)
    if any(made.problem or made.outcome == "conflict" for made in results):
        raise typer.Exit(output.PERSON_MUST_ACT)


def _row(made: Backport, here: Path) -> dict[str, object]:
    report = made.report
    root = report.root if report else None
    return {
        "target": made.target,
        "branch": made.branch,
        "commit": made.commit,
        "outcome": made.outcome,
        "conflicts": [from_here(path, root, here) for path in made.conflicts],
        "missing": [{**earlier._asdict(), "path": from_here(earlier.path, root, here)} for earlier in made.missing],
        "picks": [rebase_json.patch_row(pick, root, here) for pick in made.picks],
        "status": report and report.status,
        "worktree": str(report.worktree) if report and report.worktree else None,
        "notes": report.notes if report else (),
        "pushed_to": made.pushed_to,
        "pull_request": made.pull_request,
        "problem": made.problem and made.problem[0],
    }


def _lines(made: Backport, here: Path) -> Iterator[Line]:
    report = made.report
    where = f", {made.branch} at {short(made.commit)}" if made.commit else ""
    yield [Styled(f"{made.target}: ", "bold"), Styled(made.outcome, _STYLES.get(made.outcome, "green")), where]
    if report is None:
        return
    for pick in made.picks if made.outcome != "aborted" else ():
        word = "present" if pick.reason == "upstream" else None
        yield from rebase_text.patch_lines(pick, lambda path: from_here(path, report.root, here), word=word)
    yield from ([Styled("  note: ", "yellow"), note] for note in report.notes)
    for path in dict.fromkeys(earlier.path for earlier in made.missing):
        yield f"  For {from_here(path, report.root, here)}, {made.target} lacks these earlier commits:"
        commits = [earlier for earlier in made.missing if earlier.path == path]
        yield from (f"    {short(earlier.commit)} {earlier.subject}" for earlier in commits[-_MAX_MISSING:])
        if len(commits) > _MAX_MISSING:
            yield f"    and {len(commits) - _MAX_MISSING} before those (--format json lists them)"
    if report.status == "planned":
        yield from [f"  A real run makes {made.branch}."] if made.branch else ()
    elif made.outcome == "conflict":
        command = f"kfork backport --to {shlex.quote(made.target)} --"
        yield from rebase_text.next_step(report, here, command, made.picks)
    if made.pushed_to:
        yield f"  Pushed to {made.pushed_to}." + (f" Pull request: {made.pull_request}" if made.pull_request else "")
