"""What a check has to say, apart from the format in which it is said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...core.findings import Checked, Finding, NewSince
from ..output import Line


@dataclass(frozen=True)
class Report:
    """The findings of a command, and what each format shows beside them."""

    findings: Sequence[Finding]
    # What was checked, such as "3 files", for the summary of the text.
    scope: str
    # The other fields of the JSON document.
    fields: Mapping[str, object]
    # The text that comes before the findings.
    preface: Sequence[Line] = ()
    # For a command that runs several checks, the outcome of each by its name. They take the summary's place.
    outcomes: Mapping[str, str] = field(default_factory=dict[str, str])
    new_since: NewSince | None = None

    @classmethod
    def of_files(cls, result: Checked, scope: str, *, show_diffs: bool) -> "Report":
        """Make the report of a check of files. The JSON always has the diffs, and the text only with `show_diffs`."""
        preface = [line for diff in result.diffs.values() for line in diff.split("\n")] if show_diffs else []
        fields = {"files": result.files, "diffs": result.diffs}
        return cls(result.findings, scope, fields, preface, new_since=result.new_since)

    def findings_of(self, check: str) -> list[Finding]:
        """Return the findings of one of the checks in `outcomes`."""
        return [finding for finding in self.findings if finding.details.get("check") == check]
