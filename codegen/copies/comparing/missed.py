"""Finding the upstream changes that a copy lacks. Every other difference from upstream is a local edit.

A change is a hunk of code between two successive releases. A copy has missed it if it has the older form in the same
place, and the required version does not. Where the copy has neither form, only a person can tell, so that is a note.
"""

from collections.abc import Iterator, Set
from itertools import pairwise

from ....core.config import Copy
from ....core.findings import Finding
from .. import messages
from .alignment import Alignment, Lack, codes, differences, hunks, is_subsequence
from .base import Lineage, Trial
from .counterparts import Counterparts
from .outline import Declaration, Line, is_significant
from .unexplained import unexplained


def missed_changes(lineage: Lineage, copy: Copy | None, path: str, module: str, own_names: Set[str]) -> list[Finding]:
    """Return a finding at `path` for each upstream change that a copy lacks.

    `copy` is its declaration, if it has one. Its package declares `own_names`.
    """
    steps = list(lineage.trials)
    if lineage.closest not in steps:
        steps.insert(lineage.newer, lineage.closest)
    required = steps[0]
    counterparts = Counterparts(copy)
    is_whole = not any(declaration.names for declaration in lineage.closest.fit.left_out)
    findings: list[Finding] = []
    all_lacks: list[Lack] = []
    reported: set[int] = set()
    for index, (new, old) in enumerate(pairwise(steps)):
        if new.fit is old.fit:
            continue
        # The newest change to a place is the one to take.
        lacks = [lack for lack in _changes_within(old, new, required, counterparts) if lack.line not in reported]
        reported.update(lack.line for lack in lacks if lack.is_certain)
        if index < lineage.newer:
            added = _new_declarations(old, new, required, own_names, counterparts)
            lacks += [Lack(line, (), each.code) for line, each in added if is_whole or each.is_constraint]
        all_lacks += lacks
        findings += [_finding(path, lack, module, old, new) for lack in lacks]
    if rest := unexplained(lineage, counterparts, all_lacks):
        findings.append(_finding(path, rest, module, lineage.closest, required, is_summary=True))
    return sorted(findings, key=lambda finding: finding.line or 0)


def _changes_within(old: Trial, new: Trial, required: Trial, counterparts: Counterparts) -> Iterator[Lack]:
    """Yield the changes that the copy lacks in the declarations that it has."""
    imports: dict[tuple[bytes, ...], Lack] = {}
    for before, own in old.fit.pairs.items():
        after, current = counterparts.of(before, old, new), counterparts.of(before, old, required)
        if not (after and current and own.code) or _is_regrouped(before, new) or _is_regrouped(before, required):
            continue
        changes = list(hunks(before, after))
        if not changes and before.uses == after.uses:
            continue
        in_copy, in_required = Alignment(before, own), Alignment(before, current)
        for lack in _other_packages(before, after, in_copy, in_required):
            imports.setdefault(tuple(line.text for line in (*lack.removed, *lack.added)), lack)
        others: list[Line] = []
        for hunk in changes:
            if (line := in_copy.line_of_older_form(hunk)) is None:
                others += hunk.added
            elif not in_required.line_of_older_form(hunk):
                yield Lack(line, hunk.removed, hunk.added)
        lasting = codes(current) - codes(before) - codes(own)
        yield from _parts_lacking(own, after, {line for line in others if line.code in lasting})
    yield from imports.values()


def _is_regrouped(declaration: Declaration, trial: Trial) -> bool:
    """Return whether a release has spread the names of a group over several declarations."""
    return sum(bool(other.identity & declaration.identity) for other in trial.fit.upstream) > 1


def _other_packages(
    before: Declaration, after: Declaration, in_copy: Alignment, in_required: Alignment
) -> Iterator[Lack]:
    """Yield the lines that upstream only made take a name from another package, and the copy did not."""
    in_new = Alignment(before, after)
    for index, old in enumerate(before.code):
        new, own, current = (each.line_for(index) for each in (in_new, in_copy, in_required))
        if not (new and own) or new.code != old.code or new.uses == old.uses:
            continue
        if _has_older_uses(own, old, new) and not (current and _has_older_uses(current, old, new)):
            removed, added = _imports(old, new), _imports(new, old)
            yield Lack(own.number, removed, added) if removed and added else Lack(own.number, [old], [new])


def _has_older_uses(line: Line, old: Line, new: Line) -> bool:
    """Return whether a line takes the names in which two others differ from where the older one does."""
    names = {use.name for use in old.uses ^ new.uses}
    ours, theirs = ({use for use in each.uses if use.name in names} for each in (line, old))
    return ours == theirs and bool(ours or line.code == old.code)


def _imports(line: Line, other: Line) -> list[Line]:
    """Return the imports from which only the first of two lines takes a name, since the two may read the same."""
    texts = sorted({f'import "{use.path}"'.encode() for use in line.uses - other.uses})
    return [Line(line.number, text, text, text) for text in texts]


def _parts_lacking(own: Declaration, after: Declaration, wanted: Set[Line]) -> Iterator[Lack]:
    """Yield those of a change's new lines that a copy lacks, although it does not have the older form either."""
    for _, own_range, new_range in differences(own, after):
        block = after.code[new_range.start : new_range.stop]
        in_their_place = b"".join(line.code for line in own.code[own_range.start : own_range.stop])
        lacking = [line for line in block if line in wanted and is_significant(line.code)]
        # A line to which the copy only adds, as it may an argument, was taken and then edited.
        lacking = [line for line in lacking if not is_subsequence(line.code, in_their_place)]
        if lacking:
            line = own.code[min(own_range.start, len(own.code) - 1)].number
            yield Lack(line, (), lacking if own_range else block, is_certain=not own_range)


def _new_declarations(
    old: Trial, new: Trial, required: Trial, own_names: Set[str], counterparts: Counterparts
) -> Iterator[tuple[int, Declaration]]:
    """Yield what a release added to a file, each with the line of the copy after which it would go."""
    known = {name for declaration in old.fit.upstream for name in declaration.identity} | set(own_names)
    inherited = {counterparts.of(declaration, old, new) for declaration in old.fit.upstream}
    line = 1
    for declaration in new.fit.upstream:
        if own := new.fit.pairs.get(declaration):
            line = max((each.number for each in own.lines), default=line)
        elif (
            declaration not in inherited
            and known.isdisjoint(declaration.names)
            and counterparts.of(declaration, new, required)
        ):
            yield line, declaration


def _finding(path: str, lack: Lack, module: str, old: Trial, new: Trial, *, is_summary: bool = False) -> Finding:
    removed, added = ([each.text.decode(errors="replace") for each in lines] for lines in (lack.removed, lack.added))
    wording = (
        messages.LINES_REPLACED if removed and added else messages.LINES_ADDED if added else messages.LINES_REMOVED
    )
    change = wording(removed=[f"`{line}`" for line in removed], added=[f"`{line}`" for line in added])
    facts = {"module": module, "version": new.release.name, "previous": old.release.name}
    details = {**facts, "removed": removed, "added": added}
    if lack.is_certain:
        note = (messages.CHANGES_MISSED if is_summary else messages.CHANGE_MISSED)(change=change, **facts)
        return Finding("copy-change-missed", "warning", path, lack.line, str(note), details)
    note = messages.CHANGE_DIFFERS(change=change, **facts)
    return Finding("copy-change-differs", "note", path, lack.line, str(note), details)
