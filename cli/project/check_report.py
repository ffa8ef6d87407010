"""Rendering the result of `kfork check` in each format."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import findings, output
from ..findings import CheckFormat
from ..output import Line, Styled

if TYPE_CHECKING:
    from ...project import CheckRun

_OUTCOME_STYLES = {"passed": "green", "failed": "bold red", "could-not-run": "bold red"}


def write_check_report(runs: Sequence["CheckRun"], style: CheckFormat) -> None:
    """Write the diffs of generated files, the findings of all checks, and each check's outcome."""
    found = [finding for run in runs for finding in run.result.findings]
    diffs = {path: diff for run in runs if run.name == "generated" for path, diff in run.result.diffs.items()}
    if style is CheckFormat.TEXT:
        output.result(line for diff in diffs.values() for line in diff.split("\n"))
        # Errors come last, where they are seen first in a terminal or a CI log.
        findings.write(sorted(found, key=lambda finding: finding.severity == "error"))
        output.result(map(_outcome_line, runs))
    else:
        outcomes = [{"name": run.name, "outcome": run.outcome} for run in runs]
        findings.write_report(found, style, scope="", fields={"checks": outcomes, "diffs": diffs})


def _outcome_line(run: "CheckRun") -> Line:
    outcome = Styled(run.outcome.replace("-", " "), _OUTCOME_STYLES.get(run.outcome, "dim"))
    totals = findings.totals(run.result.findings)
    return [f"  {run.name:<13}", outcome, f": {totals}" if totals else ""]
