"""What became of a backport on one target."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ...core.git import Repository
from ...rebase.engine.result import Report
from ...rebase.model import Patch
from .presence import Missing, missing_commits

Outcome = Literal["clean", "resolved", "present", "conflict", "skipped", "aborted", "failed"]


class Backport(Struct, frozen=True):
    target: str
    outcome: Outcome
    # Null if nothing was left to pick.
    branch: str | None = None
    # The new tip.
    commit: str | None = None
    # Each has the id of its origin.
    picks: tuple[Patch, ...] = ()
    conflicts: tuple[str, ...] = ()
    missing: tuple[Missing, ...] = ()
    report: Report | None = None
    pushed_to: str | None = None
    pull_request: str | None = None
    # The cause and the next step, if this target, or publishing it, failed.
    problem: tuple[str, str] | None = None
    is_refusal: bool = False


def result_of(repo: Repository, report: Report, branch: str) -> Backport:
    plan = report.plan
    picks = tuple(replace(patch, commit=origin) for patch, origin in zip(report.patches, plan.origins, strict=True))
    made = Backport(plan.onto.name, "clean", branch, picks=picks, report=report)
    if report.status == "aborted":
        return replace(made, outcome="aborted", branch=None)
    if report.needs_a_person:
        stop = next((patch for patch in report.patches if patch.outcome == "conflict"), None)
        if stop is None:
            return replace(made, outcome="conflict", conflicts=report.put_off)
        pick, tip = repo.objects.commit(stop.commit), report.tip or plan.onto.commit
        missing = tuple(missing_commits(repo, pick, tip, stop.conflicts, plan.origins))
        return replace(made, outcome="conflict", conflicts=stop.conflicts, missing=missing)
    was_skipped = any(patch.reason == "requested" and "skipped" in (patch.evidence or "") for patch in picks)
    if all(patch.action == "drop" for patch in picks) and report.tip in (None, plan.onto.commit):
        # Otherwise a person or a merge driver left nothing of it.
        is_there = all(
            planned.action == "drop" or done.automatic for planned, done in zip(plan.patches, picks, strict=True)
        )
        return replace(made, outcome="present" if is_there and not was_skipped else "skipped", branch=None)
    is_resolved = was_skipped or any(patch.outcome == "resolved" for patch in picks)
    return replace(made, outcome="resolved" if is_resolved else "clean", commit=report.tip)
