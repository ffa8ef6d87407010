"""Naming the changes of either side that the result does not have, although a cause accounts for that.

The causes are not asked. The result is compared with the new base, plus the carried patches, plus what people did. So a
cause that excuses too much can keep a run from stopping, but can't hide a line.
"""

from collections.abc import Iterator
from posixpath import join

from ...core.git import Changes
from ...core.go.derived import VENDOR_LIST, is_derived, vendoring_folder
from .causes.go_modules import minimums, overtaken
from .causes.people import repeated_in_merges
from .claim import Claim
from .ledger import Ledger
from .lines import Delta, Lines, delta, excerpt, inverse, is_module_file, is_significant, total
from .model import OverwrittenLines
from .sides import Sides

# The name and the changes of each step that changed anything, in order.
_Steps = list[tuple[str, Changes]]


def overwritten_lines(ledger: Ledger, claim: Claim) -> Iterator[OverwrittenLines]:
    """Yield the lines that a side wrote and the result lacks, or deleted and the result has, unless unexplained."""
    between = ledger.repo.diffs.between
    steps = [(edit.step, between(edit.before, edit.after)) for edit in claim.edits if edit.maker == "step"]
    people = [(edit, between(edit.before, edit.after)) for edit in claim.edits if edit.maker == "person"]
    for path, first_name in sorted(_files_at_risk(ledger, claim, steps).items()):
        sides = Sides(ledger, claim, path, first_name)
        decided = {
            edit.patches[0].commit if edit.patches else edit.commit: total(
                sides.made(made), *(inverse(sides.by_patch.get(patch.commit, {})) for patch in edit.patches)
            )
            for edit, made in people
        }
        yield from _compare(ledger, claim, path, sides, decided, steps)


def as_overwritten(
    path: str, commit: str, step: str, gone: Lines, back: Lines, *, is_upstreams: bool = False
) -> Iterator[OverwrittenLines]:
    """Yield the record of a commit's lines that are gone from a file and that are back in it, if there are any."""
    (lines, more_lines), (extra_lines, more_extra) = excerpt(gone), excerpt(back)
    if lines or extra_lines:
        yield OverwrittenLines(path, commit, step, lines, more_lines + more_extra, extra_lines, is_upstreams)


def _files_at_risk(ledger: Ledger, claim: Claim, steps: _Steps) -> dict[str, str]:
    """Return the files to compare, each with the name that it had at first.

    Those that a conflict rule has finished with are left out, since each is listed with its rule.
    """
    file = ledger.repo.objects.file
    written = {path for _, changes in steps for path in changes}
    has_run = not claim.is_forecast
    resolved = {
        resolution.path
        for patch in claim.patches
        for resolution in patch.automatic
        if not ((has_run and resolution.deferred_to == "generator") or is_module_file(resolution.path))
    }
    found = {
        path: path
        for path, account in ledger.accounts.items()
        if not (is_derived(path) or path in resolved) and account.result_entry and file(claim.start, path)
    }
    for path in written:
        if not is_derived(path):
            is_in_both = file(claim.result, path) and not file(claim.start, path)
            found[path] = ledger.first_name(claim.start, claim.result, path) if is_in_both else path
    return found | {path: path for path in _vendored_by_hand(ledger, claim) if path in written} if steps else found


def _vendored_by_hand(ledger: Ledger, claim: Claim) -> Iterator[str]:
    """Yield the vendored files that a carried patch changes without vendoring again."""
    for patch in claim.patches:
        changes = ledger.repo.diffs.of(patch.commit) if patch.action != "drop" else {}
        for path in changes:
            if (folder := vendoring_folder(path)) is not None and join(folder, VENDOR_LIST) not in changes:
                yield path


def _compare(
    ledger: Ledger, claim: Claim, path: str, sides: Sides, by_people: dict[str, Delta], steps: _Steps
) -> Iterator[OverwrittenLines]:
    """Yield what one file lacks of each patch's change, of people's and of upstream's.

    `by_people` has what people changed in it, by the patch that they resolved or else by their own commit.
    """
    decided = total(*by_people.values())
    new_base, result = claim.plan.onto.commit, sides.lines(claim.result)
    beyond_new_base = delta(sides.lines(new_base), result)
    account = ledger.accounts.get(path)
    unexplained = account.balance if account and account.is_open else {}
    gap = total(beyond_new_base, inverse(sides.fork), inverse(decided))
    gap = {line: count for line, count in gap.items() if is_significant(line) and line not in unexplained}
    if not gap:
        return
    by_step = [(name, made) for name, changes in steps if (made := sides.made(changes))]
    by_steps = total(*(made for _, made in by_step))

    def named(commit: str, change: Delta, since: Delta) -> Iterator[OverwrittenLines]:
        # Both sides may have made one change, so a line counts only if it really is other than this side left it.
        wrong = {line: n for line, n in gap.items() if n * since.get(line, 0) > 0 or n * by_steps.get(line, 0) > 0}
        gone, extra = _against(path, change, wrong, result)
        if gone or extra:
            writers = [name for name, made in by_step if not made.keys().isdisjoint({*gone, *extra})]
            step = (writers or [name for name, _ in by_step] or [""])[-1]
            order = {line: at for at, line in enumerate(sides.lines(commit))}
            gone.sort(key=lambda line: order.get(line, 0))
            yield from as_overwritten(path, commit, step, gone, extra, is_upstreams=commit == new_base)

    for commit, change in sides.by_patch.items():
        unwanted = repeated_in_merges(ledger, claim, commit, path)
        if lasting := {
            line: n for line, n in change.items() if n * sides.fork.get(line, 0) > 0 and line not in unwanted
        }:
            yield from named(commit, lasting, delta(sides.lines(commit), result))
    for commit, change in by_people.items():
        # Only a step changes a file after people have. The lines of the patches are named above.
        own = {line: n for line, n in change.items() if n * decided.get(line, 0) > 0 and line not in sides.fork}
        yield from named(commit, {line: n for line, n in own.items() if line not in sides.upstream}, {})
    # A file that the fork did without before is one of those that it always removes.
    is_unwanted = not result and sides.lines(claim.start) and not sides.lines(claim.plan.branch.commit)
    if beyond_new_base and not (is_derived(path) or is_unwanted):
        yield from named(new_base, sides.upstream, beyond_new_base)


def _against(path: str, change: Delta, gap: Delta, result: Lines) -> tuple[list[bytes], list[bytes]]:
    """Return the lines of a gap that go against a side's change: those that are gone, and those that are extra.

    A minimum version that has gone further the same way is neither.
    """
    gone = [line for line, count in change.items() if count > 0 > gap.get(line, 0)]
    extra = [line for line in dict.fromkeys(result) if gap.get(line, 0) > 0 > change.get(line, 0)]
    if not is_module_file(path):
        return gone, extra
    further = overtaken(change, result)
    gone = [line for line in gone if line not in further]
    added, removed = (minimums([line for line, n in change.items() if n * sign > 0]).keys() for sign in (1, -1))
    # Any version stands in for one that is gone, and brings back a requirement that was removed.
    subjects = minimums(gone).keys() | (removed - added)
    others = (line for line in result if gap.get(line, 0) > 0 and line.rpartition(b" ")[0] in subjects)
    return gone, list(dict.fromkeys((*extra, *others)))
