"""Naming what regeneration has lost, although the lines of each file add up.

`overwritten.py` only counts the carried patches' lines. It knows no places, and nothing of an earlier step's commit.
"""

from collections import Counter
from collections.abc import Iterator, Set

from ...core.git import Change
from ...core.go.derived import has_generated_marker, is_derived
from ..model import deferred_paths
from .causes.generators import is_made_by_tool
from .causes.go_modules import turned_back
from .causes.revisions import Version
from .claim import Claim
from .ledger import Ledger
from .lines import Lines, delta, excerpt, is_module_file, is_rewording, is_significant, is_source
from .model import OverwrittenLines

# A line, after the headings of the blocks that hold it.
_Placed = tuple[bytes, ...]


def lost_by_steps(ledger: Ledger, claim: Claim, named: Set[tuple[str, str]]) -> Iterator[OverwrittenLines]:
    """Yield such losses. `named` has the path and the commit of those that are known already."""
    between = ledger.repo.diffs.between
    steps = (edit for edit in claim.edits if edit.maker == "step")
    # The last step that wrote each file.
    written = {path: edit.step for edit in steps for path in between(edit.before, edit.after)}
    if claim.plan.fork and not claim.is_forecast:
        found = (
            *_emptied(ledger, claim, written),
            *_at_their_places(ledger, claim, written),
            *_of_earlier_steps(ledger, claim, written),
        )
        firsts = {(one.path, one.commit): one for one in reversed(found)}
        yield from (one for key, one in reversed(firsts.items()) if key not in named)


def _emptied(ledger: Ledger, claim: Claim, written: dict[str, str]) -> Iterator[OverwrittenLines]:
    """Yield the files that a step has left empty, as a generator does that fails in a pipe."""
    objects, onto = ledger.repo.objects, claim.plan.onto.commit
    for path, step in written.items():
        if not is_derived(path) and (file := objects.file(claim.result, path)) and file.id == objects.empty_blob:
            patches = (patch.commit for patch in claim.live_patches if path in ledger.repo.diffs.of(patch.commit))
            for commit in [onto] if objects.file(onto, path) else list(patches)[-1:]:
                old, new = ledger.reader.at(commit, path), ledger.reader.of(path, file)
                yield from _lacking(path, commit, step, [line for line in old if line not in new], [], commit == onto)


def _at_their_places(ledger: Ledger, claim: Claim, written: dict[str, str]) -> Iterator[OverwrittenLines]:
    """Yield the lines that a carried patch changed in a block, and that a regenerated file has otherwise there."""
    read, paths = ledger.reader.at, {*written, *deferred_paths(claim.patches, "generator")}
    for patch in (patch for patch in claim.patches if patch.action != "drop" or deferred_paths([patch], "generator")):
        for path, change in ledger.repo.diffs.of(patch.commit).items():
            if path in paths and is_source(path) and all(change):
                old, new = (_placed(ledger.reader.of(path, side)) for side in change)
                old_tip, result = (_placed(read(tree, path)) for tree in (claim.plan.branch.commit, claim.result))
                # A block that is gone has been renamed or removed, and the counts of lines tell which.
                gone = [line for line in new - old if old_tip[line] and not result[line] and result[line[:-1]]]
                back = [line for line in old - new if result[line] and not old_tip[line] and old_tip[line[:-1]]]
                step = written.get(path, "")
                yield from _lacking(path, patch.commit, step, [one[-1] for one in gone], [one[-1] for one in back])


def _placed(lines: Lines) -> Counter[_Placed]:
    placed = zip(Version(lines).headings, lines, strict=True)
    return Counter((*headings, line) for headings, line in placed if is_significant(line))


def _of_earlier_steps(ledger: Ledger, claim: Claim, written: dict[str, str]) -> Iterator[OverwrittenLines]:
    """Yield what the dropped commits of earlier steps have that no step has made again, such as a person's fix."""
    old_tip, read = claim.plan.branch.commit, ledger.reader.at
    for patch in (patch for patch in claim.patches if patch.reason == "regenerated" and patch.is_unwanted):
        for path, change in ledger.repo.diffs.of(patch.commit).items():
            if is_derived(path) or _is_generated(ledger, claim, path, change, written):
                continue
            made, own = ledger.reader.delta(path, change), read(old_tip, path)
            result = read(claim.result, ledger.later_name(old_tip, claim.result, path))
            gap = {line: count for line, count in delta(own, result).items() if is_significant(line)}
            gone = [line for line in dict.fromkeys(own) if made.get(line, 0) > 0 > gap.get(line, 0)]
            back = [line for line in dict.fromkeys(result) if gap.get(line, 0) > 0 > made.get(line, 0)]
            if is_module_file(path):
                gone, back = sorted(turned_back(made, result).intersection(gone)), []
            elif path in written:
                # A step that edits a file gives its own lines new values.
                new = [line for line, count in gap.items() if count > 0 and line not in back]
                is_replaced = len(gone) <= len(new)
                gone = [line for line in gone if not (is_replaced or any(is_rewording(line, other) for other in new))]
            yield from _lacking(path, patch.commit, "", gone, back)


def _is_generated(ledger: Ledger, claim: Claim, path: str, change: Change, written: dict[str, str]) -> bool:
    """Return whether a file is marked as generated, or a step has written it and it is an output or its own."""
    if path in written and not is_module_file(path):
        return not change.old or is_made_by_tool(ledger, claim, path, change)
    return any(one and one.is_file and has_generated_marker(path, ledger.repo.objects.read(one.id)) for one in change)


def _lacking(
    path: str, commit: str, step: str, gone: Lines, back: Lines, is_upstreams: bool = False
) -> Iterator[OverwrittenLines]:
    (lines, more_lines), (extra_lines, more_extra) = excerpt(gone), excerpt(back)
    if lines or extra_lines:
        yield OverwrittenLines(path, commit, step, lines, more_lines + more_extra, extra_lines, is_upstreams)
