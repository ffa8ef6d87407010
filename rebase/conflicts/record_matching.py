"""Finding the recorded resolution that does the most for a conflict.

The person's change is merged three ways into today's conflicted files. It is not used where it would leave out more of
the patch than it did then (`record_losses.py`).
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...core.git import Change, Commit, Entry, Merge, Repository
from ...core.go.derived import is_derived
from ..proof import is_code, is_module_file, is_rewording
from .record_format import (
    FileConflict,
    RecordedResolution,
    conflicts_of,
    digests_of,
    identity_of,
    is_safe_path,
    merges_more,
)
from .record_losses import Losses, Omission

_MARKER = re.compile(rb"^(<{7} HEAD|\|{7} base|>{7} patch)\r?$", re.MULTILINE)


class Match(NamedTuple):
    """What a record can do for a merge's conflicts."""

    record: RecordedResolution
    conflicts_left: int
    # The files that it resolves or changes. None deletes one.
    edits: Mapping[str, Entry | None] = {}
    # The files in which it resolves only some conflicts, with markers for the rest.
    drafts: Mapping[str, Entry] = {}
    # Whether it has the same conflicts, but can't be used because its changes to other files no longer apply.
    is_outdated: bool = False
    # Whether it has the same conflicts, but can't be used because it may lose or bring back lines.
    is_unsafe: bool = False


class _DoesNotApplyError(Exception):
    """A person's change to a file can't be made to the file as it is now."""


class RecordMatcher:
    """Tries some records on a merge."""

    def __init__(self, repo: Repository, records: Sequence[RecordedResolution]) -> None:
        """`records` has the newest first."""
        self._repo = repo
        self._records = records

    def best_match(self, patch: Commit, merge: Merge, ours: str) -> Match | None:
        """Return the record that does the most for a patch's conflicts with the tree `ours`, the newest of equals."""
        candidates = [record for record in self._records if record.content.conflicts.keys() & merge.conflicts.keys()]
        conflicts = conflicts_of(self._repo, merge) if candidates else {}
        losses = Losses(self._repo, patch, merge)
        matches: list[Match] = []
        for record in candidates:
            unsafe = Match(record, len(conflicts), is_unsafe=True)
            if record.skipped:
                if (record.content.patch, record.content.conflicts) == (
                    identity_of(self._repo, patch),
                    digests_of(conflicts),
                ):
                    is_unsafe = self._skips_more(record, losses, merge, ours)
                    matches.append(unsafe if is_unsafe else Match(record, conflicts_left=0))
            elif match := self._match(record, merge, conflicts):
                is_unsafe = not match.is_outdated and (
                    self._loses_more(match, losses, merge, conflicts)
                    or self._brings_back(match, losses, patch, merge, conflicts)
                )
                matches.append(unsafe if is_unsafe else match)
        return min(matches, key=lambda match: (match.conflicts_left, -len(match.drafts)), default=None)

    def _skips_more(self, record: RecordedResolution, losses: Losses, merge: Merge, ours: str) -> bool:
        """Return whether a skip may leave out more of the patch than it did for the person."""
        then, omissions = record.content.omitted, losses.of_tree(ours)
        if self._lacks_copies(record, losses, omissions, ours):
            return True
        if then is None:
            # All that is known to have been left out is what is in conflict.
            return merges_more(self._repo, merge, ours)
        return any(
            one.line not in then.get(one.path, {}) or one.is_worse_than(then[one.path][one.line]) for one in omissions
        )

    def _loses_more(self, match: Match, losses: Losses, merge: Merge, conflicts: dict[str, FileConflict]) -> bool:
        """Return whether a resolution leaves out a change of the patch, or anything of the person's own result."""
        objects, record = self._repo.objects, match.record
        now = {
            path: conflicts[path].marked if path in conflicts else objects.file(merge.tree, path)
            for path in match.edits
        }
        if any(self._finds_nothing_to_delete(record, path, entry, match.edits[path]) for path, entry in now.items()):
            return True
        files = {**match.edits, **match.drafts}
        if any(
            losses.removes_last_copy(path, entry, objects.file(record.commit.tree, f"after/{path}"))
            for path, entry in files.items()
        ):
            return True
        # Between its markers, a draft still has lines that the patch deletes.
        omissions = [one for one in losses.of_files(files) if one.is_added or one.path not in match.drafts]
        paths = {one.path for one in omissions}
        then = {path: losses.lines(objects.file(record.commit.tree, f"after/{path}")) for path in paths}
        return any(one.is_worse_than(then[one.path][one.line]) for one in omissions) or self._lacks_copies(
            record, losses, omissions, objects.edit_tree(merge.tree, files)
        )

    def _lacks_copies(self, record: RecordedResolution, losses: Losses, omissions: list[Omission], tree: str) -> bool:
        """Return whether an omitted line is gone from the other file in which the person's result had it."""
        gone = {one.line for one in omissions if one.is_added and not one.copies}
        return any(
            gone.intersection(lines).difference(losses.lines(self._repo.objects.file(tree, path)))
            for path, lines in (record.content.elsewhere or {}).items()
            if is_safe_path(path)
        )

    def _brings_back(
        self, match: Match, losses: Losses, patch: Commit, merge: Merge, conflicts: dict[str, FileConflict]
    ) -> bool:
        """Return whether a resolution writes what the person only moved, and what is no longer there to be moved."""
        file, record = self._repo.objects.file, match.record
        files = {**match.edits, **match.drafts}
        now = {
            path: Change(conflicts[path].marked if path in conflicts else file(merge.tree, path), entry)
            for path, entry in files.items()
        }
        added, deleted = losses.totals(now.values())
        added_then, deleted_then = losses.totals(
            Change(*(file(record.commit.tree, f"{side}/{path}") for side in ("before", "after"))) for path in files
        )
        if (added - deleted) - (added_then - deleted_then):
            return True
        # The person may have reworded what they moved, so with another patch any addition may stem from what is gone.
        is_doubtful = deleted_then - deleted and losses.totals(now[path] for path in record.others)[0]
        return bool(is_doubtful) and record.content.patch != identity_of(self._repo, patch)

    def _match(self, record: RecordedResolution, merge: Merge, conflicts: dict[str, FileConflict]) -> Match | None:
        """Try a person's resolution on a merge. Return None if it resolves none of its conflicts."""
        edits: dict[str, Entry | None] = {}
        drafts: dict[str, Entry] = {}
        for path, digests in record.content.conflicts.items():
            if path not in conflicts or not set(digests) <= set(conflicts[path].digests):
                continue
            try:
                entry = self._redo(record, path, conflicts[path].marked)
            except _DoesNotApplyError:
                continue
            # The same conflict may be at another place, which the person's change does not reach.
            left = self._markers(entry) - self._markers(self._repo.objects.file(record.commit.tree, f"after/{path}"))
            if not left:
                edits[path] = entry
            elif entry and self._is_draft(left, conflicts[path]):
                drafts[path] = entry
        if not edits and not drafts:
            return None
        outdated = Match(record, len(conflicts), is_outdated=True)
        # Changes to other files belong to the conflicts as a whole, so they are used with all of them or not at all.
        is_whole = len(edits) + len(drafts) == len(record.content.conflicts)
        if record.others and (not is_whole or conflicts.keys() & record.others):
            return outdated
        try:
            others = {
                path: self._redo(record, path, self._repo.objects.file(merge.tree, path)) for path in record.others
            }
        except _DoesNotApplyError:
            return outdated
        return Match(record, len(conflicts) - len(edits), edits | others, drafts)

    def _finds_nothing_to_delete(self, record: RecordedResolution, path: str, *versions: Entry | None) -> bool:
        """Return whether a line that the person deleted has left its place already, and so may have moved.

        `versions` are the file as it is now, and as the record would make it.
        """
        objects = self._repo.objects
        if is_derived(path):
            return False
        sides = [objects.file(record.commit.tree, f"{side}/{path}") for side in ("before", "after")]
        if sides[0] and not (sides[1] or versions[0]):
            # The whole file is gone already, and may have no lines that show where.
            return True
        before, after, now, result = (
            Counter(objects.read(file.id).split(b"\n") if file and file.is_file else ()) for file in (*sides, *versions)
        )
        deleted = (line for line in before - after if is_code(line) and not _MARKER.match(line))
        if is_module_file(path):
            # Go decides on requirements itself.
            deleted = (line for line in deleted if b"=>" in line)
        gone = (line for line in deleted if line not in now or after[line] < result[line] == now[line])
        return any(not any(is_rewording(line, new) for new in after - before if is_code(new)) for line in gone)

    def _markers(self, entry: Entry | None) -> Counter[bytes]:
        """Count the lines of a file that open, divide or close a marked conflict."""
        return Counter(_MARKER.findall(self._repo.objects.read(entry.id)) if entry and entry.is_file else ())

    def _is_draft(self, left: Counter[bytes], conflict: FileConflict) -> bool:
        """Return whether the markers that are `left` are those of some of a file's conflicts, but not of all."""
        marked = self._markers(conflict.marked)
        # Each conflict that is resolved takes one marker of each kind with it.
        gone = {count - left[marker] for marker, count in marked.items()}
        return len(gone) == 1 and min(gone) > 0

    def _redo(self, record: RecordedResolution, path: str, now: Entry | None) -> Entry | None:
        """Make the person's change to a file again, on the file as it is now, and return the result."""
        objects = self._repo.objects
        before = objects.file(record.commit.tree, f"before/{path}")
        after = objects.file(record.commit.tree, f"after/{path}")
        if now in (before, after):
            return after
        if not (before and now and after and before.is_file and now.is_file and after.is_file):
            raise _DoesNotApplyError
        text = self._repo.merges.merge_cleanly(*(objects.read(side.id) for side in (before, now, after)))
        if text is None:
            raise _DoesNotApplyError
        return Entry(now.mode if before.mode == after.mode else after.mode, objects.write("blob", text))
