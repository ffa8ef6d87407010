"""Ending a command that ran an operation: writing its result, and setting the exit code."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .. import output
from ..output import Format

if TYPE_CHECKING:
    from ...bump import BumpResult, JointResult
    from ...rebase import RebaseResult
    from ...release import Backport


def finish(result: "RebaseResult", here: Path, style: Format, *, show_all: bool = False) -> None:
    """Write a rebase's result, and exit 1 if it needs a person."""
    from . import rebase_json, rebase_text

    if style is Format.JSON:
        output.result_json(rebase_json.document(result, here))
    else:
        output.result(rebase_text.lines(result, here, show_all=show_all))
    output.exit_if(person_must_act=result.needs_a_person)


def finish_backports(results: "Sequence[Backport]", here: Path, style: Format) -> None:
    """Write backports' results, and exit with the code of the worst."""
    from . import backport_results

    backport_results.write(results, here, style)
    output.exit_if(
        could_not_run=any(made.problem and not made.is_refusal for made in results),
        person_must_act=any(made.problem or made.outcome == "conflict" for made in results),
    )


def finish_bump(result: "BumpResult | JointResult", here: Path, style: Format, *, show_all: bool = False) -> None:
    """Write a bump's result, and exit 1 if it needs a person."""
    from . import bump_json, bump_text

    if style is Format.JSON:
        output.result_json(bump_json.document(result, here))
    else:
        output.result(bump_text.lines(result, here, show_all=show_all))
    output.exit_if(person_must_act=result.needs_a_person)
