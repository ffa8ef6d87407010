"""Naming the changes that git had merged, and that a person took back when they resolved a patch.

`git checkout --ours` and `--theirs` do that, although people often mean only the conflicts by them.
"""

from collections.abc import Iterator

from ...core.git import Merge, Stages
from ...core.go.derived import is_derived
from ..model import Patch
from .claim import Claim, Edit
from .decided import recorded_files
from .diffing import Hunk, hunks
from .ledger import Ledger
from .lines import Lines, delta, excerpt, is_module_file, is_property, is_significant, overlap
from .model import OverwrittenLines


def discarded_lines(ledger: Ledger, claim: Claim) -> Iterator[OverwrittenLines]:
    """Yield such changes of each patch and of upstream, unless a later commit has made them again."""
    for edit in claim.edits:
        for at, patch in enumerate(edit.patches):
            recorded = (path for path, _ in recorded_files(ledger, [patch]))
            # A forecast only assumes a resolution.
            by_hand = () if claim.is_forecast else (*patch.by_hand, *(patch.also_by_hand or ()))
            for path in sorted(path for path in {*by_hand, *recorded} if not is_derived(path)):
                merge = ledger.plain_picks(edit, "theirs").merges[at]
                yield from _of_file(ledger, claim, edit, patch, merge, path)


def _of_file(
    ledger: Ledger, claim: Claim, edit: Edit, patch: Patch, merge: Merge, path: str
) -> Iterator[OverwrittenLines]:
    objects, reader = ledger.repo.objects, ledger.reader
    trees = (objects.parent_tree(objects.commit(patch.commit)), edit.before, patch.commit)
    stages = merge.conflicts.get(path) or Stages(*(objects.file(tree, path) for tree in trees))
    if path in merge.conflicts and not (stages.ours and stages.theirs):
        # The conflict is about the whole file.
        return
    base, upstream, patched = (reader.of(path, side) for side in stages)
    with_theirs, with_ours = (reader.at(ledger.plain_picks(edit, side).tree, path) for side in ("theirs", "ours"))
    resolved = reader.at(edit.after, path)
    name = ledger.later_name(edit.after, claim.result, path)
    since = delta(resolved, reader.at(claim.result, name))
    for commit, side, other in ((patch.commit, patched, upstream), (claim.plan.onto.commit, upstream, patched)):
        if is_module_file(path):
            undone = _undone_directives(base, side, other, resolved)
        else:
            undone = _undone_hunks(base, side, (with_theirs, with_ours), resolved)
        if lost := [(line, sign) for line, sign in undone if not overlap(sign, since.get(line, 0))]:
            lines, more = excerpt([line for line, sign in lost if sign > 0])
            extra, more_extra = excerpt([line for line, sign in lost if sign < 0])
            yield OverwrittenLines(name, commit, "", lines, more + more_extra, extra, commit != patch.commit)


def _undone_hunks(
    base: Lines, side: Lines, merges: tuple[Lines, Lines], resolved: Lines
) -> Iterator[tuple[bytes, int]]:
    """Yield the lines of each edit outside the conflicts that only takes back a side's, with the sign it gave them.

    `merges` are the file with either side of each conflict.
    """
    merged, other = merges
    made = {line for hunk in hunks(base, side) for line in _signed(base, side, hunk)}
    conflicts = {at for hunk in hunks(merged, other) for at in range(hunk.old.start, hunk.old.stop + 1)}
    for hunk in hunks(resolved, merged):
        undone = list(_signed(resolved, merged, hunk))
        is_contested = not conflicts.isdisjoint(range(hunk.new.start, hunk.new.stop + 1))
        if made.issuperset(undone):
            # Git merges a file's mode apart from its lines.
            yield from ((line, sign) for line, sign in undone if is_property(line) or not is_contested)


def _signed(old: Lines, new: Lines, hunk: Hunk) -> Iterator[tuple[bytes, int]]:
    for lines, span, sign in ((new, hunk.new, 1), (old, hunk.old, -1)):
        yield from ((lines[at], sign) for at in span if is_significant(lines[at]))


def _undone_directives(base: Lines, side: Lines, other: Lines, resolved: Lines) -> Iterator[tuple[bytes, int]]:
    """Yield what only one side did to a module file's directives, where the resolution has the base's again."""
    made, contested = delta(base, side), {*map(_subject, delta(base, other))}
    changed = {*map(_subject, delta(base, resolved))}
    known = {*map(_subject, base)}
    for line, count in sorted(made.items()):
        # Tidying takes out a new requirement that nothing needs.
        is_tidied = line.startswith(b"require ") and _subject(line) not in known
        if not (_subject(line) in contested or _subject(line) in changed or is_tidied):
            yield line, count


def _subject(directive: bytes) -> tuple[bytes, ...]:
    """Return the verb of a directive, with the module or the setting that it is about."""
    words = directive.replace(b"=", b" ").split()
    return tuple(words[:1] if words[0] in (b"go", b"toolchain") else words[:2])
