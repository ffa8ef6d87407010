"""What becomes of one copied file, given its base and upstream's new text. Nothing here touches the project."""

import difflib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...core.findings import Severity
from ...core.git import Git, GitError
from .lock import FILE_NAME, Base

_MARKERS = re.compile(rb"^(?:<{7}|>{7}) ", re.MULTILINE)


@dataclass(frozen=True)
class Outcome:
    # What the file should hold, with upstream's text as its new base. None if a person must act first.
    content: bytes | None
    rule: str | None = None
    said: str = ""
    # What a sync has done about it. Empty if there is nothing for it to do.
    done: str = ""
    # Of the first conflict marker.
    line: int | None = None
    details: dict[str, object] = field(default_factory=dict[str, object])

    def findings(self, *, written: bool) -> Iterator[tuple[str, Severity, str, int]]:
        if self.rule is None:
            return
        if not self.done:
            yield self.rule, "error" if self.content is None else "note", self.said, self.line or 1
        elif not written:
            yield self.rule, "error", f"{self.said} Run `kfork codegen copies sync`.", 1
        elif self.line:
            yield "copy-conflict", "error", f"{self.said} {self.done}", self.line
        else:
            yield "copy-synced", "note", f"{self.said} {self.done}", 1


def reconcile(name: str, stored: bytes | None, base: Base | None, new: Base, *, restore: bool) -> Outcome:
    if stored is None and base and not restore:
        said = "It was deleted here. Leave it out in kfork.toml, or bring it back with `sync --restore`."
        return Outcome(None, "copy-deleted", said)
    if stored is None:
        return Outcome(new.data, "copy-missing", f"It is not here, but at {new.revision}.", "Copied it.")
    # A checkout may have changed the line ends.
    crlf = b"\r\n" not in new.data and stored.count(b"\r\n") == stored.count(b"\n") > 0
    ours = stored.replace(b"\r\n", b"\n") if crlf else stored
    if (line := _first_marker(ours)) and not _first_marker(new.data):
        return Outcome(None, "copy-conflict", "It still has conflict markers. Resolve them.", line=line)
    if base is None and ours == new.data:
        return Outcome(stored, "copy-unlocked", f"{FILE_NAME} lacks it.", "Recorded its base.")
    if base is None:
        said = "With no base, edits can't be told from drift. Run `sync --base` with the revision that it came from."
        return Outcome(None, "copy-unlocked", said)
    edits = _size(base.data, ours) if ours != base.data else None
    if base.data == new.data:
        return Outcome(stored, edits and "copy-edited", f"It is in step, with local edits ({edits}).")
    merged, conflicts = _merge(name, ours, base, new)
    cause = (
        "Its source or transforms changed"
        if base.revision == new.revision
        else f"Upstream changed it since {base.revision}"
    )
    said = f"{cause} ({_size(base.data, new.data)}). It has {f'local edits ({edits})' if edits else 'no local edits'}"
    said += f", with {conflicts} conflict{'s' * (conflicts > 1)}." if conflicts else "."
    done = (
        f"Resolve the markers, or revert it together with {FILE_NAME}." if conflicts else "Merged. Review the result."
    )
    content, line = merged.replace(b"\n", b"\r\n") if crlf else merged, _first_marker(merged) if conflicts else None
    return Outcome(content, "copy-drifted", said, done, line, {"edited": bool(edits), "conflicts": conflicts})


def _first_marker(data: bytes) -> int | None:
    return (marker := _MARKERS.search(data)) and data.count(b"\n", 0, marker.start()) + 1


def _size(old: bytes, new: bytes) -> str:
    changes = difflib.SequenceMatcher(None, old.split(b"\n"), new.split(b"\n")).get_opcodes()
    spans = [(j2 - j1, i2 - i1) for kind, i1, i2, j1, j2 in changes if kind != "equal"]
    return f"+{sum(added for added, _ in spans)} -{sum(removed for _, removed in spans)}"


def _merge(name: str, ours: bytes, base: Base, new: Base) -> tuple[bytes, int]:
    """The merged text, and how many conflicts it has."""
    if ours in (base.data, new.data):
        return new.data, 0
    with tempfile.TemporaryDirectory() as folder:
        sides = {"ours": ours, "base": base.data, "theirs": new.data}
        for side, data in sides.items():
            Path(folder, side).write_bytes(data)
        labels = (word for label in (name, base.revision, new.revision) for word in ("-L", label))
        merged = Git(Path(folder)).attempt("merge-file", "--stdout", *labels, *sides)
    if not 0 <= merged.code < 128:
        raise GitError(f"merge-file of {name}", merged.stderr)
    return merged.stdout, merged.code
