"""The lines on which people have decided. The rest of a file that they resolved is git's merge, and is checked."""

from collections.abc import Collection, Iterable, Iterator

from ..model import Patch
from .claim import Claim, Edit
from .diffing import hunks
from .ledger import Ledger
from .lines import Lines

RECORDS = "refs/kfork/resolutions"


def decided_lines(ledger: Ledger, claim: Claim, paths: Collection[str]) -> set[bytes]:
    """Return the lines of some files that a person was shown in a conflict or changed, now or in a record."""
    reader = ledger.reader
    lines: set[bytes] = set()
    for edit in claim.edits:
        is_commit = edit.maker == "person" and not edit.patches
        if is_commit or any(was_resolved(patch, path) for patch in edit.patches for path in paths):
            for old, new in _choices(ledger, edit):
                for path in paths:
                    lines.update(differing_lines(reader.at(old, path), reader.at(new, path)))
    # A patch that a record resolves to nothing has no commit.
    for file in (file for patch in claim.patches if patch.action == "drop" for file in patch.automatic):
        is_wanted = file.rule == "recorded" and file.path in paths
        if is_wanted and (record := ledger.repo.find(f"{RECORDS}/{file.note.fields.get('id')}")):
            before, after = (reader.at(record, f"{side}/{file.path}") for side in ("before", "after"))
            # A conflict such as a deletion has no markers, and is about the whole file.
            lines.update(differing_lines(before, after) if before else (*after, *reader.at(claim.start, file.path)))
    return lines


def recorded_files(ledger: Ledger, patches: Iterable[Patch]) -> Iterator[tuple[str, str]]:
    """Yield each file of some patches that a recorded resolution gave, with the commit of that record."""
    for file in (file for patch in patches for file in patch.automatic if file.rule == "recorded"):
        if record := ledger.repo.find(f"{RECORDS}/{file.note.fields.get('id')}"):
            yield file.path, record


def was_resolved(patch: Patch, path: str) -> bool:
    """Return whether a person resolved a file of a patch, now or in a record."""
    is_recorded = any(file.path == path and file.rule == "recorded" for file in patch.automatic)
    return is_recorded or path in patch.by_hand or path in patch.conflicts


def _choices(ledger: Ledger, edit: Edit) -> Iterator[tuple[str, str]]:
    """Yield the trees with either side of each of a commit's conflicts, and then git's tree with the person's."""
    tree, merges = ledger.plain_picks(edit, "theirs")
    take_side = ledger.repo.merges.take_side
    yield from ((take_side(merge, "ours"), take_side(merge, "theirs")) for merge in merges)
    yield tree, edit.after


def differing_lines(old: Lines, new: Lines) -> Iterator[bytes]:
    """Yield the lines that a diff of two versions removes or adds."""
    for hunk in hunks(old, new):
        yield from (*(old[at] for at in hunk.old), *(new[at] for at in hunk.new))
