"""Driving a rebase from its recorded phase until it finishes or needs a person.

Each phase can be entered again from the start, which is all that recovering from a kill takes.
"""

from dataclasses import replace as replace_fields
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ...core.errors import KforkError, Refusal
from ...core.git import Repository, Worktree
from ...core.progress import Progress
from ...core.text import listing, short
from ..conflicts.blame import find_culprits
from ..conflicts.recorded_resolutions import Records
from ..model import Patch, put_off
from ..series.subject_tags import TagReader
from .committer import Committer
from .exec_check import Trial
from .manual_checks import head_on, omissions, resolved_tree
from .regenerate import Regeneration
from .replay import Attempt, Replayer
from .result import Report, report_of
from .state import State, Store
from .worktree import Workspace


class Run:
    """The caller holds the store's lock."""

    def __init__(self, repo: Repository, store: Store, state: State, caller: Path, progress: Progress) -> None:
        self._repo = repo
        self._store = store
        self._state = state
        self._caller = caller.resolve()
        self._progress = progress
        self._workspace = Workspace(repo, store, state)

    @cached_property
    def _committer(self) -> Committer:
        state = self._state
        return Committer(self._repo, TagReader(state.settings), signoff=state.signoff, sign=state.sign)

    @cached_property
    def _regeneration(self) -> Regeneration:
        return Regeneration(self._repo, self._store, self._state, self._workspace, self._committer, self._progress)

    def _tree(self, commit: str) -> str:
        return self._repo.objects.commit(commit).tree

    def advance(self) -> Report:
        state = self._state
        if state.phase == "replaying":
            self._replay()
        if state.phase == "regenerating" and self._regeneration.run_steps():
            self._enter_trial()
        if state.phase == "testing" and Trial(self._repo, self._store, state, self._workspace, self._progress).passes():
            self._wrap_up()
        if state.stop:
            return report_of(state, state.stop, self._repo.root)
        is_wanted = not state.plan.backport_to or state.tip != state.plan.onto.commit
        if state.phase == "finishing" and is_wanted and self._repo.find(f"refs/heads/{state.to}") != state.tip:
            self._create_branch()
        self._store.unpin()
        # Git can't run in the caller's folder once that is gone, so this comes last.
        self._workspace.remove()
        if state.phase == "finishing":
            self._store.archive()
            return report_of(state, "finished", self._repo.root)
        self._store.forget()
        return report_of(state, "aborted", self._repo.root)

    def resume(self) -> Report:
        state = self._state
        worktree = self._workspace.existing()
        if state.phase == "conflict":
            self._take_resolution(worktree)
        elif state.phase == "step-failed":
            self._regeneration.retry(worktree)
        elif state.phase == "needs-regeneration":
            self._take_commits(worktree)
            state.regenerate, state.stale = True, ()
            self._regeneration.enter()
        elif state.phase == "exec-failed":
            self._take_commits(worktree)
            self._enter_trial()
        return self.advance()

    def skip(self) -> Report:
        state = self._state
        if not state.stop:
            raise Refusal("the rebase is not stopped at a patch or a step", f"Run {state.how_to()}.")
        worktree = self._workspace.existing()
        if state.phase in ("needs-regeneration", "exec-failed"):
            self._take_commits(worktree)
        elif worktree and worktree.head() != state.tip:
            raise Refusal(
                f"{worktree.path} has commits made by hand, which skipping would leave behind",
                f"Keep them with {state.how_to()}, or first run `git reset --soft {short(state.tip)}` there.",
            )
        if state.phase == "conflict":
            self._remember(None)
            skipped = replace(state.ahead[0], automatic=())
            self._record(skipped.dropped("requested", "it was skipped at its conflict"), state.tip)
            self._enter_replay()
        elif state.phase == "step-failed":
            self._regeneration.skip()
        elif state.phase == "needs-regeneration":
            self._regeneration.waive()
            self._enter_trial()
        else:
            state.notes.append(f"`{state.command}` fails on the result.")
            self._wrap_up()
        return self.advance()

    def abort(self) -> Report:
        state = self._state
        if state.phase == "finishing" and self._repo.find(f"refs/heads/{state.to}") == state.tip:
            # The branch was delivered and may be in use. Only the cleaning up is left.
            state.notes.append(f"The rebase had already made {state.to}; `git branch -D` deletes it.")
        elif state.phase != "aborting":
            self._workspace.give_up(self._caller)
            state.phase = "aborting"
            self._store.save(state)
        return self.advance()

    def _replay(self) -> None:
        state = self._state
        replayer = Replayer(self._repo, state.plan, state.settings, recorded=state.recorded)
        while len(state.done) < len(state.plan.patches):
            attempt = replayer.attempt(state.done, self._tree(state.tip))
            if attempt.patch.outcome == "conflict":
                self._stop(attempt, replayer)
                return
            if attempt.patch.action == "drop":
                self._record(attempt.patch, state.tip)
            else:
                self._record(attempt.patch, self._committer.commit_patch(attempt.patch, attempt.merge.tree, state.tip))
        self._regeneration.enter()

    def _record(self, patch: Patch, tip: str) -> None:
        state = self._state
        if patch.action == "squash":
            state.done = [replace(p, new_commit=tip) if p.new_commit == state.tip else p for p in state.done]
        state.done.append(patch if patch.action == "drop" else replace(patch, new_commit=tip))
        state.tip = tip

    def _stop(self, attempt: Attempt, replayer: Replayer) -> None:
        state, objects = self._state, self._repo.objects
        self._progress(f"Checking out the conflict in {attempt.patch.subject.strip()}")
        ahead = list(replayer.look_ahead(state.done, self._tree(state.tip)))
        culprits = find_culprits(self._repo, state.plan, state.tip, attempt.merge)
        commit = objects.commit(attempt.patch.commit)
        to_pick = commit.id
        if attempt.base != objects.parent_tree(commit):
            to_pick = objects.write_commit(replace_fields(commit, parents=(objects.scaffold(attempt.base),)))
        worktree = self._workspace.check_out(state.tip, by_way_of=attempt.merge.tree)
        worktree.start_pick(to_pick)
        drafts = dict(attempt.drafts)
        if paths := [done.path for done in attempt.patch.automatic if done.path not in drafts]:
            worktree.stage({path: objects.file(attempt.merge.tree, path) for path in paths})
        for path, draft in drafts.items():
            (worktree.path / path).write_bytes(objects.read(draft.id))
        state.accounted_tree = worktree.tracked_snapshot()
        state.phase, state.ahead, state.culprits = "conflict", ahead, culprits
        self._store.save(state)

    def _take_resolution(self, worktree: Worktree | None) -> None:
        state = self._state
        patch = state.ahead[0]
        if worktree is None:
            state.notes.append("The work tree was gone, so the conflict is checked out again.")
            self._enter_replay()
            return
        head = head_on(self._repo, worktree, state)
        tree = resolved_tree(self._repo, worktree, patch, state)
        worktree.record_resolution()
        if head != state.tip and tree != self._tree(head):
            raise Refusal(
                "there are staged changes on top of the commit that you made",
                f"Commit them in {worktree.path}, or amend that commit, then run {state.how_to()}.",
            )
        # The patch's files: those that it changed at the stop, and those in conflict.
        expected = {*self._repo.diffs.between(state.tip, state.accounted_tree or state.tip), *patch.conflicts}
        changed = self._repo.diffs.between(state.tip, tree).keys()
        resolved = replace(patch, outcome="resolved", conflicts=(), by_hand=patch.conflicts)
        resolved = resolved.noted(*omissions(worktree, expected, changed))
        if head != state.tip and (own := self._first_to_change(expected, head)):
            resolved = replace(resolved, action="pick", into=None).noted("It was resolved and committed by hand.")
            # A record can't make several commits again.
            if self._repo.objects.commit(head).parents == (state.tip,):
                self._remember(tree)
            self._record(resolved, own)
            state.tip = head
        elif head == state.tip and changed:
            resolved = resolved.noted(f"It was resolved by hand in {listing(patch.conflicts)}.")
            self._remember(tree)
            self._record(resolved, self._committer.commit_patch(resolved, tree, head))
        elif head == state.tip and worktree.is_picking():
            self._remember(tree)
            self._record(patch.dropped("empty", "the resolution of its conflict left nothing of it"), head)
        else:
            state.notes.append(f"The pick was undone, so it is tried again. {state.how_to('skip')} drops a patch.")
            state.tip = head
        state.accounted_tree = tree
        self._enter_replay()

    def _remember(self, answer: str | None) -> None:
        """Record a person's answer to the present conflict: a tree, or None for a skip."""
        state = self._state
        asked = Replayer(self._repo, state.plan, state.settings, recorded=False).attempt(
            state.done, self._tree(state.tip)
        )
        if asked.merge.conflicts:
            commit = self._repo.objects.commit(asked.patch.commit)
            Records(self._repo).add(commit, asked.merge, answer, regenerates=bool(put_off([asked.patch])))

    def _take_commits(self, worktree: Worktree | None) -> None:
        """At a stop after the replay, a fix must be a commit: only a person can say what it is to be called."""
        state = self._state
        if worktree is None:
            return
        head = head_on(self._repo, worktree, state)
        if changed := sorted(self._repo.diffs.between(head, worktree.tracked_snapshot())):
            raise Refusal(
                f"changed but not committed: {listing(changed)}",
                f"Commit or undo that in {worktree.path}, then run the command again.",
            )
        state.tip, state.accounted_tree, state.bystanders = head, self._tree(head), None

    def _enter_trial(self) -> None:
        state = self._state
        state.phase, state.failed_step, state.failure, state.broken_by, state.stale = "testing", None, None, None, ()
        if state.command:
            self._store.save(state)

    def _first_to_change(self, paths: set[str], head: str) -> str | None:
        """Of the commits made by hand, the one that holds the patch."""
        commits = self._repo.history.first_parents(head, f"^{self._state.tip}")
        return next((commit for commit in commits if paths & self._repo.diffs.of(commit).keys()), None)

    def _enter_replay(self) -> None:
        self._state.phase, self._state.ahead, self._state.culprits = "replaying", [], ()
        self._store.save(self._state)

    def _wrap_up(self) -> None:
        state = self._state
        self._workspace.retire(self._caller)
        branch = state.plan.branch
        if self._repo.find(f"refs/heads/{branch.name}") not in (None, branch.commit):
            state.notes.append(f"{branch.name} has moved meanwhile; commits after {short(branch.commit)} are left out.")
        state.phase, state.failed_step, state.failure = "finishing", None, None
        self._store.save(state)

    def _create_branch(self) -> None:
        state = self._state
        try:
            self._repo.require_free_branch(state.to, "--to")
        except KforkError as error:
            hint = f"Rename that branch, then run {state.how_to()}. The result is {state.tip}."
            raise Refusal(error.cause, hint) from error
        plan = state.plan
        job = "backport" if plan.backport_to else "rebase"
        self._repo.create_branch(state.to, state.tip, f"kfork: {job} {plan.branch.name} onto {plan.onto.name}")
