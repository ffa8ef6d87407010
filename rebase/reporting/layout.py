"""What the report shows, folds and leaves out, decided once for both formats."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import Literal, NamedTuple

from ...core.go.derived import MODULE_FILES
from ...core.text import short
from .model import ROUTINE, AttentionItem, Concern, ReviewReport
from .verdict import verdict

# So few derived files take no more room than their count.
_MAX_DERIVED_NAMED = 2
_SHORT_ID = re.compile(r"\b([0-9a-f]{10})\b")
_QUOTED = re.compile(r"`([^`]+)`")
# A reviewer needs the range-diff of a patch with one of these.
_REWORKED: tuple[Concern, ...] = ("lost", "by-hand", "changed")


class Piece(NamedTuple):
    """A part of a sentence. That of a commit holds its full id."""

    kind: Literal["text", "code", "commit"]
    text: str


class Layout:
    """A report, arranged for the templates."""

    def __init__(self, report: ReviewReport) -> None:
        patches, upstream = report.patches, report.upstream
        by_concern: dict[Concern, list[AttentionItem]] = {}
        for item in report.attention:
            by_concern.setdefault(item.concern, []).append(item)
        self.verdict = list(verdict(report))
        self.urgent = [(concern, items) for concern, items in by_concern.items() if concern not in ROUTINE]
        self.routine = [(concern, items) for concern, items in by_concern.items() if concern in ROUTINE]
        self.subjects = {patch.commit: patch.subject for patch in patches}
        self.fate_counts = Counter(patch.fate for patch in patches).most_common()
        news = {
            "Controllers": upstream.controllers,
            "Admission plugins": upstream.admission_plugins,
            "Staging modules": upstream.staging_modules,
        }
        self.news = [(title, names) for title, names in news.items() if names]
        # A project that has nothing to do with Kubernetes has no APIs to lose.
        self.apis_unknown = upstream.apis_unknown if upstream.old_release or upstream.new_release else None
        self.has_new_commits = bool(report.added) or any(patch.new_commit for patch in patches)
        self.has_needs = any(patch.needs for patch in patches)
        self.compared = [patch for patch in patches if patch.range_diff or patch.module_diff or patch.derived_paths]
        self.with_range_diff = {patch.commit for patch in patches if patch.range_diff}
        self.reworked = {item.commit for item in report.attention if item.concern in _REWORKED}
        commits = (commit for patch in patches for commit in (patch.commit, patch.new_commit, *patch.evidence_commits))
        self._full_ids = {
            short(commit): commit for commit in (*commits, *(ref.commit for ref in report.added)) if commit
        }

    def split_paths(self, item: AttentionItem) -> tuple[list[str], tuple[str, ...]]:
        """Return the paths of an item that are named, and the derived ones that are folded."""
        folded = item.derived_paths if len(item.derived_paths) > _MAX_DERIVED_NAMED else ()
        hidden = set(folded)
        return [path for path in item.paths if path not in hidden], folded

    def file_count(self, items: Iterable[AttentionItem]) -> int:
        """Count the different files that some items are about."""
        return len({path for item in items for path in item.paths})

    def folds_code(self, item: AttentionItem) -> bool:
        """Return whether an item's code is only upstream's lines of a go.mod or a go.work."""
        return item.concern == "undone" and basename(item.paths[0]).partition(":")[0] in MODULE_FILES

    def message(self, item: AttentionItem) -> Iterator[Piece]:
        """Yield the pieces of an item's message."""
        if item.concern != "breaks":
            # It may quote a subject, a reason or a line, whose own backticks must stay.
            return self.pieces(item.message)
        parts = enumerate(_QUOTED.split(item.message))
        return (Piece("code" if index % 2 else "text", part) for index, part in parts if part)

    def pieces(self, sentence: str) -> Iterator[Piece]:
        """Yield the text of a sentence, and the commits of the report that it names."""
        for part in filter(None, _SHORT_ID.split(sentence)):
            yield Piece("commit", self._full_ids[part]) if part in self._full_ids else Piece("text", part)
