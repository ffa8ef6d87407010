"""Describing what is left unexplained, and which patches wrote it."""

from collections import Counter
from collections.abc import Iterator

from . import vendor_edits
from .causes.people import left_out_by_choice
from .claim import Claim
from .dead_replacements import dead_replacements
from .diffing import hunks
from .doubts import open_doubts
from .ledger import Account, Ledger
from .leftovers import leftovers
from .lines import Delta, Lines, excerpt, is_significant
from .markers import new_markers
from .misplaced import misplaced_lines
from .model import Difference, DifferenceKind
from .moved_by_hand import outliving_lines
from .restored import restored_lines
from .revived import Revived, revived_lines
from .revived_directives import revived_directives
from .rewritten_files import surviving_rewritten_files
from .shared_vendoring import lost_shared_lines
from .textless_files import surviving_textless_files
from .undone import undone_lines


def differences(ledger: Ledger, claim: Claim) -> Iterator[Difference]:
    """Yield each difference that no cause accounts for."""
    for account in ledger.accounts.values():
        if account.is_open:
            yield _difference(ledger, claim, account.path, "lines", _in_file_order(account))
        elif account.has_unexplained_order():
            yield _difference(ledger, claim, account.path, "order", _diff(account))
    for path, balance in _taken_back(ledger, claim).items():
        account = ledger.accounts.get(path)
        order = (*account.expected_lines, *account.result_lines, *balance) if account else list(balance)
        yield _difference(ledger, claim, path, "lines", _signed(balance, order))
    for path, lines, kind in misplaced_lines(ledger, claim):
        yield _difference(ledger, claim, path, kind, lines)
    for path, balance, writers in leftovers(ledger, claim):
        lines = _signed(balance, [line for line, count in balance.items() for _ in range(abs(count))])
        yield Difference(path, "lines", *excerpt([line for _, line in lines], [sign for sign, _ in lines]), writers)
    for path, markers in new_markers(ledger, claim):
        yield _difference(ledger, claim, path, "markers", [("+", line) for line in markers])
    for revived in (*revivals(ledger, claim), *outliving_lines(ledger, claim)):
        shown, more = excerpt(revived.lines, "+" * len(revived.lines))
        yield Difference(revived.path, "revived", shown, more, (revived.patch,))
    for path, line in dead_replacements(ledger, claim):
        yield _difference(ledger, claim, path, "dead-replace", [("-", line)])
    lost = list(vendor_edits.lost_edits(ledger.repo, claim))
    named = {path for path, _ in lost}
    lost += ((path, balance) for path, balance in lost_shared_lines(ledger, claim) if path not in named)
    for path, balance in lost:
        yield _difference(ledger, claim, path, "vendor-edit", _signed(balance, sorted(balance)))
    for path in vendor_edits.unchecked_files(ledger.repo, claim):
        yield _difference(ledger, claim, path, "vendor-unchecked", [])
    yield from open_doubts(ledger, claim)


def revivals(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    """Yield the lines, files and directives that one side deletes, and that the result has as the other moved them."""
    found = [*revived_lines(ledger, claim), *surviving_textless_files(ledger, claim)]
    yield from found
    shown = {one.path for one in found}
    yield from (one for one in surviving_rewritten_files(ledger, claim) if one.path not in shown)
    yield from revived_directives(ledger, claim)


def _taken_back(ledger: Ledger, claim: Claim) -> dict[str, Delta]:
    """Return, by file, the changes of upstream's that the result takes back and that no open account shows."""
    found = dict(undone_lines(ledger, claim))
    for path, balance in restored_lines(ledger, claim):
        account = ledger.accounts.get(path)
        shown = account.balance if account and account.is_open else {}
        if lines := {line: count for line, count in balance.items() if line not in shown}:
            found[path] = lines | found.get(path, {})
    return found


def _difference(
    ledger: Ledger, claim: Claim, path: str, kind: DifferenceKind, lines: list[tuple[str, bytes]]
) -> Difference:
    shown, more = excerpt([line for _, line in lines], [sign for sign, _ in lines])
    writers = _writers(ledger, claim, path, {line for _, line in lines})
    return Difference(path, kind, shown, more, writers)


def _in_file_order(account: Account) -> list[tuple[str, bytes]]:
    """Return the unexplained lines, as a diff shows them. Those of conflicts, which are in no diff, come last."""
    in_conflicts = (line for clash in account.clashes for side in (clash.fork, clash.base) for line in side)
    order = (*(line for _, line in _diff(account)), *in_conflicts, *account.expected_lines, *account.result_lines)
    return _signed(account.balance, order)


def _signed(balance: Delta, order: Lines) -> list[tuple[str, bytes]]:
    """Return each line of a balance with its sign, as often as it counts, in the order of `order`."""
    left = Counter({line: abs(count) for line, count in balance.items()})
    lines: list[tuple[str, bytes]] = []
    for line in order:
        if left[line] > 0:
            left[line] -= 1
            lines.append(("+" if balance[line] > 0 else "-", line))
    return lines


def _diff(account: Account) -> list[tuple[str, bytes]]:
    expected, result = account.expected_lines, account.result_lines
    lines: list[tuple[str, bytes]] = []
    for hunk in hunks(expected, result):
        lines += [*(("-", expected[at]) for at in hunk.old), *(("+", result[at]) for at in hunk.new)]
    return lines


def _writers(ledger: Ledger, claim: Claim, path: str, lines: set[bytes]) -> tuple[str, ...]:
    """Return the patches that add or remove any of a file's `lines`, or else those that change the file at all."""
    significant = set(filter(is_significant, lines)) or lines
    changing: list[str] = []
    writing: list[str] = []
    for patch in claim.live_patches:
        changes = ledger.repo.diffs.of(patch.commit)
        if path in changes:
            changing.append(patch.commit)
            names = [path]
        else:
            names = ledger.former_names(patch.commit, path, significant)
        if any(not significant.isdisjoint(ledger.reader.delta(name, changes[name])) for name in names):
            writing.append(patch.commit)
    if not left_out_by_choice(claim).isdisjoint(writing):
        writing += _superseded_writers(ledger, claim, path, significant)
    return tuple(writing or changing)


def _superseded_writers(ledger: Ledger, claim: Claim, path: str, lines: set[bytes]) -> Iterator[str]:
    """Yield the superseded patches that add or remove any of a file's `lines`, since a person may pick one."""
    superseded = [patch.commit for patch in claim.patches if patch.reason == "superseded"]
    ledger.repo.diffs.load(superseded)
    for commit in superseded:
        change = ledger.repo.diffs.of(commit).get(path)
        if change and not lines.isdisjoint(ledger.reader.delta(path, change)):
            yield commit
