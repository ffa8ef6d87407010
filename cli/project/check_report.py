"""Joining the results of the checks of `kfork check` into one report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..findings import Report

if TYPE_CHECKING:
    from ...project import CheckRun


def check_report(runs: Sequence["CheckRun"]) -> Report:
    """Return the diffs of generated files, the findings of all checks, and each check's outcome."""
    diffs = {path: diff for run in runs if run.name == "generated" for path, diff in run.result.diffs.items()}
    compared = [run.result.new_since for run in runs if run.result.new_since]
    return Report(
        findings=[finding for run in runs for finding in run.result.findings],
        scope="",
        fields={"checks": [_row(run) for run in runs], "diffs": diffs},
        preface=[line for diff in diffs.values() for line in diff.split("\n")],
        outcomes={run.name: run.outcome for run in runs},
        new_since=compared[0]._replace(left_out=sum(one.left_out for one in compared)) if compared else None,
    )


def _row(run: "CheckRun") -> dict[str, object]:
    since = run.result.new_since
    return {"name": run.name, "outcome": run.outcome, **({"left_out": since.left_out} if since else {})}
