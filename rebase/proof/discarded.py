"""Naming the changes that git had merged, and that a person took back when they resolved a patch.

`git checkout --ours` and `--theirs` do that, although people often mean only the conflicts by them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ...core.git import Stages
from ...core.go.derived import VENDOR_LIST, is_derived, vendoring_folder
from ..model import Patch
from .causes.go_modules import directive_subject, overtaken
from .claim import Claim, Edit, came_out_empty
from .decided import recorded_files
from .diffing import Hunk, hunks
from .ledger import Ledger
from .lines import Lines, delta, is_module_file, is_property, is_rewording, is_significant, overlap, words
from .model import OverwrittenLines
from .overwritten import as_overwritten
from .sides import Sides, names_of

# A line, with 1 if a side added it and -1 if it removed it.
_Signed = tuple[bytes, int]


def discarded_lines(ledger: Ledger, claim: Claim) -> Iterator[OverwrittenLines]:
    """Yield such changes of each patch and of upstream, unless a later commit has made them again."""
    edits = {patch.commit: edit for edit in claim.edits for patch in edit.patches}
    tree = ledger.repo.objects.tree_id(claim.plan.onto.commit)
    for patch in claim.patches:
        if edit := edits.get(patch.commit):
            tree = edit.after
            # A forecast only assumes a resolution.
            by_hand = () if claim.is_forecast else (*patch.by_hand, *(patch.also_by_hand or ()))
            paths = {*by_hand, *(path for path, _ in recorded_files(ledger, [patch]))}
        elif patch.reason == "empty" and not came_out_empty(claim, patch):
            edit = Edit(tree, tree, "person", (patch,))
            paths = set(ledger.repo.diffs.between(tree, ledger.plain_picks(edit, "theirs").tree))
        else:
            continue
        for path in sorted(paths):
            if file := _versions(ledger, claim, edit, patch, path):
                yield from _of_file(
                    ledger, claim, patch.commit, ledger.later_name(edit.after, claim.result, path), file
                )


class _Versions(NamedTuple):
    """The versions of a file that a person resolved."""

    # In the old base, in the patch's parent, on the new branch before the patch, and in the patch.
    start: Lines
    base: Lines
    target: Lines
    patched: Lines
    # Git's merge, with the patch's side of each conflict and with the other.
    merges: tuple[Lines, Lines]
    resolved: Lines
    result: Lines


def _versions(ledger: Ledger, claim: Claim, edit: Edit, patch: Patch, path: str) -> _Versions | None:
    """Return the versions of a file, or None if the conflict is about all of it or Go writes it."""
    objects, read = ledger.repo.objects, ledger.reader.at
    theirs, ours = (ledger.plain_picks(edit, side) for side in ("theirs", "ours"))
    conflict = theirs.merges[[one.commit for one in edit.patches].index(patch.commit)].conflicts.get(path)
    # A vendored file that is in conflict may have a hand edit.
    may_be_edited = conflict and vendoring_folder(path) is not None and not path.endswith(VENDOR_LIST)
    if (is_derived(path) and not may_be_edited) or (conflict and not (conflict.ours and conflict.theirs)):
        return None
    trees = (objects.parent_tree(objects.commit(patch.commit)), edit.before, patch.commit)
    stages = conflict or Stages(*(objects.file(tree, path) for tree in trees))
    base, target, patched = (ledger.reader.of(path, side) for side in stages)
    start = read(claim.start, ledger.first_name(claim.start, edit.before, path))
    merges = read(theirs.tree, path), read(ours.tree, path)
    result = read(claim.result, ledger.later_name(edit.after, claim.result, path))
    return _Versions(start, base, target, patched, merges, read(edit.after, path), result)


def _of_file(ledger: Ledger, claim: Claim, patch: str, path: str, file: _Versions) -> Iterator[OverwrittenLines]:
    """Yield what was taken back in one file, by who had written it."""
    own = dict.fromkeys(_undone(path, file, file.base, file.patched, file.target))
    # What the branch had before this patch is from upstream or from an earlier patch.
    others = (one for old in (file.base, file.start) for one in _undone(path, file, old, file.target, file.patched))
    by_writer = {patch: list(own)}
    if earlier := [one for one in dict.fromkeys(others) if one not in own]:
        sides = Sides(ledger, claim, *names_of(ledger, claim, path))
        for signed in earlier:
            by_writer.setdefault(_writer(claim, sides, signed), []).append(signed)
    for commit, lost in by_writer.items():
        if commit:
            gone, back = [line for line, sign in lost if sign > 0], [line for line, sign in lost if sign < 0]
            yield from as_overwritten(path, commit, "", gone, back, is_upstreams=commit == claim.plan.onto.commit)


def _undone(path: str, file: _Versions, old: Lines, side: Lines, other: Lines) -> Iterator[_Signed]:
    """Yield the changes from `old` to one side of the merge that neither the resolution nor the result has."""
    if is_module_file(path):
        contested, lacking = (
            {*map(directive_subject, delta(file.base, other))},
            {*_undone_directives(old, side, file.result)},
        )
        undone = _undone_directives(old, side, file.resolved)
        return (
            (line, sign)
            for line, sign in undone
            if (line, sign) in lacking and directive_subject(line) not in contested
        )
    since = delta(file.resolved, file.result)
    undone = _undone_hunks(old, side, file.merges, file.resolved)
    return ((line, sign) for line, sign in undone if not overlap(sign, since.get(line, 0)))


def _writer(claim: Claim, sides: Sides, signed: _Signed) -> str:
    """Return the new base or the patch that made a change which was there before a patch was merged.

    The absence of a dropped patch's line is nobody's change, and has a check of its own. For that, return nothing.
    """
    line, sign = signed
    changes = {**sides.by_patch, claim.plan.onto.commit: sides.upstream}
    writers = [commit for commit, made in changes.items() if overlap(sign, made.get(line, 0))]
    # A line that has only moved is in no sum, and one from an earlier resolution is in no patch.
    is_known = sign > 0 or line in sides.lines(claim.plan.onto.commit)
    return writers[-1] if writers else claim.plan.onto.commit if is_known else ""


def _undone_hunks(base: Lines, side: Lines, merges: tuple[Lines, Lines], resolved: Lines) -> Iterator[_Signed]:
    """Yield a side's changes outside the conflicts that are taken back, and not merely reworded.

    `merges` are the file with either side of each conflict.
    """
    merged, other = merges
    made = {line for hunk in hunks(base, side) for line in _signed(base, side, hunk)}
    removed = [line for line, sign in made if sign < 0]
    conflicts = [hunk.old for hunk in hunks(merged, other)]
    inside = {at for span in conflicts for at in span}
    edges = inside.union(span.stop for span in conflicts)
    for hunk in hunks(resolved, merged):
        written = [line for line in resolved[hunk.old.start : hunk.old.stop] if is_significant(line)]
        own = [line for line in written if (line, -1) not in made]
        for at in (at for at in hunk.new if (merged[at], 1) in made):
            # Git merges a file's mode apart from its lines.
            if is_property(merged[at]) or not (at in inside or _is_adapted(merged[at], own, removed)):
                yield merged[at], 1
        if edges.isdisjoint(range(hunk.new.start, hunk.new.stop + 1)):
            yield from ((line, -1) for line in written if (line, -1) in made)


def _is_adapted(line: bytes, candidates: Lines, removed: Lines) -> bool:
    """Return whether some line is a form of one that a side wrote, with any of the words that were new in that."""
    forms = [other for other in candidates if is_rewording(line, other)]
    new = words([line]) - words(old for old in removed if is_rewording(line, old)) if forms else set[bytes]()
    return bool(forms) and not (new and new.isdisjoint(words(forms)))


def _signed(old: Lines, new: Lines, hunk: Hunk) -> Iterator[_Signed]:
    for lines, span, sign in ((new, hunk.new, 1), (old, hunk.old, -1)):
        yield from ((lines[at], sign) for at in span if is_significant(lines[at]))


def _undone_directives(base: Lines, side: Lines, result: Lines) -> Iterator[_Signed]:
    """Yield what a side did to a module file's directives, and a result lacks. A higher minimum has it."""
    made, now = delta(base, side), set(result)
    further = overtaken(made, result)
    return ((line, n) for line, n in sorted(made.items()) if (line in now) != (n > 0) and line not in further)
