"""The collector's log, a line an entry, as text or JSON."""

import json
from collections import Counter
from collections.abc import Sequence

import msgspec

from ..gc.journal import Change, Notice
from . import output
from .findings import STYLES
from .output import Format, Line, Styled

_WOULD = {
    "deleted": "would delete",
    "released": "would release",
    "orphaned": "would orphan",
    "unblocked": "would unblock",
    "finalized": "would finalize",
}


class Log:
    def __init__(self, style: Format) -> None:
        self._style = style

    def running(self, entry: Change | Notice) -> None:
        line = self._line(entry)
        if isinstance(entry, Notice):
            return output.messages([line])
        try:
            return output.result([line])
        except OSError:
            # The error stops the collector, but this change has been made.
            output.messages([line])
            raise

    def sweeping(self, entry: Change | Notice) -> None:
        """Problems that last are in the result. With JSON that is one document, so a kill leaves only this log."""
        if self._style is Format.JSON:
            output.messages([self._line(entry)])
        elif isinstance(entry, Change) or entry.severity == "note" or entry.event == "write-failed":
            self.running(entry)

    def _line(self, entry: Change | Notice) -> Line:
        if self._style is Format.JSON:
            return json.dumps(msgspec.to_builtins(entry))
        head = [Styled(entry.time, "dim"), f" [{entry.cluster}] " if entry.cluster else " "]
        if isinstance(entry, Notice):
            subject = f" {entry.subject}" if entry.subject else ""
            severity = "" if entry.severity == "note" else f"{entry.severity} "
            return [*head, Styled(severity + entry.event, STYLES[entry.severity]), f"{subject}: {entry.message}"]
        name = "/".join(filter(None, (entry.namespace, entry.name)))
        details = ", ".join(filter(None, (entry.api_version, entry.uid, entry.policy)))
        verb = Styled(_WOULD[entry.event] if entry.dry_run else entry.event, "bold")
        return [*head, verb, f" {entry.kind} {name}: {entry.reason} ", Styled(f"({details})", "dim")]


def change_rows(changes: Sequence[Change]) -> object:
    return msgspec.to_builtins(changes)


def summary(changes: Sequence[Change], dry_run: bool) -> str:
    counts = Counter({"deleted": 0})
    counts.update(change.event for change in changes)
    return ", ".join(f"{_WOULD[event] if dry_run else event} {count}" for event, count in counts.items()).capitalize()
