"""Judging each commit of a selection, where a later one may rework or revert an earlier one."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache, cached_property, partial

from ....core.git import Changes, Commit, Hunk, Repository
from ..selection import Selection
from . import edits
from .change import ChangeOnBranch
from .claims import Claims
from .tip import Tip
from .verdicts import Verdict


def judge_picks(repo: Repository, selection: Selection, tip: str) -> dict[str, Verdict]:
    """Return a verdict on each pick that changes anything, by its id.

    Picking just those that are not present gives the branch at `tip` the whole selection.
    """
    # A merge driver such as `ours` would make any change look present.
    repo.merges.use_attributes(repo.objects.empty_tree, {})
    return _Series(repo, selection, tip).judge()


class _Series:
    """The picks of a selection, and a branch. Picks are known by their positions."""

    def __init__(self, repo: Repository, selection: Selection, tip: str) -> None:
        self._repo = repo
        self._tip = tip
        # The same two blobs are compared for every hunk of a change.
        self._diff = repo.diffs.blob_hunks
        self._tip_check = Tip(repo, self._diff, tip)
        self._renames = cache(repo.diffs.renames)
        self._claims = Claims(repo, selection, tip)
        self._picks = [pick for pick in selection.picks if pick.tree != repo.objects.parent_tree(pick)]
        self._written = [self._store(pick) for pick in self._picks]
        repo.diffs.load(commit.id for commit in self._written)
        self._changes: list[Changes] = [repo.diffs.of(commit.id) for commit in self._written]

    def judge(self) -> dict[str, Verdict]:
        """Judge each pick alone, and then settle the picks that depend on each other."""
        alone = [self._judge(change, [pick]) for change, pick in zip(self._written, self._picks, strict=True)]
        while True:
            verdicts: dict[int, Verdict] = {}
            for at in reversed(range(len(alone))):
                can_join = not (alone[at].is_present or alone[at].follows)
                verdicts[at] = (can_join and self._with_later(at, verdicts)) or alone[at]
            # A pick that must be picked again no longer vouches for an earlier one, so all are settled anew.
            if not (following := self._following_absent(verdicts)):
                return {pick.id: self._with_claims(pick, verdicts[at]) for at, pick in enumerate(self._picks)}
            for at, earlier in following.items():
                alone[at] = Verdict(follows=earlier)

    def _store(self, pick: Commit) -> Commit:
        """Store a pick as a commit of its own. Its tree or parents may differ from those of the commit with its id."""
        return self._repo.objects.commit(self._repo.objects.write_commit(pick))

    def _judge(self, change: Commit, picks: Sequence[Commit]) -> Verdict:
        copies = partial(self._claims.copies, picks)
        return self._tip_check.confirm(
            change, ChangeOnBranch(self._repo, self._diff, change, self._tip, copies).judge()
        )

    def _with_claims(self, pick: Commit, verdict: Verdict) -> Verdict:
        if verdict.is_present or verdict.follows:
            return verdict
        return verdict._replace(claimed_by=tuple(commit for commit in self._claims.to(pick) if commit != pick.id))

    def _with_later(self, first: int, later: Mapping[int, Verdict]) -> Verdict | None:
        """Return the verdict on a pick's files as the later picks leave them, if those and the result are present."""
        repo, pick = self._repo, self._picks[first]
        tree, joined = pick.tree, [pick]
        passes_absent = is_reworked = False
        paths = set(self._changes[first])
        for at in range(first + 1, len(self._picks)):
            if paths.isdisjoint(self._changes[at]):
                passes_absent |= not later[at].is_present
                continue
            if not later[at].is_present:
                if self._depends(at, first):
                    break
                passes_absent = True
                continue
            changes = self._changes[at]
            # A file that goes may have moved to one that comes, and taken the pick's lines with it.
            if any(path in paths and new is None for path, (_, new) in changes.items()):
                paths.update(path for path, (old, _) in changes.items() if old is None)
            merge = repo.merges.pick(self._narrowed(at, paths), tree)
            if merge.conflicts:
                break
            tree = merge.tree
            joined.append(self._picks[at])
            is_reworked = is_reworked or self._depends(at, first, edits.touching)
            if not is_reworked:
                continue
            is_cancelled = self._is_reverted(pick, tree)
            verdict = self._judge(self._store(replace(pick, tree=tree)), joined)
            # What is picked between a commit and its revert was written with that commit in place.
            if verdict.is_present and not (is_cancelled and passes_absent):
                return verdict._replace(
                    together_with=tuple(other.id for other in joined[1:]), is_cancelled=is_cancelled
                )
        return None

    def _narrowed(self, at: int, paths: Set[str]) -> Commit:
        """Return a pick with only its changes to these paths."""
        kept = {path: new for path, (_, new) in self._changes[at].items() if path in paths}
        parent = self._repo.objects.parent_tree(self._picks[at])
        return self._store(replace(self._picks[at], tree=self._repo.objects.edit_tree(parent, kept)))

    def _is_reverted(self, pick: Commit, tree: str) -> bool:
        """Return whether reverting a pick would change nothing in a tree."""
        objects = self._repo.objects
        merge = self._repo.merges.pick(objects.commit(objects.scaffold(objects.parent_tree(pick))), tree, pick.tree)
        return not merge.conflicts and merge.tree == tree

    def _following_absent(self, verdicts: Mapping[int, Verdict]) -> dict[int, tuple[str, ...]]:
        """Return the present picks that change the lines of earlier absent ones, with the ids of those."""
        absent: list[int] = []
        following: dict[int, tuple[str, ...]] = {}
        for at in range(len(self._picks)):
            if not verdicts[at].is_present:
                absent.append(at)
            elif earlier := tuple(self._picks[other].id for other in absent if self._depends(at, other)):
                following[at] = earlier
        return following

    def _depends(
        self, later: int, earlier: int, meeting: Callable[[list[Hunk], range], list[Hunk]] = edits.overlapping
    ) -> bool:
        """Return whether one pick meets lines that another wrote, or moves or deletes a file that it changed."""
        diff = self._diff
        for path, (old, new) in self._changes[later].items():
            first = self._changes[earlier].get(path) or self._changes[earlier].get(self._name_in(earlier, later, path))
            if first is None:
                continue
            if not (first.old and first.new and old and new and all(e.is_file for e in (*first, old, new) if e)):
                return True
            written, changed = diff(first.old.id, first.new.id), diff(old.id, new.id)
            if not (written and changed) or (first.old.mode != first.new.mode and old.mode != new.mode):
                return True
            between = diff(first.new.id, old.id)
            if any(meeting(changed, edits.follow(hunk.new, between)) for hunk in written):
                return True
        return False

    def _name_in(self, earlier: int, later: int, path: str) -> str:
        """Return the path that a later pick's file has in an earlier pick, if a commit between them moved it."""
        objects, tree = self._repo.objects, self._picks[earlier].tree
        if earlier not in self._with_vanished_files or not self._changes[later][path].old or objects.file(tree, path):
            return path
        return self._renames(objects.parent_tree(self._picks[later]), tree).get(path, path)

    @cached_property
    def _with_vanished_files(self) -> set[int]:
        """The picks that wrote a file which the last one lacks. Only theirs can have moved."""
        last = self._picks[-1].tree
        return {
            at
            for at, changes in enumerate(self._changes)
            if any(new and not self._repo.objects.file(last, path) for path, (_, new) in changes.items())
        }
