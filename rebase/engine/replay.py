"""Trying patches on a tree. `plan` and `apply` both go through here, and nothing here leaves the object store."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import RebaseSettings
from ...core.git import Entry, Merge, Repository
from ...core.text import listing, short
from ..conflicts.keep_upstream_fixes import Guard
from ..conflicts.recorded_resolutions import Records, Reuse
from ..conflicts.resolve import Rules
from ..model import Patch, Plan
from ..planning.already_upstream import Upstream, Verdict

_MAX_REMARKS = 3


class Attempt(NamedTuple):
    patch: Patch
    # The tree used as the merge base.
    base: str
    # With the conflicts that are left for a person.
    merge: Merge
    # Conflicted files that a recorded resolution answers in part.
    drafts: tuple[tuple[str, Entry], ...] = ()


class Replayer:
    def __init__(self, repo: Repository, plan: Plan, settings: RebaseSettings, *, recorded: bool = True) -> None:
        self._rules = Rules(repo, settings.outputs)
        self._records = Records(repo) if recorded else None
        self._repo = repo
        self._plan = plan
        self._upstream = Upstream(repo, plan.upstream_range)
        self._guard = Guard(repo, plan.fork_point, plan.onto.commit)
        repo.merges.take_attributes(plan.onto.commit, repo.diffs.between(plan.fork_point, plan.branch.commit))
        self._own = set(repo.history.commits(plan.branch.commit, f"^{plan.onto.commit}", f"^{plan.old_base.commit}"))
        repo.diffs.load(p.commit for p in plan.patches if p.commit in self._own and p.reason != "superseded")

    def attempt(self, done: Sequence[Patch], tree: str) -> Attempt:
        """Try the patch that comes after `done` on `tree`."""
        patch = self._plan.patches[len(done)]
        if patch.action == "drop":
            return Attempt(patch, tree, Merge(tree))
        if patch.into and not self._is_open(patch.into, done, tree):
            patch = replace(patch, action="pick", into=None, evidence=None)
            patch = patch.noted("Not folded: its target did not become the commit before it.")
        commit = self._repo.objects.commit(patch.commit)
        base = self._repo.objects.parent_tree(commit)
        merge = self._repo.merges.pick(commit, tree)
        patch = replace(patch, outcome="clean")
        if not patch.forced:
            patch, base, merge, _ = self._protect(Attempt(patch, base, merge), done, tree)
        rewords = patch.action == "squash" and not self._repo.diffs.of(commit.id)
        if patch.action != "drop" and not patch.forced and not rewords and (merge.conflicts or merge.tree == tree):
            patch = self._judge_misfit(patch, merge)
        if patch.action == "drop":
            return Attempt(patch, base, Merge(tree))
        return self._resolve(Attempt(patch, base, merge), tree)

    def _resolve(self, merged: Attempt, tree: str) -> Attempt:
        """Settle what needs no judgement, or was judged before."""
        patch, base, merge, _ = merged
        commit = self._repo.objects.commit(patch.commit)
        merge, automatic, notes = self._rules.settle(merge, tree, commit)
        if not (automatic or merge.conflicts):
            return merged
        reuse = Reuse(merge)
        if merge.conflicts and self._records:
            reuse = self._records.reuse(commit, merge)
        if (record := reuse.skipped_by) and not patch.forced:
            evidence = f"{record.by} skipped it at the same conflict (recorded resolution {record.id})"
            return Attempt(patch.dropped("requested", evidence), base, Merge(tree))
        merge = merge if reuse.skipped_by else reuse.merge
        patch = replace(patch, outcome="resolved", automatic=(*automatic, *reuse.automatic)).noted(*notes)
        if merge.conflicts:
            patch = replace(patch, outcome="conflict", conflicts=merge.paths)
            patch = patch.noted(*reuse.notes, *merge.remarks[:_MAX_REMARKS])
        elif merge.tree == tree and not patch.forced:
            if any(done.rule == "generated" for done in automatic):
                patch = patch.dropped("regenerated", "all that is left of it is put off to regeneration")
            else:
                patch = patch.dropped("empty", "the resolution of its conflict left nothing of it")
        return Attempt(patch, base, merge, reuse.drafts)

    def _is_open(self, target: str, done: Sequence[Patch], tree: str) -> bool:
        """Whether the newest commit is the target's, so that a fixup can still join it."""
        last = next((patch for patch in reversed(done) if patch.action != "drop"), None)
        if last is None or target not in (last.commit, last.into):
            return False
        # A person may have added commits since.
        return last.new_commit is None or self._repo.objects.commit(last.new_commit).tree == tree

    def _protect(self, plain: Attempt, done: Sequence[Patch], tree: str) -> Attempt:
        if not plain.merge.conflicts and plain.merge.tree == tree:
            return plain
        commit = self._repo.objects.commit(plain.patch.commit)
        # An ancestor of the new base is no backport: a patch that reverts one means to differ from upstream.
        dropped = [p.commit for p in done if p.action == "drop" and p.reason != "superseded" and p.commit in self._own]
        protection = self._guard.protect(commit, tree, dropped, [p.commit for p in done if p.action != "drop"])
        if protection is None:
            return plain
        merge = self._repo.merges.pick(commit, tree, protection.base)
        if merge == plain.merge:
            return plain
        backports = listing([short(backport) for backport in protection.backports])
        if not merge.conflicts and merge.tree == tree:
            patch = plain.patch.dropped(
                "reverted", f"it only undoes {backports}, and would now undo upstream's own change"
            )
        else:
            patch = replace(plain.patch, outcome="resolved").noted(
                f"In {listing(protection.paths)} it undoes {backports}, which upstream now has. "
                f"That part is not replayed; force a pick in kfork.toml if it is meant."
            )
        return Attempt(patch, protection.base, merge)

    def _judge_misfit(self, patch: Patch, merge: Merge) -> Patch:
        """A patch that conflicts or comes out empty may do so because upstream has it."""
        commit = self._repo.objects.commit(patch.commit)
        # A backport to the wrong place has the right patch id, so there only the replay counts.
        verdict = Verdict() if self._plan.backport_to else self._upstream.by_content(commit)
        if verdict.evidence:
            return replace(patch, notes=()).dropped("upstream", verdict.evidence)
        if not merge.conflicts:
            why = "the new branch already has all that it changes"
            return patch.dropped("empty", why + ", or a merge driver discards it" * bool(merge.interleaved))
        return patch.noted(*(note for note in verdict.notes if note not in patch.notes))

    def look_ahead(self, done: Sequence[Patch], tree: str) -> Iterator[Patch]:
        """Try all the patches after `done`, going on past conflicts.

        How a person will settle a conflict is not known, so two trees go on: one as if each patch had won, and one as
        if upstream had. A conflict on the second alone only follows from an earlier one.
        """
        tried = list(done)
        patch_wins = upstream_wins = tree
        while len(tried) < len(self._plan.patches):
            patch, base, merge, _ = self.attempt(tried, patch_wins)
            if patch.action != "drop":
                commit = self._repo.objects.commit(patch.commit)
                other = merge if patch_wins == upstream_wins else self._repo.merges.pick(commit, upstream_wins, base)
                if other.conflicts and other is not merge:
                    other = self._resolve(Attempt(patch, base, other), upstream_wins).merge
                if other.conflicts and not merge.conflicts:
                    earlier = [p for p in tried[len(done) :] if p.conflicts]
                    causes = [p for p in earlier if set(other.paths) & set(p.conflicts)] or earlier
                    follows = tuple(p.commit for p in causes if not p.follows) or tuple(p.commit for p in causes)
                    patch = replace(patch, outcome="conflict", conflicts=other.paths, follows=follows)
                patch_wins = self._repo.merges.settle(merge, "theirs")
                upstream_wins = self._repo.merges.settle(other, "ours")
            tried.append(patch)
            yield patch
