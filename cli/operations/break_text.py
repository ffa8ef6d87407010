"""What a rebase breaks, and whether its result was built, as text."""

from collections.abc import Iterator
from pathlib import Path

from ...core.text import count, listing, short
from ...rebase import Break, RebaseResult
from ..output import Line, Styled
from ..paths import from_here

_MAX_BREAKS = 20
_MAX_MESSAGE_LINES = 6


def break_lines(result: RebaseResult, here: Path, *, show_all: bool = False) -> Iterator[Line]:
    """Yield each break with its code and its upstream commit, under the patch that needs mending."""
    if not result.breaks:
        return
    errors = sum(found.is_from_build for found in result.breaks)
    places = count(len(result.breaks), "place")
    yield ""
    yield [Styled(f"Go reports {count(errors, 'error')}:" if errors else f"Will not compile in {places}:", "bold")]
    shown = result.breaks if show_all else result.breaks[:_MAX_BREAKS]
    names = {patch.commit: f"{short(patch.commit)} {patch.subject.strip()}" for patch in result.patches}
    for patch in dict.fromkeys(found.patch for found in shown):
        yield f"  {names[patch]}" if patch else "  In no patch that can be named"
        for found in (found for found in shown if found.patch == patch):
            yield from _one_break(found, from_here(found.path, result.root, here))
    if len(shown) < len(result.breaks):
        yield f"  and {len(result.breaks) - len(shown)} more (--all lists them)"


def _one_break(found: Break, path: str) -> Iterator[Line]:
    first, *rest = found.message.split("\n")
    yield ["    ", Styled(f"{path}:{found.line}" if found.line else path, "bold"), f": {first}"]
    yield from (f"      {line.strip()}" for line in rest[:_MAX_MESSAGE_LINES])
    if found.code:
        yield ["      ", Styled(found.code.strip(), "dim")]
    if found.upstream_commit:
        yield f"      changed upstream by {short(found.upstream_commit)} {found.upstream_subject}"


def built_line(result: RebaseResult) -> Line:
    """Say whether the result was built, and whether that passed."""
    if result.built is None:
        return "Not built: only --build or --exec shows that the result compiles."
    if result.built and result.modules_not_built:
        modules = listing(result.modules_not_built)
        return [Styled("Built in part: ", "yellow"), f"Go could not load {modules}, whose tidying was skipped."]
    if not result.type_checks and result.status != "planned":
        outcome = (
            Styled("The commands of --exec pass.", "green")
            if result.built
            else Styled("A command of --exec fails.", "bold red")
        )
        return [outcome, " --build would have Go check every module."]
    if result.built:
        return [Styled("Built: ", "green"), "the result passes."]
    return [Styled("Built: ", "bold red"), "the result does not pass."]
