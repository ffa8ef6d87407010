"""Finding the upstream changes that a copy lacks. Every other difference from upstream is a local edit.

A change is a hunk of code between two successive releases. A copy has missed it if it has the older form in the same
place, and the required version does not. Where the copy has neither form, only a person can tell, so that is a note.
"""

from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from ....core.findings import Finding
from .. import messages
from .base import Lineage, Trial
from .outline import Declaration, Line, is_significant


class _Hunk(NamedTuple):
    """Lines of a declaration's code that a release replaced."""

    old: range
    removed: Sequence[Line]
    added: Sequence[Line]


class _Lack(NamedTuple):
    """Lines of an upstream change that a copy does not have."""

    # In the copy.
    line: int
    removed: Sequence[Line]
    added: Sequence[Line]
    # False if the copy has code of its own in their place.
    is_certain: bool = True


class _Alignment:
    """Where the lines of an old declaration are in another form of it."""

    def __init__(self, old: Declaration, other: Declaration) -> None:
        self._old = old
        self._other = other
        # The index of each line that is unchanged, and also of each that was edited in place.
        self._same: dict[int, int] = {}
        self._near: dict[int, int] = {-1: -1, len(old.code): len(other.code)}
        for tag, old_range, new_range in _differences(old, other):
            if len(old_range) == len(new_range):
                self._near.update(zip(old_range, new_range, strict=True))
            if tag == "equal":
                self._same.update(zip(old_range, new_range, strict=True))

    def line_of_older_form(self, hunk: _Hunk) -> int | None:
        """Return the line at which the other declaration still reads as before a change, or None if it does not."""
        before, after = self._near.get(hunk.old.start - 1), self._near.get(hunk.old.stop)
        if hunk.old:
            start = self._same.get(hunk.old.start, 0)
            is_intact = all(self._same.get(index) == start + step for step, index in enumerate(hunk.old))
            neighbours = [before == start - 1, after == start + len(hunk.old)]
            is_plain = any(is_significant(line.code) for line in hunk.removed)
            is_there = is_intact and (any(neighbours) if is_plain else all(neighbours))
        else:
            start = after or 0
            is_there = before == start - 1 and not self._same.keys().isdisjoint((hunk.old.start - 1, hunk.old.stop))
        if not is_there or self._has_added_lines(hunk):
            return None
        return self._other.code[min(start, len(self._other.code) - 1)].number

    def _has_added_lines(self, hunk: _Hunk) -> bool:
        """Return whether the other declaration has the change's new lines somewhere else."""
        new = {line.code for line in hunk.added if is_significant(line.code)} - _codes(self._old)
        return bool(new) and new <= _codes(self._other)


def missed_changes(lineage: Lineage, path: str, module: str, own_names: Set[str]) -> list[Finding]:
    """Return a finding at `path` for each upstream change that a copy lacks. Its package declares `own_names`."""
    steps = list(lineage.trials)
    if lineage.closest not in steps:
        steps.insert(lineage.newer, lineage.closest)
    required = steps[0]
    findings: list[Finding] = []
    reported: set[int] = set()
    for index, (new, old) in enumerate(pairwise(steps)):
        if new.fit is old.fit:
            continue
        # The newest change to a place is the one to take.
        lacks = [lack for lack in _changes_within(old, new, required) if lack.line not in reported]
        reported.update(lack.line for lack in lacks if lack.is_certain)
        if index < lineage.newer and not lineage.closest.fit.left_out:
            lacks += _new_declarations(old, new, required, own_names)
        findings += [_finding(path, lack, module, old, new) for lack in lacks]
    return sorted(findings, key=lambda finding: finding.line or 0)


def _changes_within(old: Trial, new: Trial, required: Trial) -> Iterator[_Lack]:
    """Yield the changes that the copy lacks in the declarations that it has."""
    for before, own in old.fit.pairs.items():
        after, current = _counterpart(before, new), _counterpart(before, required)
        hunks = list(_hunks(before, after)) if after else []
        if not (after and current and hunks and own.code):
            continue
        in_copy, in_required = _Alignment(before, own), _Alignment(before, current)
        others: list[Line] = []
        for hunk in hunks:
            if (line := in_copy.line_of_older_form(hunk)) is None:
                others += hunk.added
            elif not in_required.line_of_older_form(hunk):
                yield _Lack(line, hunk.removed, hunk.added)
        lasting = _codes(current) - _codes(before) - _codes(own)
        yield from _parts_lacking(own, after, {line for line in others if line.code in lasting})


def _parts_lacking(own: Declaration, after: Declaration, wanted: Set[Line]) -> Iterator[_Lack]:
    """Yield those of a change's new lines that a copy lacks, although it does not have the older form either."""
    for _, own_range, new_range in _differences(own, after):
        block = after.code[new_range.start : new_range.stop]
        in_their_place = b"".join(line.code for line in own.code[own_range.start : own_range.stop])
        lacking = [line for line in block if line in wanted and is_significant(line.code)]
        # A line to which the copy only adds, as it may an argument, was taken and then edited.
        lacking = [line for line in lacking if not _is_subsequence(line.code, in_their_place)]
        if lacking:
            line = own.code[min(own_range.start, len(own.code) - 1)].number
            yield _Lack(line, (), lacking if own_range else block, is_certain=not own_range)


def _is_subsequence(short: bytes, long: bytes) -> bool:
    rest = iter(long)
    return all(byte in rest for byte in short)


def _codes(declaration: Declaration) -> set[bytes]:
    return {line.code for line in declaration.code}


def _new_declarations(old: Trial, new: Trial, required: Trial, own_names: Set[str]) -> Iterator[_Lack]:
    """Yield what a release added to a file that was copied whole, at the line of the copy after which it would go."""
    known = {name for declaration in old.fit.upstream for name in declaration.names} | set(own_names)
    line = 1
    for declaration in new.fit.upstream:
        if own := new.fit.pairs.get(declaration):
            line = max((each.number for each in own.lines), default=line)
        elif known.isdisjoint(declaration.names) and _counterpart(declaration, required):
            yield _Lack(line, (), declaration.code)


def _counterpart(declaration: Declaration, trial: Trial) -> Declaration | None:
    """Return the same declaration in another release, if that has exactly one of its name."""
    same = [other for other in trial.fit.upstream if not set(other.names).isdisjoint(declaration.names)]
    return same[0] if len(same) == 1 else None


def _hunks(old: Declaration, new: Declaration) -> Iterator[_Hunk]:
    """Yield the changes to a declaration's code, other than those that only break lines differently."""
    for tag, old_range, new_range in _differences(old, new):
        removed, added = old.code[old_range.start : old_range.stop], new.code[new_range.start : new_range.stop]
        before, after = (b"".join(line.code for line in lines).replace(b",", b"") for lines in (removed, added))
        if tag != "equal" and before != after:
            yield _Hunk(old_range, removed, added)


def _differences(old: Declaration, new: Declaration) -> Iterator[tuple[str, range, range]]:
    matcher = SequenceMatcher(None, [line.code for line in old.code], [line.code for line in new.code], autojunk=False)
    for tag, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
        yield tag, range(old_start, old_stop), range(new_start, new_stop)


def _finding(path: str, lack: _Lack, module: str, old: Trial, new: Trial) -> Finding:
    removed, added = ([each.text.decode(errors="replace") for each in lines] for lines in (lack.removed, lack.added))
    wording = (
        messages.LINES_REPLACED if removed and added else messages.LINES_ADDED if added else messages.LINES_REMOVED
    )
    change = wording(removed=[f"`{line}`" for line in removed], added=[f"`{line}`" for line in added])
    facts = {"module": module, "version": new.release.name, "previous": old.release.name}
    details = {**facts, "removed": removed, "added": added}
    if lack.is_certain:
        note = messages.CHANGE_MISSED(change=change, **facts)
        return Finding("copy-change-missed", "warning", path, lack.line, str(note), details)
    note = messages.CHANGE_DIFFERS(change=change, **facts)
    return Finding("copy-change-differs", "note", path, lack.line, str(note), details)
