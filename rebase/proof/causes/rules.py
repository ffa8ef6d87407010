"""What the conflict rules did. Each rule accounts only for the kind of difference that it is meant to make."""

import json
from collections.abc import Iterator
from itertools import pairwise
from posixpath import basename, dirname

from ....core.git import Changes
from ....core.globs import matches_glob
from ....core.go.derived import is_derived
from ...model import AutoResolution, Patch
from ..claim import Claim, Edit
from ..decided import RECORDS
from ..ledger import Account, Ledger
from ..lines import Lines, delta, inverse, is_code, is_import, is_module_file, is_significant, is_source, total
from .live_code import files_with_live_code
from .people import edits_deleted_file

# Two lines this long together are unlikely to be written twice by chance.
_RARE_LENGTH = 40

_Pairs = set[tuple[bytes, bytes]]


def explain(ledger: Ledger, claim: Claim) -> None:
    """Account for what the rules did within a file. `generators.py` has the rules that defer one."""
    for account in ledger.unsettled({path for patch in claim.patches for path in _files_of(patch, "owned")}):
        _explain_owned(ledger, claim, account)
    for patch in claim.patches:
        for account in ledger.unsettled(_files_of(patch, "imports") | _files_of(patch, "go-lines")):
            # tree-sitter is loaded only by a rebase that needs it.
            from .go_imports import explain_imports

            explain_imports(account)
        if records := _files_of(patch, "recorded"):
            edit = next((edit for edit in claim.edits if patch in edit.patches), None)
            _explain_recorded(ledger, claim, edit, patch, records)


def explain_combined_lines(ledger: Ledger, claim: Claim) -> None:
    """Account for what is left in the files of the rule `go-lines`, if no token is lost or gained in it."""
    paths = {path for patch in claim.patches for path in _files_of(patch, "go-lines")}
    for account in ledger.open_accounts():
        if account.path in paths:
            from .go_tokens import explain_tokens

            explain_tokens(account)


def explain_moved_folders(ledger: Ledger, claim: Claim) -> None:
    """Compare each file that followed its folder with what was expected at its old path, if that folder is gone."""
    moved = {path: file.detail for patch in claim.patches for path, file in _files_of(patch, "moved-folder").items()}
    entries_in = ledger.repo.objects.entries_in
    for path, old in moved.items():
        accounts = ledger.unsettled([old or "", path])
        sides = (claim.plan.onto.commit, claim.plan.branch.commit)
        if len(accounts) == 2 and not all(entries_in(side, dirname(old or "")) for side in sides):
            ledger.explain_move(*accounts)


def explain_deletions(ledger: Ledger, claim: Claim) -> None:
    """Account for the files that the rule `deleted` kept deleted, unless upstream changed code that the fork has."""
    if not any(_files_of(patch, "deleted") for patch in claim.patches):
        return
    deleted = {path for patch in claim.patches for path in _files_of(patch, "deleted")}
    accounts = [account for account in ledger.unsettled(deleted) if account.result_entry is None]
    gained: _Pairs | None = None
    with_live_code = files_with_live_code(ledger, claim, accounts)
    for account in accounts:
        # The fork may have edited the file first, but it must be without it in the end.
        if account.is_whole_file_conflict and not account.clashes[-1].fork and account.path not in with_live_code:
            clash = account.clashes[-1]
            old, new = (
                _code_pairs(account.path, lines if is_source(account.path) else ())
                for lines in (clash.base, clash.upstream)
            )
            if old != new and gained is None:
                gained = set(_gained_code(ledger, claim))
            account.is_settled = old == new or not _lives_on(old, new, gained or set())


def _files_of(patch: Patch, rule: str) -> dict[str, AutoResolution]:
    return {file.path: file for file in patch.automatic if file.rule == rule}


def _explain_owned(ledger: Ledger, claim: Claim, account: Account) -> None:
    """Account for the absence of upstream's changes to a file, if the settings give it to the fork."""
    path, globs = account.path, claim.settings.owned
    is_owned = basename(path).startswith("OWNERS") if globs is None else any(matches_glob(path, glob) for glob in globs)
    if is_owned:
        account.explain(delta(*(ledger.reader.at(tree, path) for tree in (claim.plan.onto.commit, claim.start))))
        account.is_settled = account.result_entry == ledger.repo.objects.file(claim.plan.branch.commit, path)


def _explain_recorded(
    ledger: Ledger, claim: Claim, edit: Edit | None, patch: Patch, records: dict[str, AutoResolution]
) -> None:
    """Account for a reused resolution as for a person's, but only in the lines that the person changed at the time."""
    repo, reader = ledger.repo, ledger.reader
    made: Changes = repo.diffs.between(edit.before, edit.after) if edit else {}
    patches = [other.commit for other in edit.patches] if edit else [patch.commit]
    confirmed: list[str] = []
    # A later patch may rename the file.
    paths = {ledger.later_name(edit.after, claim.result, path) if edit else path: path for path in records}
    for account in ledger.unsettled(paths):
        path = paths[account.path]
        name = str(records[path].note.fields.get("id"))
        record = claim.unpublished_records.get(name) or repo.find(f"{RECORDS}/{name}")
        if record is None or path not in _recorded_paths(ledger, record):
            continue
        confirmed.append(path)
        before = reader.at(record, f"before/{path}")
        if not before or is_module_file(path):
            # A conflict such as a deletion has no markers, so the record can't show which lines were changed.
            is_checked = is_module_file(path) or edits_deleted_file(ledger, account, patch)
            account.is_settled = account.is_whole_file_conflict and not is_checked
            ledger.explain_replacement(made, patches, [path])
            continue
        after = reader.at(record, f"after/{path}")
        old = [reader.delta(path, changes[path]) for changes in map(repo.diffs.of, patches) if path in changes]
        credit = total(reader.delta(path, made[path]) if path in made else {}, *map(inverse, old))
        # To remove a second copy of a line is no reason for the file to have none.
        lost = set(after).difference(reader.at(edit.after, path) if edit else account.result_lines)
        lost &= {line for line, count in credit.items() if count < 0 and is_significant(line)}
        recorded = delta(before, after).keys() - lost
        # The record's text has the blank lines of all three sides, so it does not show how many the person kept.
        account.explain({line: count for line, count in credit.items() if line in recorded or not line.strip()})
        account.may_be_reordered = True
    for commit in patches:
        ledger.explain_under_other_names(commit, confirmed)


def _recorded_paths(ledger: Ledger, record: str) -> set[str]:
    """Return the files that a person resolved or changed, according to the record itself."""
    index = json.loads(ledger.repo.objects.read(f"{record}:resolution.json"))
    return {*index["conflicts"], *index["others"]}


def _lives_on(old: _Pairs, new: _Pairs, gained: _Pairs) -> bool:
    """Return whether the fork has `gained` most of a deleted file's code, or the part that upstream has changed."""
    changed = {pair for pair in old - new if sum(map(len, pair)) >= _RARE_LENGTH}
    return bool(changed & gained) or len(old & gained) * 2 > len(old)


def _gained_code(ledger: Ledger, claim: Claim) -> Iterator[tuple[bytes, bytes]]:
    """Yield the pairs of lines that the fork adds to any file, and that the result has there."""
    reader = ledger.reader
    for before, after in ledger.expected.merged:
        for path, change in ledger.repo.diffs.between(before, after).items():
            if change.new and not is_derived(path):
                gained = _code_pairs(path, reader.of(path, change.new)) - _code_pairs(path, reader.of(path, change.old))
                yield from gained & _code_pairs(path, reader.at(claim.result, path)) if gained else ()


def _code_pairs(path: str, lines: Lines) -> _Pairs:
    """Return the pairs of successive lines of code, without indentation. Imports are no code: many files share them."""
    return set(pairwise(line.strip() for line in lines if is_code(line) and not is_import(path, line)))
