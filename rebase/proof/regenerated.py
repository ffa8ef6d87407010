"""Naming what regeneration has lost, although the lines of each file add up.

`overwritten.py` only counts the carried patches' lines. It knows no places, and nothing of an earlier step's commit.
"""

from collections.abc import Iterator, Set
from functools import cache

from ...core.git import Change, Stages
from ...core.go.derived import has_generated_marker, is_derived
from ..model import deferred_paths
from .block_pairs import BlockPairs
from .blocks import outline
from .causes.generators import is_made_by_tool
from .causes.go_modules import directive_subject, overtaken, turned_back
from .claim import Claim
from .diffing import hunks
from .expected import regions_of
from .ledger import Ledger
from .lines import (
    Delta,
    Lines,
    delta,
    is_module_file,
    is_reordered,
    is_rewording,
    is_significant,
    is_source,
    properties,
    split,
    total,
)
from .model import OverwrittenLines
from .overwritten import as_overwritten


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
                yield from as_overwritten(
                    path, commit, step, [line for line in old if line not in new], [], is_upstreams=commit == onto
                )


def _at_their_places(ledger: Ledger, claim: Claim, written: dict[str, str]) -> Iterator[OverwrittenLines]:
    """Yield the lines that a patch changed in a block, and that regeneration has taken back there."""
    objects, deferred = ledger.repo.objects, set(deferred_paths(claim.patches, "generator"))

    @cache
    def undone_in(path: str, base: str, changed: str) -> set[tuple[bytes, int]]:
        return _undone_in_blocks(*(ledger.reader.at(tree, path) for tree in (base, changed, claim.result)))

    before_steps = next((edit.before for edit in claim.edits if edit.maker == "step"), claim.result)
    # A patch that only takes back the output of an earlier step is dropped with that.
    wanted = [patch for patch in claim.live_patches if patch.reason in ("carry", "reverted") or patch.automatic]
    for patch in wanted:
        for path, change in ledger.repo.diffs.of(patch.commit).items():
            if not (is_source(path) and (path in written or path in deferred)):
                continue
            if path in deferred or patch.action == "drop":
                undone = undone_in(path, objects.parent_tree(objects.commit(patch.commit)), claim.plan.branch.commit)
            else:
                undone = undone_in(path, claim.plan.onto.commit, before_steps)
            old, new = (ledger.reader.of(path, side) for side in change) if undone else ((), ())
            found = hunks(old, new)
            gone = [new[at] for hunk in found for at in hunk.new if (new[at].strip(), 1) in undone]
            back = [old[at] for hunk in found for at in hunk.old if (old[at].strip(), -1) in undone]
            yield from as_overwritten(path, patch.commit, written.get(path, ""), gone, back)


def _undone_in_blocks(base: Lines, changed: Lines, result: Lines) -> set[tuple[bytes, int]]:
    """Return each line that a block gained or lost since `base` and then lost or gained again, with its first sign."""
    whole = outline(tuple(changed))
    earlier, later = (BlockPairs(whole, outline(tuple(lines))) for lines in (base, result))
    found: set[tuple[bytes, int]] = set()
    waiting = [whole]
    for block in waiting:
        old, new = earlier.new_of(block), later.new_of(block)
        if old and new and old.lines != block.lines != new.lines:
            found.update(one for one in _undone(old.lines, block.lines, new.lines) if is_significant(one[0]))
            waiting += (child for child in block.children if not child.is_paragraph)
    return found


def _undone(base: Lines, changed: Lines, result: Lines) -> Iterator[tuple[bytes, int]]:
    since = delta(changed, result)
    yield from ((line, 1 if n > 0 else -1) for line, n in delta(base, changed).items() if n * since.get(line, 0) < 0)
    if is_reordered(base, changed) and is_reordered(changed, result) and not is_reordered(base, result):
        yield from ((changed[at], 1) for hunk in hunks(base, changed) for at in hunk.new if changed[at] in base)


def _of_earlier_steps(ledger: Ledger, claim: Claim, written: dict[str, str]) -> Iterator[OverwrittenLines]:
    """Yield what git would still carry of the dropped commits of earlier steps, such as a person's fix."""
    objects, old_tip = ledger.repo.objects, claim.plan.branch.commit
    # By the path that each file has in the fork, the commits that changed it, with their changes.
    by_path: dict[str, dict[str, Change]] = {}
    for patch in (patch for patch in claim.patches if patch.reason == "regenerated" and patch.is_unwanted):
        for path, change in ledger.repo.diffs.of(patch.commit).items():
            if not (is_derived(path) or _is_generated(ledger, claim, path, change, written)):
                by_path.setdefault(ledger.later_name(patch.commit, old_tip, path), {})[patch.commit] = change
    for path, changes in by_path.items():
        name = ledger.later_name(old_tip, claim.result, path)
        first, *_ = changes.values()
        stages = Stages(first.old, objects.file(claim.result, name), objects.file(old_tip, path))
        if is_module_file(path):
            gone, back = _lost_directives(
                ledger, claim, name, ledger.reader.delta(path, Change(first.old, stages.theirs))
            )
        else:
            gone, back = _replayed(ledger, name, stages, is_written=name in written)
        # The other differences are those of the patches after the first of these commits.
        for commit, change in changes.items():
            old, new = (ledger.reader.of(path, side) for side in change)
            found = hunks(old, new)
            added, removed = {new[at] for one in found for at in one.new}, {old[at] for one in found for at in one.old}
            own_gone = [line for line in gone if line in added]
            yield from as_overwritten(
                name, commit, "", own_gone, [line for line in back if line in removed and line not in own_gone]
            )


def _replayed(ledger: Ledger, path: str, stages: Stages, *, is_written: bool) -> tuple[Lines, Lines]:
    """Return the lines that the merge of a change into a file would add, and those that it would remove.

    Where it conflicts in a file that a step has written, a line that has a new value does not count.
    """
    if stages.ours == stages.theirs:
        return (), ()
    old, now, new = (ledger.reader.of(path, side) for side in stages)
    regions = regions_of(ledger.repo, path, stages)
    if regions is None:
        made = delta(now, new) if now == old or not is_written else {}
        return [line for line in new if made.get(line, 0) > 0], [line for line in now if made.get(line, 0) < 0]
    text = b"".join(part if isinstance(part, bytes) else part.ours for part in regions)
    has_old_mode = properties(stages.base) == properties(stages.ours)
    merged = [*properties(stages.theirs if has_old_mode else stages.ours), *split(path, text)]
    found = hunks(now, merged)
    gone, back = [merged[at] for hunk in found for at in hunk.new], [now[at] for hunk in found for at in hunk.old]
    for base, ours, theirs in ([split(path, one) for one in part] for part in regions if not isinstance(part, bytes)):
        lacking = [line for line in theirs if line not in ours]
        if is_written:
            has_more = len(theirs) > max(len(base), len(ours))
            lacking = [
                line for line in lacking if has_more and not any(is_rewording(line, one) for one in (*base, *ours))
            ]
        gone += lacking
        back += (line for line in base if line in ours and line not in theirs)
    return list(filter(is_significant, gone)), list(filter(is_significant, back))


def _lost_directives(ledger: Ledger, claim: Claim, path: str, made: Delta) -> tuple[Lines, Lines]:
    """Return the directives of a change that the result lacks, and those that it has again.

    Left out are those on which Go or a step has decided anew.
    """
    result = ledger.reader.at(claim.result, path)
    steps = (edit for edit in claim.edits if edit.maker == "step")
    by_steps = total(*(delta(*(ledger.reader.at(tree, path) for tree in (one.before, one.after))) for one in steps))
    renewed = {directive_subject(line) for line, count in by_steps.items() if count > 0}
    own = {line for line in made if not (line.startswith(b"require ") or directive_subject(line) in renewed)}
    lacking = {line for line in own if made[line] > 0}.difference(result, overtaken(made, result))
    return sorted(lacking | turned_back(made, result)), [line for line in result if line in own and made[line] < 0]


def _is_generated(ledger: Ledger, claim: Claim, path: str, change: Change, written: dict[str, str]) -> bool:
    """Return whether a file is marked or named as generated, or a step has written it as an output or its own."""
    if is_module_file(path):
        return False
    if path in written or path in claim.settings.outputs:
        return not change.old or is_made_by_tool(ledger, claim, path, change)
    return any(one and one.is_file and has_generated_marker(path, ledger.repo.objects.read(one.id)) for one in change)
