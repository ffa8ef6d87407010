"""The regeneration phase: running the steps of kfork.toml and committing what each one makes."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...core.config import RegenerationStep
from ...core.git import Repository, Worktree
from ...core.steps import run_step
from ...core.text import listing, short
from ..model import Patch, Plan, is_tidying, put_off
from .committer import Committer
from .go_tidy import has_change, overwritten_edits, tidy_steps, untidy_files
from .manual_checks import head_on
from .state import State, StepResult, Store
from .worktree import Workspace


@dataclass(frozen=True)
class Regeneration:
    repo: Repository
    store: Store
    state: State
    workspace: Workspace
    committer: Committer
    progress: Callable[[str], None]

    def enter(self) -> None:
        self.state.phase, self.state.failed_step, self.state.failure = "regenerating", None, None
        self.store.save(self.state)

    def run_steps(self) -> bool:
        """Run each pending step on a clean checkout. False if a person must act."""
        state = self.state
        if not state.steps:
            state.tidy = tuple(tidy_steps(self.repo, state.tip, untidy_files(self.repo, state.done, state.settings)))
        if not state.regenerate and not state.steps and (files := put_off(state.done)):
            return self._wait_for(files)
        for step in state.pending_steps:
            if not state.regenerate:
                state.steps.append(StepResult(step.name, "skipped"))
            elif not self._run(step, self.workspace.check_out_for_commands(state.tip)):
                return False
        if files := self._not_regenerated():
            return self._wait_for(files)
        for patch, path in self._not_brought_back():
            said = f"Regeneration did not bring back all that {short(patch.commit)} changed in {path}."
            state.notes.append(f"{said} If that was a fix by hand, make it again.")
        return True

    def _not_brought_back(self) -> Iterator[tuple[Patch, str]]:
        for patch in self.state.done:
            paths = (done.path for done in patch.automatic if done.rule == "generated")
            yield from ((patch, path) for path in paths if not has_change(self.repo, patch, path, self.state.tip))

    def _not_regenerated(self) -> list[str]:
        """Generated files that nothing has changed since the replay, and that lack a change which was put off."""
        state, entry = self.state, self.repo.objects.entry
        replayed = next((p.new_commit for p in reversed(state.done) if p.new_commit), state.plan.onto.commit)
        has_generated = any(step.commit and not is_tidying(step.name) for step in state.steps)
        stale = {
            path
            for _, path in self._not_brought_back()
            if entry(state.tip, path) == entry(replayed, path) and (entry(state.tip, path) or not has_generated)
        }
        return sorted(stale)

    def _wait_for(self, files: list[str]) -> bool:
        if self.state.regenerate or self.workspace.existing():
            self.workspace.check_out(self.state.tip)
        self.state.phase, self.state.stale = "needs-regeneration", tuple(files)
        self.store.save(self.state)
        return False

    def skip(self) -> None:
        state = self.state
        state.steps.append(StepResult(state.failed_step or "", "skipped"))
        if is_tidying(state.failed_step or ""):
            state.notes.append(f"`{state.failed_step}` was left out, so go.mod, go.sum and vendor may not agree there.")
        self.enter()

    def waive(self) -> None:
        """Finish without the regeneration that is due."""
        state = self.state
        state.steps += (StepResult(step.name, "skipped") for step in state.pending_steps)
        state.notes.append(f"Not regenerated, and so without some of the fork's changes: {listing(state.stale)}.")

    def retry(self, worktree: Worktree | None) -> None:
        """What the failed step left is cleared away, unless a person has edited files since."""
        state = self.state
        edited: list[str] = []
        if worktree:
            state.tip = head_on(self.repo, worktree, state)
            files = self._output(worktree)
            uncommitted = self.repo.diffs.between(state.tip, files)
            edited = [p for p in self.repo.diffs.between(state.accounted_tree or state.tip, files) if p in uncommitted]
        self.enter()
        if worktree and edited and state.pending_steps:
            step = state.pending_steps[0]
            state.notes.append(
                f"Your edits to {listing(edited)} go into the commit of `{step.name}`, which the next rebase drops. "
                f"A fix that must last needs a commit of its own."
            )
            self._run(step, worktree)

    def _output(self, worktree: Worktree) -> str:
        return worktree.snapshot(leave_out=self.state.bystanders or ())

    def _run(self, step: RegenerationStep, worktree: Worktree) -> bool:
        state = self.state
        self.progress(f"Regenerating: {step.name}")
        failure = run_step(step, worktree.path, variables(state.plan)).failure
        tree = state.accounted_tree = self._output(worktree)
        if failure:
            state.phase, state.failed_step, state.failure = "step-failed", step.name, str(failure)
        else:
            # A step may commit by itself.
            tip = head_on(self.repo, worktree, state)
            if step in state.tidy and (kept := overwritten_edits(self.repo, state.done, tip, tree)):
                tree = self.repo.objects.edit_tree(tree, kept)
                state.notes.append(
                    f"Patches edit {listing(sorted(kept))} by hand, so vendoring left those as they were."
                )
            if tree != self.repo.objects.commit(tip).tree:
                tip = self.committer.commit_generated(_message(step, state), tree, tip)
            changed = tip != state.tip
            state.steps.append(
                StepResult(step.name, "committed", tip) if changed else StepResult(step.name, "unchanged")
            )
            state.tip = tip
        self.store.save(state)
        return failure is None


def variables(plan: Plan) -> dict[str, str]:
    """Names reach a step as variables and are never pasted into its command."""
    ends = (("FROM", plan.old_base), ("ONTO", plan.onto))
    return {
        f"KFORK_{role}{part}": value for role, ref in ends for part, value in (("", ref.name), ("_COMMIT", ref.commit))
    }


def _message(step: RegenerationStep, state: State) -> str:
    command = step.run if isinstance(step.run, str) else shlex.join(step.run)
    indented = "".join(f"    {line}\n" for line in command.strip().split("\n"))
    tag = f"[{state.plan.backport_to}]" if state.plan.backport_to else f"{state.settings.tag_prefix}: <drop>:"
    return f"{tag} {step.name.strip()}\n\nGenerated by:\n\n{indented}"
