"""The report's first line: whether the result is proven and built, and whether anything is known to be wrong."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from ...core.notes import Note
from . import messages
from .model import ReviewReport


class Statement(NamedTuple):
    """One part of the verdict."""

    tone: Literal["good", "unknown", "bad"]
    note: Note


def verdict(report: ReviewReport) -> Iterator[Statement]:
    """Yield the parts of the verdict, in order."""
    if report.phase:
        yield Statement("bad", messages.NOT_FINISHED())
    yield _proof(report)
    if report.built is None:
        yield Statement("unknown", messages.NOT_BUILT())
    elif not report.type_checks:
        yield (
            Statement("good", messages.COMMANDS_PASS()) if report.built else Statement("bad", messages.COMMAND_FAILS())
        )
    elif report.built and report.modules_not_built:
        yield Statement("unknown", messages.BUILT_IN_PART(modules=len(report.modules_not_built)))
    else:
        yield Statement("good", messages.BUILT()) if report.built else Statement("bad", messages.BUILD_FAILED())
    concerns = [item.concern for item in report.attention]
    if places := concerns.count("breaks"):
        yield Statement("bad", messages.BROKEN(places=places))
    if "lost" in concerns or "overwritten" in concerns:
        yield Statement("bad", messages.CHANGES_LOST())


def _proof(report: ReviewReport) -> Statement:
    proof = report.proof
    if proof is None:
        return Statement("unknown", messages.NOT_PROVEN())
    if files := len(proof.unexplained):
        return Statement("bad", (messages.DIFFERS_ACCEPTED if proof.accepted else messages.DIFFERS)(files=files))
    if report.later_commits:
        return Statement("good", messages.PROVEN_EARLIER(commits=report.later_commits))
    return Statement("good", messages.PROVEN())
