"""`--exec`: running a command on the result, and finding the patch at which it starts to fail."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from ...core.config import Step
from ...core.git import Repository
from ...core.steps import run_step
from ...core.text import short
from .regenerate import variables
from .state import State, Store
from .worktree import Workspace


@dataclass(frozen=True)
class Trial:
    repo: Repository
    store: Store
    state: State
    workspace: Workspace
    progress: Callable[[str], None]

    def passes(self) -> bool:
        state = self.state
        if state.command is None:
            return True
        failure = self._try(state.tip, regenerate=False)
        if failure is None:
            return True
        state.broken_by = self._first_to_fail()
        self.workspace.check_out(state.tip)
        state.phase, state.failed_step, state.failure = "exec-failed", state.command, failure
        self.store.save(state)
        return False

    def _first_to_fail(self) -> str:
        """By bisection: a commit that fails while its parent passes, or the new base."""
        state = self.state
        generated = {step.commit for step in state.steps}
        made = self.repo.history.first_parents(state.tip, f"^{state.plan.onto.commit}")
        commits = [state.plan.onto.commit, *(commit for commit in made if commit not in generated)]

        def fails(commit: str) -> bool:
            return self._try(commit, regenerate=commit != commits[0]) is not None

        if len(commits) == 1 or fails(commits[0]):
            return commits[0]
        return commits[bisect_left(commits, True, 1, len(commits) - 1, key=fails)]

    def _try(self, commit: str, *, regenerate: bool) -> str | None:
        state = self.state
        worktree = self.workspace.check_out_for_commands(commit)
        self.progress(f"Running the --exec command on {short(commit)}")
        # Without this, the first patch that needs regeneration would take the blame.
        committed = {step.name for step in state.steps if regenerate and step.outcome == "committed"}
        for step in (*state.tidy, *state.settings.regenerate):
            if step.name in committed and (worktree.path / step.dir).is_dir():
                run_step(step, worktree.path, variables(state.plan))
        failure = run_step(Step("exec", state.command or ""), worktree.path, variables(state.plan)).failure
        state.accounted_tree = worktree.snapshot(leave_out=state.bystanders or ())
        self.store.save(state)
        return failure and str(failure)
