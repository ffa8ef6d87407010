"""Upstream has a dropped patch's lines: they are in the new base, or upstream added them and then reworked them.

Only content counts. The commit that a patch's evidence cites is merely one more place in which to look for it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ....core.git import Change
from ....core.go.derived import is_derived
from ...model import Patch
from ..claim import Claim
from ..ledger import Account, Ledger
from ..lines import Delta, delta, inverse, is_significant, overlap, total
from .upstream_history import Coverage, UpstreamHistory


class Source(NamedTuple):
    """A dropped patch's change to one file, which may be what an account lacks."""

    patch: Patch
    # The file's name in the patch.
    path: str
    change: Change
    # The file's name before the fork changed it, by which upstream knows it.
    first_name: str


def explain(ledger: Ledger, claim: Claim, dropped: Sequence[Patch]) -> None:
    """Account for the lines of the `dropped` patches that upstream's history has."""
    accounts = ledger.open_accounts()
    sources = {account: sources_of(ledger, claim, account.path, account.balance, dropped) for account in accounts}
    places = {
        (account, source): places_of(ledger, claim, account, source)
        for account, found in sources.items()
        for source in found
    }
    if not places:
        return
    history = UpstreamHistory(ledger, claim.plan, {path for paths in places.values() for path in paths})
    carried = [patch for patch in claim.patches if patch.action != "drop" and patch not in dropped]
    for account, found in sources.items():
        covered: list[Delta] = []
        uncovered: list[Delta] = []
        for source in found:
            patch, path, change, _ = source
            coverage = history.coverage(patch.commit, path, change, places[account, source], account.contested)
            covered.append(coverage.covered)
            # A patch that came out empty repeats another, so the fork has its lines only once.
            uncovered += [] if patch.reason == "empty" else [coverage.uncovered]
        if found:
            names = {account.path, *(name for source in found for name in (source.path, source.first_name))}
            if len(names) > 1:
                names = set(ledger.with_other_names(names, (patch.commit for patch in carried)))
            together = Coverage(total(*covered), total(*uncovered))
            account.explain(inverse(_credit(ledger, claim, account, names, together, carried)))


def explain_also_on_release_branch(ledger: Ledger, claim: Claim) -> None:
    """Account for the carried patches that the fork point has too, if it is on a branch that the new base lacks.

    The expected tree takes their lines for that release branch's, and so is without them.
    """
    repo, plan = ledger.repo, claim.plan
    paths = {account.path for account in ledger.open_accounts()}
    if not (plan.fork and paths) or repo.history.is_ancestor(plan.fork_point, plan.onto.commit):
        return
    start = repo.objects.tree_id(plan.fork_point)
    for commit in (repo.objects.commit(patch.commit) for patch in claim.patches if patch.action != "drop"):
        changes = repo.diffs.of(commit.id)
        if paths.isdisjoint(changes) or repo.history.is_ancestor(plan.fork_point, commit.id):
            continue
        merge = repo.merges.plain(repo.objects.parent_tree(commit), start, commit.tree)
        if merge.tree == start and not merge.conflicts:
            ledger.explain_replacement(changes, [])


def explain_reworked_by_fork(ledger: Ledger, claim: Claim) -> None:
    """Account for upstream's lines in a conflict, if carried patches wrote the same and went on to rework them."""
    carried = [ledger.repo.diffs.of(patch.commit) for patch in claim.patches if patch.action != "drop"]
    for account in ledger.open_accounts():
        names = {account.path, ledger.first_name(claim.start, claim.result, account.path)} if account.clashes else ()
        made = [ledger.reader.delta(name, changes[name]) for changes in carried for name in names if name in changes]
        for clash in account.clashes:
            added = {line: count for line, count in delta(clash.base, clash.upstream).items() if count > 0}
            has_all = any(all(change.get(line, 0) > 0 for line in filter(is_significant, added)) for change in made)
            if has_all and set(filter(is_significant, clash.fork)) - set(clash.base):
                account.explain({line: -count for line, count in added.items() if line not in clash.fork})


def sources_of(
    ledger: Ledger, claim: Claim, path: str, lines: Collection[bytes], dropped: Sequence[Patch]
) -> list[Source]:
    """Return the dropped patches' changes to a file, also those made to its `lines` under a name that is gone."""
    found: list[Source] = []
    for patch in dropped:
        changes = ledger.repo.diffs.of(patch.commit)
        names = [path] if path in changes else ledger.former_names(patch.commit, path, lines)
        sources = (Source(patch, name, changes[name], _first_name(ledger, claim, patch, name)) for name in names)
        for source in islice((one for one in sources if not _is_another_file(ledger, claim, one, path)), 1):
            # A change and its exact revert leave nothing to look for.
            undone = (source.path, source.change.inverse())
            if earlier := next((other for other in found if (other.path, other.change) == undone), None):
                found.remove(earlier)
            else:
                found.append(source)
    return found


def _first_name(ledger: Ledger, claim: Claim, patch: Patch, path: str) -> str:
    """Return the name that a file which a patch edits had at the fork point."""
    may_have_moved = claim.plan.fork and ledger.repo.diffs.of(patch.commit)[path].old and not is_derived(path)
    return ledger.first_name(claim.start, patch.commit, path) if may_have_moved else path


def _is_another_file(ledger: Ledger, claim: Claim, source: Source, path: str) -> bool:
    """Return whether git traces a source and a file of the result to two files, whatever lines they have in common."""
    if source.path == path or not ledger.repo.objects.file(claim.start, source.first_name):
        return False
    return ledger.first_name(claim.start, claim.result, path) not in (path, source.first_name)


def places_of(ledger: Ledger, claim: Claim, account: Account, source: Source) -> set[str]:
    """Return the files in whose history upstream may have made a source's change."""
    # A file that the new base lacks would seem to have lost every line that the patch deletes.
    upstreams = [source.first_name] if ledger.repo.objects.file(claim.plan.onto.commit, source.first_name) else []
    return {account.path, source.path, *upstreams, *_cited_files(ledger, source)}


def _cited_files(ledger: Ledger, source: Source) -> list[str]:
    """Return the files in which the commit that a patch's evidence cites makes most of its change to one file.

    That finds a fix which upstream made after moving the code, and which the fork adapted to the old place.
    """
    repo, evidence = ledger.repo, source.patch.typed_evidence
    cited = evidence.fields.get("commit") if evidence else None
    if not isinstance(cited, str) or is_derived(source.path):
        return []
    changes = repo.diffs.between(repo.objects.parent_tree(repo.objects.commit(cited)), cited)
    own = repo.diffs.of(source.patch.commit)
    wanted = {line: n for line, n in ledger.reader.delta(source.path, source.change).items() if is_significant(line)}

    def has_most(path: str) -> bool:
        made = ledger.reader.delta(path, changes[path])
        return sum(bool(overlap(count, made.get(line, 0))) for line, count in wanted.items()) * 2 > len(wanted)

    # Where upstream changed the file itself, its other files are no substitute.
    return (
        []
        if source.path in changes
        else [path for path in changes if not (path in own or is_derived(path)) and has_most(path)]
    )


def _credit(
    ledger: Ledger, claim: Claim, account: Account, names: set[str], coverage: Coverage, carried: list[Patch]
) -> Delta:
    """Return the part of the dropped patches' change that the result may lack.

    That is what upstream has, but no more than the patches add to the expected file beyond the new base. Otherwise a
    line that upstream has once would excuse the loss of the same line at another place, or of upstream's own.
    `names` are the paths that the file has had, so that moving it does not count as adding its lines.
    """
    reader, diffs, path = ledger.reader, ledger.repo.diffs, account.path
    covered, uncovered = coverage
    changes = (diffs.of(patch.commit) for patch in carried)
    by_carried = total(*(reader.delta(name, change[name]) for change in changes for name in names if name in change))
    moved = {line for patch in carried if path in diffs.of(patch.commit) for line in _moved_out(ledger, patch, path)}
    beyond_new_base = Counter(account.expected_lines)
    beyond_new_base.update(account.owed)
    for name in names:
        beyond_new_base.subtract(reader.at(claim.plan.onto.commit, name))

    credit: Delta = {}
    for line, count in covered.items():
        if not is_significant(line):
            credit[line] = count
            continue
        # A carried patch may edit a line that upstream took from a dropped one, which git reports as a conflict, or
        # move it to another file. It may not just undo it.
        others = by_carried.get(line, 0)
        if others * count < 0 and line not in account.contested and not (count > 0 and line in moved):
            others = 0
        # The ledger has already allowed for what both sides did in a conflict, and that may not count twice.
        shared = account.made_by_both.get(line, 0)
        if shared * count > 0:
            others += shared - overlap(shared, others)
        lacking = uncovered.get(line, 0)
        credit[line] = overlap(count, beyond_new_base[line] - others - (lacking if lacking * count > 0 else 0))
    return credit


def _moved_out(ledger: Ledger, patch: Patch, path: str) -> Iterator[bytes]:
    """Yield the lines that a patch removes from one file and adds to another."""
    changes = ledger.repo.diffs.of(patch.commit)
    removed = {line for line, count in ledger.reader.delta(path, changes[path]).items() if count < 0}
    for other, change in changes.items() if removed else ():
        if change.new and not is_derived(other):
            yield from (
                line for line, count in ledger.reader.delta(other, change).items() if count > 0 and line in removed
            )
