"""A set of current problems, each of which is logged when it appears or changes."""

from collections.abc import Iterator

from ..core.findings import Finding, Severity
from ..core.notes import Note
from .journal import Journal, make_finding
from .model.location import Location


class Problems:
    """The problems of one part of the collector, at most one for each rule and subject."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._findings: dict[tuple[str, str], Finding] = {}

    def __iter__(self) -> Iterator[Finding]:
        return iter(self._findings.values())

    def report(
        self,
        rule: str,
        where: Location,
        subject: str,
        note: Note,
        status: int | None = None,
        severity: Severity = "error",
    ) -> None:
        """Record a problem, and log it unless it is already there in the same words."""
        problem = make_finding(rule, severity, where, subject, note, status=status)
        self._journal.log_problem(problem, self._findings.get((rule, subject)))
        self._findings[rule, subject] = problem

    def get(self, rule: str, subject: str) -> Finding | None:
        """Return a problem, if it is there."""
        return self._findings.get((rule, subject))

    def withdraw(self, subject: str, *rules: str) -> bool:
        """Withdraw a subject's problems under these rules, or with none under all. Return whether it had any."""
        keys = [key for key in self._findings if key[1] == subject and (not rules or key[0] in rules)]
        for key in keys:
            del self._findings[key]
        return bool(keys)
