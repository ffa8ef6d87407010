"""Writing the collector's log, one line for each entry, as text or JSON."""

import json
from collections import Counter
from collections.abc import Sequence

import msgspec

from ...gc import Notice, ObjectChange
from .. import output
from ..findings import STYLES, cluster_prefix
from ..output import Format, Line, Styled

_DRY_RUN_VERBS = {
    "deleted": "would delete",
    "released": "would release",
    "orphaned": "would orphan",
    "unblocked": "would unblock",
    "finalized": "would finalize",
}


class LogWriter:
    """The log sinks of `gc run` and `gc once`."""

    def __init__(self, style: Format) -> None:
        self._style = style

    def write_for_run(self, entry: ObjectChange | Notice) -> None:
        """Write a change to stdout, and a notice to stderr."""
        line = self._line(entry)
        if isinstance(entry, Notice):
            output.messages([line])
            return
        try:
            output.result([line])
        except OSError:
            # The error stops the collector, but this change has been made and must be logged somewhere.
            output.messages([line])
            raise

    def write_for_once(self, entry: ObjectChange | Notice) -> None:
        """Write an entry of a sweep, whose result follows at its end.

        As text, problems are left to that result, except for failed writes, which may have gone through. As JSON,
        stdout holds only the result, so every entry goes to stderr: that is all that a killed sweep leaves.
        """
        if self._style is Format.JSON:
            output.messages([self._line(entry)])
        elif isinstance(entry, ObjectChange) or entry.severity == "note" or entry.event == "write-failed":
            self.write_for_run(entry)

    def _line(self, entry: ObjectChange | Notice) -> Line:
        if self._style is Format.JSON:
            return json.dumps(msgspec.to_builtins(entry))
        start = [Styled(entry.time, "dim"), " ", cluster_prefix(entry.cluster, entry.cluster_path, entry.cluster_id)]
        if isinstance(entry, Notice):
            subject = f" {entry.subject}" if entry.subject else ""
            severity = "" if entry.severity == "note" else f"{entry.severity} "
            return [*start, Styled(severity + entry.event, STYLES[entry.severity]), f"{subject}: {entry.message}"]
        name = "/".join(filter(None, (entry.namespace, entry.name)))
        details = ", ".join(filter(None, (entry.api_version, entry.uid, entry.policy)))
        verb = Styled(_verb(entry.event, entry.dry_run), "bold")
        return [*start, verb, f" {entry.kind} {name}: {entry.reason} ", Styled(f"({details})", "dim")]


def summarize(changes: Sequence[ObjectChange], dry_run: bool) -> str:
    """Return the number of changes of each kind, such as "Deleted 2, orphaned 1". Deletions are always named."""
    counts = Counter({"deleted": 0})
    counts.update(change.event for change in changes)
    return ", ".join(f"{_verb(event, dry_run)} {count}" for event, count in counts.items()).capitalize()


def _verb(event: str, dry_run: bool) -> str:
    return _DRY_RUN_VERBS[event] if dry_run else event
