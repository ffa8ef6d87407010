"""Naming the lines of a patch that is dropped as upstream, and that the new base does not have.

Whether upstream improved on them or undid them can't be told for certain, so they are named either way.
"""

from collections.abc import Iterator

from ...core.go.derived import is_derived
from ..model import Patch
from .causes.go_modules import overtaken
from .causes.people import repeated_in_merges
from .causes.revisions import ChangedLine, Revision, Version
from .causes.trails import End
from .causes.upstream import Source, places_of, sources_of
from .causes.upstream_history import UpstreamHistory
from .claim import Claim, dropped_as_upstreams
from .ledger import Account, Ledger
from .lines import delta, excerpt, is_code, is_import, is_module_file, is_source
from .model import ReworkedLines


def reworked_lines(ledger: Ledger, claim: Claim) -> Iterator[ReworkedLines]:
    """Yield the lines that the fork has from such a patch and the result does not, unless they are unexplained."""
    dropped = dropped_as_upstreams(claim)
    places: dict[tuple[Account, Source], set[str]] = {}
    # A file without an account is as git merges it, and so has all that the fork had.
    for account in ledger.accounts.values() if dropped else ():
        if not is_derived(account.path):
            differing = (
                () if account.is_settled else {*delta(account.expected_lines, account.result_lines), *account.owed}
            )
            for source in sources_of(ledger, claim, account.path, differing, dropped):
                places[account, source] = places_of(ledger, claim, account, source)
    yield from _back_elsewhere(ledger, claim, dropped)
    if not places:
        return
    history = UpstreamHistory(ledger, claim.plan, {path for paths in places.values() for path in paths})
    for (account, source), paths in places.items():
        patch = source.patch.commit
        own = Revision(patch, *(ledger.reader.of(source.path, side) for side in source.change))
        by_commit: dict[str | None, list[ChangedLine]] = {}
        ends = list(history.lacking(patch, own, paths))
        for end, line in _lost(ledger, claim, account, source, ends) if ends else ():
            by_commit.setdefault(end.undoing.commit if end.undoing else end.move, []).append(line)
        for commit, lines in by_commit.items():
            shown, more = excerpt([line.text for line in lines], ["-" if line.sign > 0 else "+" for line in lines])
            subject = ledger.repo.objects.commit(commit).subject if commit else None
            yield ReworkedLines(account.path, patch, commit, subject, shown, more)


def _back_elsewhere(ledger: Ledger, claim: Claim, dropped: list[Patch]) -> Iterator[ReworkedLines]:
    """Yield the lines that such a patch deletes and that upstream has written again at another place in their file.

    Git's merge has them there too, so their file has no account.
    """
    reader = ledger.reader
    for patch in dropped if claim.plan.fork else ():
        for path, change in ledger.repo.diffs.of(patch.commit).items():
            if path in ledger.accounts or not (all(change) and is_source(path)):
                continue
            deleted = [line for line, count in reader.delta(path, change).items() if count < 0 and is_code(line)]
            back = {*reader.at(claim.result, path)} if deleted else set[bytes]()
            back.difference_update(reader.of(path, change.new), reader.at(claim.plan.branch.commit, path))
            if lines := sorted(line for line in deleted if line in back and not is_import(path, line)):
                yield ReworkedLines(path, patch.commit, None, None, *excerpt(lines, "+" * len(lines)))


def _lost(
    ledger: Ledger, claim: Claim, account: Account, source: Source, ends: list[End]
) -> Iterator[tuple[End, ChangedLine]]:
    """Yield those of the hunks' lines that the fork did not change again, and that nothing else shows or restores."""
    unexplained = account.balance if account.is_open else {}
    made = ledger.reader.delta(source.path, source.change)
    further = overtaken(made, account.result_lines) if is_module_file(account.path) else set[bytes]()
    unwanted = repeated_in_merges(ledger, claim, source.patch.commit, source.path)
    old_tip = ledger.reader.at(claim.plan.branch.commit, source.path) if claim.plan.fork else ()
    # If the fork has moved the file, what it did to the lines is not known.
    since = delta(ledger.reader.of(source.path, source.change.new), old_tip) if old_tip else {}
    result = [Version(account.result_lines)]
    for end in ends:
        # A deleted line may be back in the file to which its neighbours have moved.
        moved_to = [Version(ledger.reader.at(claim.result, place)) for place in end.places if end.move]
        for line in end.lacking:
            if line.text in unexplained or line.text in further or line.text in unwanted:
                continue
            stands = account.result_entry is not None and line.stands_in(result if line.sign > 0 else result + moved_to)
            if since.get(line.text, 0) * line.sign >= 0 and not stands:
                yield end, line
