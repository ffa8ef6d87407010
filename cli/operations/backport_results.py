"""Backports' results as text and as JSON."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.text import listing, short
from ...release import Backport
from .. import output
from ..output import Format, Line, Styled
from ..paths import from_here
from .proof_results import proof_lines, proof_row
from .rebase_json import patch_row
from .rebase_text import patch_lines
from .stop_text import next_step

_MAX_MISSING = 8
_MAX_DISPUTED = 12
_STYLES = {"conflict": "bold red", "failed": "bold red", "adapted": "yellow"}
# The code of the evidence for leaving out a commit of which the target has an adapted copy.
_ADAPTED_COPY = "adapted-copy"


def write(results: Sequence[Backport], here: Path, style: Format) -> None:
    """Write the results to stdout, and the error of each target that has one to stderr."""
    if style is Format.JSON:
        output.result_json({"backports": [_row(made, here) for made in results]})
    else:
        output.result([line for made in results for line in _lines(made, here)] or ["No backport is in progress."])
    for made in results:
        if made.problem:
            output.problem(f"{made.target}: {made.problem[0]}", made.problem[1])


def _row(made: Backport, here: Path) -> dict[str, object]:
    result = made.report
    root = result.root if result else made.root
    return {
        "target": made.target,
        "branch": made.branch,
        "commit": made.commit,
        "outcome": made.outcome,
        "conflicts": [from_here(path, root, here) for path in made.conflicts],
        "missing": [{**earlier._asdict(), "path": from_here(earlier.path, root, here)} for earlier in made.missing],
        "disputed": [{**lines._asdict(), "path": from_here(lines.path, root, here)} for lines in made.disputed],
        "picks": [patch_row(pick, root, here) for pick in made.picks],
        "status": result.status if result else None,
        "worktree": str(result.worktree) if result and result.worktree else None,
        "notes": result.notes if result else (),
        "proof": proof_row(result, here) if result else None,
        "pushed_to": made.pushed_to,
        "pull_request": made.pull_request,
        "problem": made.problem[0] if made.problem else None,
        "problem_code": made.problem_code,
    }


def _lines(made: Backport, here: Path) -> Iterator[Line]:
    where = f", {made.branch} at {short(made.commit)}" if made.commit else ""
    yield [Styled(f"{made.target}: ", "bold"), Styled(made.outcome, _STYLES.get(made.outcome, "green")), where]
    yield from _disputed_lines(made, here)
    result = made.report
    if result is None:
        return
    if made.outcome != "aborted":
        for pick in made.picks:
            is_adapted = pick.typed_evidence is not None and pick.typed_evidence.code == _ADAPTED_COPY
            word = "adapted" if is_adapted else "present" if pick.reason == "upstream" else None
            yield from patch_lines(pick, lambda path: from_here(path, result.root, here), word=word)
    yield from ([Styled("  note: ", "yellow"), note] for note in result.notes)
    if made.outcome != "aborted":
        yield from proof_lines(result, here, made.picks)
    yield from _missing_lines(made, result.root, here)
    if result.status == "planned":
        if made.branch and (result.proof is None or result.proof.holds):
            generated = (file.path for pick in made.picks for file in pick.automatic if file.deferred_to == "generator")
            paths = [from_here(path, result.root, here) for path in dict.fromkeys(generated)]
            stop = f" stops for you to regenerate {listing(paths)}, and then" if paths else ""
            yield f"  A real run{stop} makes {made.branch}."
    elif made.outcome == "conflict":
        yield from next_step(result, here, made.picks)
    if made.pushed_to:
        yield f"  Pushed to {made.pushed_to}." + (f" Pull request: {made.pull_request}" if made.pull_request else "")


def _disputed_lines(made: Backport, here: Path) -> Iterator[Line]:
    """Yield what the picks would do to the lines that may be the target's own."""
    for disputed in made.disputed:
        path = from_here(disputed.path, made.root, here)
        yield f"  In {path}, the commits would undo this part of {short(disputed.commit)} {disputed.subject.strip()}:"
        for line in disputed.lines[:_MAX_DISPUTED]:
            yield ["    ", Styled(line, "red" if line.startswith("-") else "green")]
        if len(disputed.lines) > _MAX_DISPUTED:
            yield f"    and {len(disputed.lines) - _MAX_DISPUTED} more (--format json lists them)"


def _missing_lines(made: Backport, root: Path | None, here: Path) -> Iterator[Line]:
    """Yield, for each conflicted file, the newest of the earlier commits that the target lacks."""
    for path in dict.fromkeys(earlier.path for earlier in made.missing):
        yield f"  For {from_here(path, root, here)}, {made.target} lacks these earlier commits:"
        commits = [earlier for earlier in made.missing if earlier.path == path]
        yield from (f"    {short(earlier.commit)} {earlier.subject}" for earlier in commits[-_MAX_MISSING:])
        if len(commits) > _MAX_MISSING:
            yield f"    and {len(commits) - _MAX_MISSING} before those (--format json lists them)"
