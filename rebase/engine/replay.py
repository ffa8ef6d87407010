"""Trying patches on a tree. `plan` and `apply` both go through here, and nothing here changes a ref or a file."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.git import Commit, Entry, Merge, Repository
from ...core.notes import Note
from ..conflicts.dropped_in_merges import without_dropped
from ..conflicts.keep_upstream_fixes import UpstreamFixGuard
from ..conflicts.recorded_resolutions import RecordedResolutions
from ..conflicts.resolve import apply_rules
from ..conflicts.resolver import Pick
from ..conflicts.rules import recorded as recorded_rule
from ..model import Patch, Plan, deferred_paths
from ..planning.already_upstream import UpstreamHistory
from ..planning.repeats import is_repeat, picked_if_needed
from ..series.merge_changes import MERGE_CHANGES_TITLE
from . import messages

_MAX_GIT_REMARKS = 3


class Attempt(NamedTuple):
    """The result of trying one patch."""

    # It has the outcome, or is now dropped.
    patch: Patch
    # The tree that was used as the merge base.
    base: str
    # It has only the conflicts that are left for a person.
    merge: Merge
    # The conflicted files that are resolved in part, with markers for the rest.
    drafts: Mapping[str, Entry] = {}
    # Whether a person is to look at it even if it has no conflict.
    is_held: bool = False


class Forecast(NamedTuple):
    """A patch with the outcome that it is expected to have, and the tree after it if it wins its conflicts."""

    patch: Patch
    tree: str


def skipped(patch: Patch, reason: str | None, *, at_conflict: bool) -> Patch:
    """Return a patch as a person's skip leaves it."""
    if at_conflict:
        evidence = messages.SKIPPED_FOR_REASON(reason=reason) if reason else messages.SKIPPED()
    else:
        evidence = messages.LEFT_OUT(reason=reason or "no reason was given")
    return replace(patch, automatic=()).dropped("requested", evidence)


def was_skipped(patch: Patch) -> bool:
    """Return whether a person dropped the patch at a stop, in this operation or in a recorded one."""
    templates = (messages.SKIPPED, messages.SKIPPED_FOR_REASON, messages.LEFT_OUT, recorded_rule.SKIPPED)
    return any(template.matches(patch.typed_evidence) for template in templates)


def was_emptied_by_person(patch: Patch) -> bool:
    """Return whether a person's resolution left nothing of the patch, in this operation or in a recorded one."""
    used_record = any(file.rule == recorded_rule.NAME for file in patch.automatic)
    return messages.EMPTIED_BY_HAND.matches(patch.typed_evidence) or (patch.action == "drop" and used_record)


def was_dropped_by_choice(patch: Patch) -> bool:
    """Return whether a tag, an override or a person's answer to a conflict dropped the patch."""
    return patch.is_unwanted or was_emptied_by_person(patch)


class Replayer:
    """Tries the patches of a plan, one at a time, on whatever tree it is given."""

    def __init__(
        self,
        repo: Repository,
        plan: Plan,
        settings: RebaseSettings,
        *,
        records: RecordedResolutions | None,
        builds: bool = False,
    ) -> None:
        """`builds` says that Go is to type-check the result, which allows the merges that need it to confirm them."""
        self._repo = repo
        self._plan = plan
        self._settings = settings
        self._builds = builds
        self._recorded = records
        # The records to use in place of those, for single patches.
        self._records_by_patch: dict[str, RecordedResolutions | None] = {}
        self._upstream = UpstreamHistory(repo, plan.upstream_range)
        self._guard = None
        # The commits that the fork wrote itself, rather than merged from upstream.
        self._own: set[str] = set()
        if plan.fork is None:
            repo.merges.use_attributes(plan.onto.commit, {})
            return
        self._guard = UpstreamFixGuard(repo, plan.fork_point, plan.onto.commit)
        repo.merges.use_attributes(plan.onto.commit, repo.diffs.between(plan.fork_point, plan.branch.commit))
        self._own = set(repo.history.commits(plan.branch.commit, f"^{plan.old_base.commit}", f"^{plan.onto.commit}"))
        repo.diffs.load(patch.commit for patch in plan.patches if self._is_live(patch))

    def use_records_for(self, patch: Patch, records: RecordedResolutions | None) -> None:
        """From now on, try one patch with these recorded resolutions, or with none."""
        self._records_by_patch[patch.commit] = records

    @contextmanager
    def only_records_for(self, patch: Patch, records: RecordedResolutions | None) -> Generator[None]:
        """Do as `use_records_for` does, for the length of a block."""
        self.use_records_for(patch, records)
        yield
        del self._records_by_patch[patch.commit]

    def attempt(self, done: Sequence[Patch], tree: str) -> Attempt:
        """Try the patch that comes after those in `done` on `tree`."""
        patch = self._plan.patches[len(done)]
        if is_repeat(patch):
            patches = (*done, *self._plan.patches[len(done) :])
            patch = picked_if_needed(patch, {one.commit for one in patches if was_dropped_by_choice(one)}, patches)
        if patch.action == "drop":
            return Attempt(patch, tree, Merge(tree))
        if patch.into and not self._can_fold_into(patch.into, done, tree):
            patch = replace(patch, action="pick", into=None).with_evidence(None).noted(messages.FOLD_TARGET_NOT_LAST())
        commit = self.commit_to_pick(patch, done)
        if commit.id != patch.commit:
            patch = patch.noted(messages.DROPPED_LINES_LEFT_OUT())
        base = self._repo.objects.parent_tree(commit)
        attempt = Attempt(replace(patch, outcome="clean"), base, self._repo.merges.pick(commit, tree))
        if not patch.forced:
            attempt = self._keep_upstream_fixes(attempt, done, tree)
            attempt = attempt._replace(patch=self._drop_if_redundant(attempt, tree))
        if attempt.patch.action == "drop":
            return Attempt(attempt.patch, attempt.base, Merge(tree))
        return self._apply_rules(attempt, done, tree)

    def commit_to_pick(self, patch: Patch, done: Sequence[Patch]) -> Commit:
        """Return a patch's commit or, for the changes made in merge commits, a copy without any dropped lines."""
        commit = self._repo.objects.commit(patch.commit)
        if self._plan.fork is None or patch.forced or not patch.subject.endswith(f": {MERGE_CHANGES_TITLE}"):
            return commit
        return without_dropped(self._repo, commit, [one.commit for one in done if was_dropped_by_choice(one)])

    def look_ahead(self, done: Sequence[Patch], tree: str, first: Attempt | None = None) -> Iterator[Forecast]:
        """Try all the patches after those in `done`, going on past conflicts.

        How a person will resolve a conflict is not known, so two trees go on: one as if each patch had won its
        conflicts, and one as if upstream had. A conflict on the second alone only follows from an earlier one.
        `first` is the attempt at the next patch, if that has been made.
        """
        tried = list(done)
        patch_wins = upstream_wins = tree
        while len(tried) < len(self._plan.patches):
            attempt = first if first and len(tried) == len(done) else self.attempt(tried, patch_wins)
            patch = attempt.patch
            if patch.action != "drop":
                is_same = patch_wins == upstream_wins
                other = attempt.merge if is_same else self._try_again(attempt, tried, upstream_wins)
                if other.conflicts and not attempt.merge.conflicts:
                    follows = _causes(other.paths, tried[len(done) :])
                    patch = replace(patch, outcome="conflict", conflicts=other.paths, follows=follows)
                patch_wins = self._repo.merges.take_side(attempt.merge, "theirs")
                upstream_wins = self._repo.merges.take_side(other, "ours")
            tried.append(patch)
            yield Forecast(patch, patch_wins)

    def _try_again(self, attempt: Attempt, done: Sequence[Patch], tree: str) -> Merge:
        """Merge an attempt's patch into another tree, with the same merge base."""
        merge = self._repo.merges.pick(self.commit_to_pick(attempt.patch, done), tree, attempt.base)
        return self._apply_rules(Attempt(attempt.patch, attempt.base, merge), done, tree).merge

    def _is_live(self, patch: Patch) -> bool:
        """Return whether the fork wrote the patch, and its tree really rests on it."""
        return patch.commit in self._own and patch.reason != "superseded"

    def _can_fold_into(self, target: str, done: Sequence[Patch], tree: str) -> bool:
        """Return whether the newest commit is the target's, so that a fixup can still join it."""
        last = next((patch for patch in reversed(done) if patch.action != "drop"), None)
        if last is None or target not in (last.commit, last.into):
            return False
        # A person may have added commits since.
        return last.new_commit is None or self._repo.objects.commit(last.new_commit).tree == tree

    def _keep_upstream_fixes(self, plain: Attempt, done: Sequence[Patch], tree: str) -> Attempt:
        """Merge again with another base, if the patch undoes a dropped backport and so would undo upstream's fix."""
        if self._guard is None or _changes_nothing(plain.merge, tree):
            return plain
        commit = self.commit_to_pick(plain.patch, done)
        # An ancestor of the new base is no backport: a patch that reverts one means to differ from upstream.
        dropped = [patch.commit for patch in done if patch.action == "drop" and self._is_live(patch)]
        picked = [patch.commit for patch in done if patch.action != "drop"]
        skipped = {patch.commit for patch in done if was_skipped(patch)}
        protection = self._guard.adjusted_base(commit, tree, dropped, picked, skipped)
        if protection is None:
            return plain
        merge = self._repo.merges.pick(commit, tree, protection.base)
        if merge == plain.merge:
            return plain
        # A skip does not show that upstream has the patch.
        is_upstreams = skipped.isdisjoint(protection.backports)
        if _changes_nothing(merge, tree):
            template = messages.ONLY_UNDOES_BACKPORTS if is_upstreams else messages.ONLY_UNDOES_SKIPPED
            patch = plain.patch.dropped("reverted", template(commits=protection.backports))
        else:
            template = messages.UNDOING_LEFT_OUT if is_upstreams else messages.UNDOING_OF_SKIPPED
            note = template(paths=protection.paths, commits=protection.backports)
            patch = replace(plain.patch, outcome="resolved").noted(note)
        return Attempt(patch, protection.base, merge)

    def _drop_if_redundant(self, attempt: Attempt, tree: str) -> Patch:
        """Drop a patch that changes nothing, or that conflicts only because upstream has the same change."""
        patch, merge = attempt.patch, attempt.merge
        only_rewords = patch.action == "squash" and not self._repo.diffs.of(patch.commit)
        if patch.action == "drop" or only_rewords or (not merge.conflicts and merge.tree != tree):
            return patch
        notes: Sequence[Note] = ()
        # Outside a fork's series only the replay counts, as a copy in the wrong place has the right patch id too.
        if self._plan.fork:
            found = self._upstream.by_content(self._repo.objects.commit(patch.commit))
            if found.evidence:
                return patch.without_notes().dropped("upstream", found.evidence)
            notes = found.notes
        if merge.conflicts:
            return patch.noted(*(note for note in notes if note not in patch.typed_notes))
        return patch.dropped("empty", messages.EMPTY_OR_DISCARDED() if merge.interleaved else messages.EMPTY())

    def _apply_rules(self, merged: Attempt, done: Sequence[Patch], tree: str) -> Attempt:
        """Let the conflict rules resolve what needs no person, and set the patch's outcome by what is left."""
        patch = merged.patch
        pick = Pick(
            repo=self._repo,
            commit=self.commit_to_pick(patch, done),
            ours=tree,
            merge=merged.merge,
            forced=patch.forced,
            plan=self._plan,
            done=done,
            settings=self._settings,
            builds=self._builds,
            recorded=self._records_by_patch.get(patch.commit, self._recorded),
        )
        results = apply_rules(pick)
        merge = results.merge
        if results.skipped:
            return Attempt(patch.dropped("requested", results.skipped).noted(*results.notes), merged.base, Merge(tree))
        if not (results.automatic or merge.conflicts):
            return merged
        patch = replace(patch, outcome="resolved", automatic=tuple(results.automatic)).noted(*results.notes)
        if merge.conflicts:
            remarks = (messages.GIT_REMARK(text=remark) for remark in merge.remarks[:_MAX_GIT_REMARKS])
            patch = replace(patch, outcome="conflict", conflicts=merge.paths).noted(*remarks)
        elif merge.tree == tree and not patch.forced:
            if deferred_paths([patch], "generator"):
                patch = patch.dropped("regenerated", messages.ALL_DEFERRED())
            else:
                patch = patch.dropped("empty", messages.RESOLVED_TO_NOTHING())
        return Attempt(patch, merged.base, merge, results.drafts)


def _changes_nothing(merge: Merge, tree: str) -> bool:
    return not merge.conflicts and merge.tree == tree


def _causes(paths: Sequence[str], earlier: Sequence[Patch]) -> tuple[str, ...]:
    """Return the earlier conflicts from which a conflict in these paths follows.

    Those in the same files are preferred, and among them those that do not merely follow from another themselves.
    """
    conflicting = [patch for patch in earlier if patch.conflicts]
    causes = [patch for patch in conflicting if set(paths) & set(patch.conflicts)] or conflicting
    return tuple(patch.commit for patch in [patch for patch in causes if not patch.follows] or causes)
