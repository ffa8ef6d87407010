"""Comparing two series, through the proof's comparison of the new tip with the expected tree.

Nothing is known of who resolved what in the new series. So the audit takes the lines that neither a tag, an override
nor upstream accounts for, and judges for each of the fork's whether it was reworked or lost.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.git import Changes, Repository
from ...core.go.derived import is_derived
from ..engine import given_up
from ..model import Patch, Plan
from ..proof import (
    EXISTS,
    Claim,
    Delta,
    compare,
    dead_replacements,
    delta,
    is_code,
    is_module_file,
    is_reordered,
    new_markers,
    revivals,
    total,
)
from ..series.commit_messages import hand_edits
from .changed_lines import (
    SeriesBlame,
    SignedHunk,
    added_lines,
    inverse,
    removed_lines,
    signed,
    signed_counts,
    signed_hunks,
)
from .directives import is_directive_back, is_directive_lost, read_module_files
from .fates import audited_patches, find_new_commits, is_dropped
from .misplaced import misplaced_changes
from .model import MissingLines, SeriesComparison, UndoneLines
from .revivals import Revivals
from .similarity import are_similar, is_reworked, keeps_change
from .string_spacing import StringSpacing, without_coarser_findings
from .successors import split_by_successors
from .unexplained import Unexplained
from .vendored import files_unlike_upstreams


class Auditor:
    """Compares an old series with a new one. `plan` is that of the old series onto the new series' base."""

    def __init__(self, repo: Repository, plan: Plan, settings: RebaseSettings, new_tip: str) -> None:
        self._repo = repo
        self._plan = plan
        self._patches = {patch.commit: patch for patch in plan.patches}
        self._old_base = plan.fork_point
        self._old_tip = plan.branch.commit
        self._new_base = plan.onto.commit
        self._new_tip = new_tip

        # What a conflict rule discarded is audited like anything else.
        patches = [replace(patch, automatic=()) for patch in plan.patches]
        claim = Claim(plan, settings, repo.objects.commit(new_tip).tree, patches, given_up=given_up(patches))
        self._ledger = compare(repo, claim, claim.live_patches, skip_derived=True)
        self._reader = self._ledger.reader
        self._moved_deletions = list(revivals(self._ledger, claim))
        self._misplaced = list(misplaced_changes(self._ledger, claim))
        self._dead_directives = list(dead_replacements(self._ledger, claim))
        self._marked = [path for path, _ in new_markers(self._ledger, claim)]
        self._old_changes = repo.diffs.between(self._old_base, self._old_tip)
        self._upstream_renames = repo.diffs.renames(self._old_base, self._new_base, skipped_folder="vendor")
        self._renames = self._upstream_renames | self._renames_since(self._old_tip)
        self._unexplained = Unexplained(self._read_ledger())

        dropped = {patch.commit for patch in plan.patches if is_dropped(patch)}
        self._carried = [patch for patch in plan.patches if patch.commit not in dropped]
        self._blame = SeriesBlame(repo, self._reader, [patch.commit for patch in claim.live_patches], dropped)
        self._revivals = Revivals(
            self._ledger, plan, new_tip, self._blame, self._unexplained, self._renames, self._upstream_change
        )

    def audit(self) -> SeriesComparison:
        """Return what the new series lacks of the old one and of upstream, and the fate of each old patch."""
        # The old commits of which the new tip or upstream has at least one line.
        accounted_for: set[str | None] = set()
        incomplete: list[tuple[SignedHunk, list[bytes]]] = []
        # A common line that is missing once most likely belongs to the hunk that lacks the most.
        for hunk in sorted(self._hunks(self._old_changes), key=self._share_missing, reverse=True):
            absent = [line for line in hunk.lines if self._unexplained.take(self._new_path(hunk.path), inverse(line))]
            if absent and self._stays_deleted(hunk.path):
                absent = []
            accounted_for.update(self._blame.group_by_commit(hunk.path, list(set(hunk.lines) - set(absent))))
            if absent:
                incomplete.append((hunk, absent))
        classified = split_by_successors(self._classify_missing(incomplete), self._unexplained, self._new_path)
        missing = [*self._revivals.lost_reverts(), *classified, *self._reordered_files()]
        undone = [*self._undone_lines(), *self._undone_order(), *self._undone_renames()]
        undone += list(self._undone_in_conflicts(undone))
        for patch, old_path, path, lines, is_upstreams in self._moved_deletions:
            deleted = [signed(old_path, b"-", line) for line in lines if line.strip()]
            if is_upstreams:
                undone.append(UndoneLines(path, 1, list(map(inverse, deleted))))
            else:
                missing.append(MissingLines("lost", old_path, 1, deleted, self._patches[patch]))
        spacing = StringSpacing(self._ledger, self._plan, self._upstream_renames).differences(self._old_paths)
        for found in (*self._misplaced, *spacing):
            if isinstance(found, MissingLines):
                missing.append(found)
            else:
                undone.append(found)
        missing = without_coarser_findings(missing)
        new_series = (self._new_tip, f"^{self._new_base}", f"^{self._old_tip}")
        new_commits = find_new_commits(self._repo, self._reader, self._carried, self._blame, new_series, self._renames)
        subjects = {commit: self._repo.objects.commit(commit).subject for commit in new_commits.values()}
        patches = audited_patches(self._patches.values(), self._blame, new_commits, missing, accounted_for, subjects)
        return SeriesComparison(
            patches=list(patches),
            missing=missing,
            undone=undone,
            derived=self._changed_derived_files(),
            dead_directives=self._dead_directives,
            marked=self._marked,
            renamed={old for old, new in self._renames.items() if self._repo.objects.file(self._new_tip, new)},
        )

    def _read_ledger(self) -> dict[str, Counter[bytes]]:
        accounts = self._ledger.open_accounts()
        expected = self._ledger.expected.tree
        moves = self._renames_since(expected) if accounts else {}
        balances: dict[str, Delta] = {}
        for account in accounts:
            path = moves.get(account.path, account.path)
            balances[path] = total(balances.get(path, {}), account.balance)
        return {path: signed_counts(path, balance) for path, balance in balances.items()}

    def _renames_since(self, tree: str) -> dict[str, str]:
        """Return the renames from a tree to the new tip. One that only gives a file its old name back is a loss."""
        renames = self._repo.diffs.renames(tree, self._new_tip, skipped_folder="vendor")
        return {old: new for old, new in renames.items() if not self._repo.objects.file(self._old_base, new)}

    def _hunks(self, changes: Changes) -> Iterable[SignedHunk]:
        return signed_hunks(self._repo, self._reader, changes)

    def _new_path(self, old_path: str) -> str:
        """Return the name that a file of the old series has in the new one."""
        return self._renames.get(old_path, old_path)

    def _stays_deleted(self, path: str) -> bool:
        """Return whether both series delete a file. If upstream changed it, that is upstream's loss, not the fork's."""
        is_deleted = self._old_changes[path].new is None
        return is_deleted and self._repo.objects.file(self._new_tip, self._new_path(path)) is None

    def _share_missing(self, hunk: SignedHunk) -> float:
        left = self._unexplained.left_in(self._new_path(hunk.path))
        return sum(inverse(line) in left for line in hunk.lines) / len(hunk.lines)

    def _classify_missing(self, incomplete: list[tuple[SignedHunk, list[bytes]]]) -> Iterator[MissingLines]:
        """Split each hunk's absent lines by patch, and judge each patch's share as lost or as changed."""
        unmatched_anywhere = {line for counts in self._unexplained.by_path.values() for line in counts}
        # Versions move at every rebase, so those of one patch and go.mod are a single finding.
        new_versions: dict[tuple[str, str | None], MissingLines] = {}
        for hunk, absent in incomplete:
            for commit, lines in self._blame.group_by_commit(hunk.path, absent).items():
                patch = self._patches[commit] if commit else None
                if self._is_lost(hunk.path, lines, patch, unmatched_anywhere):
                    yield MissingLines("lost", hunk.path, hunk.new_line, lines, patch)
                elif not is_module_file(hunk.path):
                    yield MissingLines("changed", hunk.path, hunk.new_line, lines, patch)
                elif added_lines(lines):
                    first = MissingLines("changed", hunk.path, hunk.new_line, [], patch)
                    new_versions.setdefault((hunk.path, commit), first).lines.extend(lines)
        yield from new_versions.values()

    def _is_lost(self, path: str, lines: list[bytes], patch: Patch | None, unmatched_anywhere: set[bytes]) -> bool:
        """Return whether the new series has no substitute for a file's missing `lines`."""
        new_path = self._new_path(path)
        versions = (self._old_base, path), (self._old_tip, path), (self._new_tip, new_path)
        if files := read_module_files(self._repo, *versions):
            return is_directive_lost(lines[0], *files)
        substitutes = list(self._unexplained.left_in(new_path))
        if patch and patch.reason == "upstream" and added_lines(lines):
            # Upstream may have merged another version of the backport. A deletion has no other version.
            substitutes += self._upstream_change(new_path)
        return not is_reworked(lines, substitutes, unmatched_anywhere)

    def _upstream_change(self, new_path: str) -> Counter[bytes]:
        """Return the signed lines by which upstream changed a file between the bases."""
        old_path = self._old_paths.get(new_path, new_path)
        before = self._reader.at(self._old_base, old_path)
        after = self._reader.at(self._new_base, self._upstream_renames.get(old_path, old_path))
        return signed_counts(new_path, delta(before, after))

    @cached_property
    def _old_paths(self) -> dict[str, str]:
        return {new: old for old, new in self._renames.items()}

    def _reordered_files(self) -> Iterator[MissingLines]:
        """Yield a hunk of the fork for each file whose lines are in another order than expected.

        It is one that moves lines, if there is one. The move is lost if the file has upstream's order.
        """
        for path, account in self._ledger.accounts.items():
            old_path = self._old_paths.get(path, path)
            if old_path not in self._old_changes or not account.has_unexplained_order():
                continue
            change = self._old_changes[old_path]
            made = signed_counts(old_path, self._reader.delta(old_path, change))
            hunks = list(self._hunks({old_path: change}))
            moves = [hunk for hunk in hunks if made.keys().isdisjoint(hunk.lines)]
            upstream = self._reader.at(self._new_base, path)
            is_lost = not is_reordered(upstream, account.result_lines) if moves else upstream == account.result_lines
            is_lost = is_lost or account.lacks_move()
            for hunk in (moves or ([] if account.is_open else hunks))[:1]:
                commit = next(iter(self._blame.group_by_commit(old_path, hunk.lines)))
                patch = self._patches[commit] if commit else None
                yield MissingLines("lost" if is_lost else "changed", old_path, hunk.new_line, hunk.lines, patch)

    def _undone_lines(self) -> Iterator[UndoneLines]:
        """Yield the changes of upstream that the new series takes back, other than to put similar lines there."""
        changes = self._repo.diffs.between(self._new_base, self._new_tip)
        for path in sorted(changes.keys() & self._unexplained.by_path.keys()):
            upstream = self._upstream_change(path)
            files = read_module_files(self._repo, (self._old_base, path), (self._new_base, path), (self._new_tip, path))
            for hunk in self._hunks({path: changes[path]}):
                undoing = [
                    line for line in hunk.lines if inverse(line) in upstream and self._unexplained.take(path, line)
                ]
                replacements = [line for line in added_lines(hunk.lines) if inverse(line) not in upstream]
                removed = removed_lines(undoing)
                if not undoing:
                    continue
                if files and removed:
                    is_undone = is_directive_lost(inverse(removed[0]), *files)
                elif files:
                    is_undone = is_directive_back(undoing[0], *files)
                else:
                    is_kept = removed and are_similar(removed, replacements)
                    is_undone = not (is_kept and keeps_change(removed_lines(upstream), removed, replacements))
                if is_undone:
                    yield UndoneLines(path, hunk.old_line, removed or undoing)

    def _undone_in_conflicts(self, known: list[UndoneLines]) -> Iterator[UndoneLines]:
        """Yield the lines that upstream removed, that the fork only indents, and that the new tip has.

        The ledger takes the indented line for one of the fork's own. Conflicts with a `known` finding are left out.
        """
        for path, account in self._ledger.accounts.items():
            if account.is_settled or is_module_file(path) or not account.clashes:
                continue
            named = {line[1:].strip() for lines in known if lines.path == path for line in lines.lines}
            new_base = self._reader.at(self._new_base, path)
            old_base = self._reader.at(self._old_base, self._old_paths.get(path, path))
            removed = _texts(old_base) - _texts(new_base)
            extra = _texts(account.result_lines) - _texts(account.expected_lines)
            for clash in account.clashes:
                extra -= _texts(clash.fork) - _texts(clash.base)
            for clash in account.clashes:
                base, upstream, fork = map(_texts, clash)
                back = (base - upstream) & fork & removed & extra
                if back and named.isdisjoint((base - upstream) + (upstream - base)):
                    extra -= back
                    yield UndoneLines(path, 1, [signed(path, b"+", line) for line in back])

    def _undone_renames(self) -> Iterator[UndoneLines]:
        """Yield each file that upstream renamed, and that has its old name again."""
        for old, new in self._upstream_renames.items():
            if self._repo.objects.file(self._new_tip, old) and not self._repo.objects.file(self._new_tip, new):
                yield UndoneLines(new, 1, [signed(new, b"-", EXISTS)])

    def _undone_order(self) -> Iterator[UndoneLines]:
        """Yield a hunk for each file whose lines upstream put in a new order, and that has the old one again."""
        changes = self._repo.diffs.between(self._new_base, self._new_tip)
        for path, account in self._ledger.accounts.items():
            if path in changes and account.has_unexplained_order():
                old, upstream = (self._reader.at(base, path) for base in (self._old_base, self._new_base))
                if is_reordered(old, upstream) and not is_reordered(old, account.result_lines):
                    moves = (hunk for hunk in self._hunks({path: changes[path]}) if removed_lines(hunk.lines))
                    for hunk in islice(moves, 1):
                        yield UndoneLines(path, hunk.old_line, removed_lines(hunk.lines))

    def _changed_derived_files(self) -> list[str]:
        """Return the derived files that a carried patch changed and that differ between the two tips.

        So too those that upstream changed, and that the new tip has as they were before, those in which a
        change is back that the old series took back, and those in which a backport differs from upstream's version.
        """
        diffs, entry = self._repo.diffs, self._repo.objects.file
        carried_paths = {path for patch in self._carried for path in diffs.of(patch.commit)}
        # A step's commit is dropped, but it may be all that holds a hand edit.
        regenerated = (patch.commit for patch in self._plan.patches if patch.reason in ("regenerated", "tagged"))
        carried_paths.update(
            path for commit in regenerated for path in hand_edits(self._repo.objects.commit(commit).text)
        )
        differing = diffs.between(self._old_tip, self._new_tip)
        undone = {
            path
            for path, account in self._ledger.accounts.items()
            if is_derived(path) and account.result_entry
            if account.result_entry == entry(self._old_base, path) != entry(self._new_base, path)
        }
        undone.update(self._revivals.derived_files(), files_unlike_upstreams(self._ledger, self._plan, self._new_tip))
        return sorted(undone | {path for path in carried_paths if path in differing and is_derived(path)})


def _texts(lines: Iterable[bytes]) -> Counter[bytes]:
    """Count the lines of code, with uniform spacing."""
    return Counter(b" ".join(line.split()) for line in lines if is_code(line))
