"""Finding upstream's changes that the result takes back, although nobody decided that.

The causes count lines, so the credit for one patch can pay for what another patch does to upstream's copy of a line.
Here no cause is asked. Each such line is traced to the commits of the result that took it back, and one of them must
have had a reason that still stands.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ...core.git import ranges_touch
from ...core.go.derived import is_derived
from .causes.people import is_forced_in
from .claim import Claim, Edit
from .diffing import hunks
from .expected import Clash, clashes_of
from .ledger import Account, Ledger
from .lines import Delta, Lines, delta, is_significant, is_source, overlap, total
from .sides import Sides, names_of


class _Shares(NamedTuple):
    """What one commit of the result does to a file, by who did it."""

    # The file's significant lines before the commit, and with only what git merged cleanly.
    before: Lines
    merged: Lines
    # The rest, which a person, a rule or a step chose.
    chosen: Delta
    # The conflicts that they had to resolve.
    clashes: Sequence[Clash] = ()


def undone_lines(ledger: Ledger, claim: Claim) -> Iterator[tuple[str, Delta]]:
    """Yield each file that has such lines, with those that it lacks or has again and that its account does not show."""
    for account in ledger.unsettled(ledger.accounts):
        if is_source(account.path):
            lines = _File(ledger, claim, account).undone()
            yield from [(account.path, lines)] if lines else ()


class _File:
    """One file of the result, followed back through its renames."""

    def __init__(self, ledger: Ledger, claim: Claim, account: Account) -> None:
        self._ledger = ledger
        self._claim = claim
        self._account = account
        self._lines = cache(self._read_lines)
        self._shares = cache(self._read_shares)
        self._aftermath = cache(self._read_aftermath)

    def undone(self) -> Delta:
        """Return the lines in which the file takes back upstream's change for no reason."""
        account = self._account
        # What the fork changes in the end is in the expected tree, and so is no part of this gap.
        gap = {line: n for line, n in account.gap().items() if is_significant(line) and line not in account.balance}
        if not gap:
            return {}
        made = delta(self._new_base, self._result)
        suspects = {
            line: overlap(overlap(n, made.get(line, 0)), -self._upstream.get(line, 0)) for line, n in gap.items()
        }
        return {
            line: count
            for line, count in suspects.items()
            if count and line in self._places and not self._has_reason(line, count)
        }

    @cached_property
    def _names(self) -> list[str]:
        """The paths that the file has had on either side."""
        return names_of(self._ledger, self._claim, self._account.path)

    def _read_lines(self, tree: str) -> Lines:
        return _significant(Sides(self._ledger, self._claim, *self._names).lines(tree))

    @cached_property
    def _old_base(self) -> Lines:
        # What only a release branch had is nothing that upstream has since taken out.
        claim = self._claim
        shared = self._ledger.repo.history.merge_bases(claim.parting, claim.plan.onto.commit) if claim.plan.fork else []
        return self._lines(shared[0] if shared else claim.parting)

    @cached_property
    def _new_base(self) -> Lines:
        return self._lines(self._claim.plan.onto.commit)

    @cached_property
    def _result(self) -> Lines:
        return self._lines(self._claim.result)

    @cached_property
    def _upstream(self) -> Delta:
        return delta(self._old_base, self._new_base)

    @cached_property
    def _places(self) -> dict[bytes, bool]:
        """The lines that are taken back where upstream changed them, and whether the fork has its own change there.

        An equal line at another place is not upstream's.
        """
        old, new, result = self._old_base, self._new_base, self._result
        upstreams = hunks(old, new)
        found: dict[bytes, bool] = {}
        for hunk in hunks(new, result):
            added = result[hunk.new.start : hunk.new.stop]
            is_own = self._is_own(delta(new[hunk.old.start : hunk.old.stop], added))
            for other in (other for other in upstreams if ranges_touch(other.new, hunk.old)):
                gone = (new[at] for at in other.new if at in hunk.old)
                for line in (*gone, *set(added).intersection(old[other.old.start : other.old.stop])):
                    found[line] = is_own or found.get(line, False)
        return found

    def _is_own(self, change: Delta) -> bool:
        """Return whether a change does more than take back upstream's."""
        return any(count * self._upstream.get(line, 0) >= 0 for line, count in change.items())

    def _has_reason(self, line: bytes, count: int) -> bool:
        """Return whether any commit had a reason to add a line or, for a negative `count`, to remove it."""
        for at, edit in enumerate(self._claim.edits):
            if (self._lines(edit.after).count(line) - self._lines(edit.before).count(line)) * count <= 0:
                continue
            shares = self._shares(at)
            if shares.chosen.get(line, 0) * count > 0 and not self._has_lapsed(at, line):
                return True
            if count < 0 and (self._is_reworked(shares, line) or self._is_moved(edit, line)):
                return True
        return False

    def _is_reworked(self, shares: _Shares, line: bytes) -> bool:
        """Return whether a patch removes a line as part of a change of its own, at a place where one still stands."""
        before, merged = shares.before, shares.merged
        changes = (
            delta(before[hunk.old.start : hunk.old.stop], merged[hunk.new.start : hunk.new.stop])
            for hunk in hunks(before, merged)
        )
        return self._places[line] and any(change.get(line, 0) < 0 and self._is_own(change) for change in changes)

    def _is_moved(self, edit: Edit, line: bytes) -> bool:
        """Return whether a commit adds a line to another file, or with another indentation, and the result has it."""
        reader, text = self._ledger.reader, line.strip()
        return any(
            count > 0 and added.strip() == text and self._is_kept(edit, path, added)
            for path, change in self._ledger.repo.diffs.between(edit.before, edit.after).items()
            if change.new and not is_derived(path)
            for added, count in reader.delta(path, change).items()
            if added != line or path not in self._names
        )

    def _is_kept(self, edit: Edit, path: str, line: bytes) -> bool:
        """Return whether the result has a line that a commit added to a file, whatever the file is called by then."""
        ledger, result = self._ledger, self._claim.result
        return line in ledger.reader.at(result, ledger.later_name(edit.after, result, path))

    def _has_lapsed(self, at: int, line: bytes) -> bool:
        """Return whether a line gave way in a conflict to a change that later patches have undone, unasked."""
        since, changes = self._aftermath(at)
        relevant = [change for lines, change in changes if line in lines]

        def is_undone(change: Delta) -> bool:
            if deleted := [text for text, count in change.items() if count < 0]:
                return sum(since.get(text, 0) > 0 for text in deleted) * 2 > len(deleted)
            return bool(change) and not self._places[line] and all(since.get(text, 0) < 0 for text in change)

        return bool(relevant) and all(map(is_undone, relevant))

    def _read_aftermath(self, at: int) -> tuple[Delta, list[tuple[set[bytes], Delta]]]:
        """Return what git merged into the file after a commit, and the lines and the change of each conflict."""
        clashes = self._shares(at).clashes
        later = map(self._shares, range(at + 1, len(self._claim.edits))) if clashes else ()
        changes = [
            ({*one.upstream, *one.fork}, delta(_significant(one.base), _significant(one.fork))) for one in clashes
        ]
        return total(*(delta(shares.before, shares.merged) for shares in later)), changes

    def _read_shares(self, at: int) -> _Shares:
        edit = self._claim.edits[at]
        before, after = self._lines(edit.before), self._lines(edit.after)
        if before == after or not edit.patches or any(is_forced_in(self._claim, patch) for patch in edit.patches):
            return _Shares(before, before, delta(before, after))
        has_rule = any(file.path in self._names for patch in edit.patches for file in patch.automatic)
        if edit.maker == "replay" and not has_rule:
            return _Shares(before, after, {})
        tree, merges = self._ledger.plain_picks(edit, "ours")
        conflicts = (
            (name, merge.conflicts[name]) for merge in merges for name in self._names if name in merge.conflicts
        )
        clashes = [clash for name, stages in conflicts for clash in clashes_of(self._ledger.repo, name, stages)]
        merged = before if self._may_hide_conflicts(edit) else self._lines(tree)
        return _Shares(before, merged, delta(merged, after), clashes)

    def _may_hide_conflicts(self, edit: Edit) -> bool:
        """Return whether a person may have had conflicts in the file that git's plain merge does not show.

        A forecast has such conflicts, and so has a patch that undoes a dropped one.
        """
        claim, diffs = self._claim, self._ledger.repo.diffs
        dropped = (diffs.of(patch.commit) for patch in claim.live_patches if patch.action == "drop")
        return any(name in patch.by_hand for patch in edit.patches for name in self._names) and (
            claim.is_forecast or any(name in changes for changes in dropped for name in self._names)
        )


def _significant(lines: Lines) -> Lines:
    return list(filter(is_significant, lines))
