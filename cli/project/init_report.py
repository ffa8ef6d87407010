"""Rendering the result of `kfork init`: the settings on stdout, and how the checks fare with them on stderr."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...core.text import count, listing
from .. import output
from ..output import Format, Line, Styled

if TYPE_CHECKING:
    from ...project import InitProblem, InitResult

_MAX_PATHS = 2


def write_init_report(result: "InitResult", style: Format) -> None:
    """Write the proposed settings, and each cause for which `kfork check` fails with them."""
    path = os.path.relpath(result.path)
    if style is Format.JSON:
        problems = [_problem_json(problem) for problem in result.problems]
        offers = [{"code": offer.code, "text": offer.text} for offer in result.offers]
        output.result_json(
            {"path": path, "written": result.written, "text": result.text, "problems": problems, "offers": offers}
        )
    else:
        output.result(result.text.splitlines())
    if result.written:
        output.progress(f"Wrote {path}.")
    if style is Format.TEXT:
        output.messages([*_verdict(result.problems), *map(str, result.offers)])


def _problem_json(problem: "InitProblem") -> dict[str, object]:
    steps = [{"code": step.code, "text": step.text} for step in problem.next_steps]
    return {**problem._asdict(), "next_steps": steps}


def _verdict(problems: Sequence["InitProblem"]) -> Iterator[Line]:
    if not problems:
        yield ["With these settings, `kfork check` ", Styled("passes", "green"), "."]
        return
    yield ["With these settings, `kfork check` ", Styled("fails", "bold red"), ":"]
    for problem in problems:
        where = listing(problem.paths, _MAX_PATHS)
        yield [Styled(f"  {problem.check}, {problem.rule}", "bold"), f": {count(problem.errors, 'error')} in {where}"]
        yield [Styled(f"    {'First: ' if problem.errors > 1 else ''}{problem.example}", "dim")]
        yield from (f"    {step}" for step in problem.next_steps)
