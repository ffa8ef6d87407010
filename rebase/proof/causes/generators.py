"""What regeneration made, or is still to make."""

from collections.abc import Iterable
from posixpath import basename

from ....core.git import Entry
from ....core.globs import matches_glob
from ....core.go import mod as gomod
from ....core.go.derived import has_generated_marker, is_derived, vendoring_folder
from ..claim import Claim
from ..diffing import Hunk, hunks
from ..ledger import Account, Ledger
from ..lines import Delta, Lines, delta, is_module_file, is_significant, total, words
from ..lost_moves import restored_pairs
from ..sides import Sides
from .go_modules import directive_subject, turned_back

_HAND_WRITTEN_VERBS = (b"replace ", b"exclude ", b"retract ", b"godebug ", b"tool ", b"ignore ", b"use ")


def explain(ledger: Ledger, claim: Claim) -> None:
    """Account for the generated files that were deferred or made again, and for the steps' changes to other files."""
    deferred = {file.path for patch in claim.patches for file in patch.automatic if file.deferred_to}
    for account in ledger.unsettled(deferred):
        account.is_settled = not is_module_file(account.path) and _is_generated(ledger, claim, account)
    for edit in claim.edits:
        made = ledger.repo.diffs.between(edit.before, edit.after) if edit.maker == "step" else {}
        for account in ledger.unsettled(made):
            path = account.path
            old, new = made[path]
            if is_module_file(path):
                _explain_directives(account, Sides(ledger, claim, path), ledger.reader.delta(path, made[path]))
            elif _is_generated(ledger, claim, account, old, new) or (
                new is None and _may_be_removed(ledger, claim, path)
            ):
                account.is_settled = True
            elif _was_regenerated(ledger, claim, path):
                # The step may have edited only a part, so the lines of dropped patches still need their own causes.
                account.explain(ledger.reader.delta(path, made[path]))
                account.may_be_reordered = True
            else:
                before, after = ledger.reader.of(path, old), ledger.reader.of(path, new)
                original = ledger.reader.at(claim.start, ledger.first_name(claim.start, edit.before, path))
                _explain_rewriting(account, original, before, after)


def _explain_directives(account: Account, sides: Sides, change: Delta) -> None:
    """Account for a step's change to a go.mod, except where it takes back what either side did to a directive."""
    result = account.result_lines
    # Go takes no notice of the version of a module that is replaced at every version.
    replaced = {b"require " + words[1] for words in map(bytes.split, result) if words[2:3] == [b"=>"]}
    lines = (line for side in (sides.fork, sides.upstream) for line in turned_back(side, result))
    undone = {line.rpartition(b" ")[0] for line in lines if change.get(line, 0) < 0 and line.startswith(b"require ")}
    undone = (undone - replaced) | _lowered(sides.fork, change, result)
    kept = {line: count for line, count in change.items() if line.rpartition(b" ")[0] not in undone}
    taken_back = _taken_back(total(sides.fork, sides.upstream), change)
    account.explain({line: count for line, count in kept.items() if line not in taken_back})


def _lowered(made: Delta, change: Delta, result: Lines) -> set[bytes]:
    """Return what `change` takes below the version that the fork has `made` it: a `replace`, `go` or `toolchain`."""
    now = {subject: version for subject, _, version in (line.rpartition(b" ") for line in result)}
    # Go drops a toolchain that is no newer than the `go` line.
    now.setdefault(b"toolchain", now.get(b"go", b""))
    lowered: set[bytes] = set()
    removed = (line for line, count in change.items() if count < 0 < made.get(line, 0))
    for line in (line for line in removed if line.startswith((b"replace ", b"go ", b"toolchain "))):
        subject, _, version = line.rpartition(b" ")
        versions = [one.decode(errors="replace") for one in (version, now.get(subject, b""))]
        wanted, found = map(gomod.order, versions)
        # A fork's copy of a module is named by a commit, whose number says nothing of its age.
        if wanted and found and found < wanted and not any(map(gomod.PSEUDO_VERSION.search, versions)):
            lowered.add(subject)
    return lowered


def _taken_back(made: Delta, change: Delta) -> set[bytes]:
    """Return the directives that `change` undoes of those `made`, with no new value. Go maintains some verbs itself."""
    renewed = {directive_subject(line) for line, count in change.items() if count > 0 and made.get(line, 0) >= 0}
    return {
        line
        for line, count in change.items()
        if count * made.get(line, 0) < 0
        and line.startswith(_HAND_WRITTEN_VERBS)
        and directive_subject(line) not in renewed
    }


def _is_generated(ledger: Ledger, claim: Claim, account: Account, *versions: Entry | None) -> bool:
    conflicting = (side for stages in ledger.expected.whole_files.get(account.path, ()) for side in stages)
    entries = (account.expected_entry, account.result_entry, *versions, *conflicting)
    return is_made_by_tool(ledger, claim, account.path, entries)


def is_made_by_tool(ledger: Ledger, claim: Claim, path: str, versions: Iterable[Entry | None]) -> bool:
    """Return whether a tool writes a file, going by its path, by kfork.toml, or by the header of any version."""
    folder = vendoring_folder(path)
    # A `vendor` that is not Go's is written by people, for all that is known.
    is_gos = is_derived(path) if folder is None else ledger.is_go_vendor(folder)
    if is_gos or any(matches_glob(path, glob) for glob in claim.settings.outputs):
        return True
    read = ledger.repo.objects.read
    return any(entry and entry.is_file and has_generated_marker(path, read(entry.id)) for entry in versions)


def _was_regenerated(ledger: Ledger, claim: Claim, path: str) -> bool:
    """Return whether a step made the file at the last rebase, and no patch that is carried changes it."""
    diffs = ledger.repo.diffs
    earlier = (patch for patch in claim.patches if patch.reason == "regenerated")
    return any(path in diffs.of(patch.commit) for patch in earlier) and not _is_patched(ledger, claim, path)


def _is_patched(ledger: Ledger, claim: Claim, path: str) -> bool:
    """Return whether a carried patch or a person changes a file, by its old name or by the one that it has now."""
    diffs = ledger.repo.diffs
    return any(patch.action != "drop" and path in diffs.of(patch.commit) for patch in claim.patches) or any(
        edit.maker != "step" and path in diffs.between(edit.before, edit.after) for edit in claim.edits
    )


def _may_be_removed(ledger: Ledger, claim: Claim, path: str) -> bool:
    """Return whether a step may remove a file, as forks do with upstream's CI.

    The file must be upstream's alone. If it is new, the result must also lack an older one with the same name or in the
    same top folder. Otherwise the step only takes back upstream's change.
    """
    repo, new_base = ledger.repo, claim.plan.onto.commit
    if _is_patched(ledger, claim, path) or not repo.objects.file(new_base, path):
        return False
    if repo.objects.file(claim.start, path):
        return True
    removed = (other for other, change in repo.diffs.between(new_base, claim.result).items() if change.new is None)
    top = path.partition("/")[0]
    similar = (other for other in removed if basename(other) == basename(path) or other.partition("/")[0] == top)
    return any(repo.objects.file(claim.start, other) for other in similar)


def _explain_rewriting(account: Account, original: Lines, before: Lines, after: Lines) -> None:
    """Account for a step's hunks in a hand-written file, except those that only take back somebody's change.

    A formatter or a version bump writes something new. A hunk that writes nothing new, and removes what the fork or
    upstream added or brings back what they removed, is a loss. In any hunk, so is a removed line that is back, and an
    added one that goes with nothing in its place.
    `original` is the file before either side changed it.
    """
    earlier = hunks(original, before)
    known = set(original)
    credits: list[Delta] = []
    takes_any_back = bool(restored_pairs(original, before, after, frozenset()))
    for hunk in hunks(before, after):
        change = _delta_of(hunk, before, after)
        # Only what was done at this place counts, since the same line may be elsewhere in the file too.
        here = (one for one in earlier if one.new.start <= hunk.old.stop and hunk.old.start <= one.new.stop)
        since = total(*(_delta_of(one, original, before) for one in here))
        significant = {line: count for line, count in change.items() if is_significant(line)}
        writes_new = any(count > 0 and line not in known for line, count in significant.items())
        back = {line for line, count in significant.items() if count > 0 > since.get(line, 0)}
        is_credited = writes_new or not any(count * since.get(line, 0) < 0 for line, count in significant.items())
        if is_credited:
            lost = back | {line for line in _without_successor(significant) if since.get(line, 0) > 0}
            credits.append({line: count for line, count in change.items() if line not in lost})
        takes_any_back |= bool(back) or not is_credited
    account.explain(total(*credits))
    # To undo a move or a swap leaves the counts of the lines as they are, and shows only in their order.
    account.may_be_reordered |= not takes_any_back


def _delta_of(hunk: Hunk, old: Lines, new: Lines) -> Delta:
    return delta(old[hunk.old.start : hunk.old.stop], new[hunk.new.start : hunk.new.stop])


def _without_successor(change: Delta) -> list[bytes]:
    """Return the lines that a hunk removes, if it adds fewer, and those lack most of their words."""
    if sum(change.values()) >= 0:
        return []
    kept = words(line for line, count in change.items() if count > 0)
    return [
        line for line, count in change.items() if count < 0 and len(words([line]) & kept) < len(words([line]) - kept)
    ]
