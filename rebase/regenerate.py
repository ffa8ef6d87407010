"""The regeneration phase: running the steps of kfork.toml and committing what each one makes."""

import os
import shlex
import subprocess
from collections.abc import Callable, Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.git import LOCATION_VARIABLES, Repository, Worktree
from ..core.settings import RegenerationStep
from .committer import Committer
from .model import Plan, listing
from .resolution import head_on
from .state import State, StepResult, Store
from .workspace import Workspace

_STDERR = 2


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
        """Run each pending step on a clean checkout. False if one failed."""
        state = self.state
        for step in state.pending_steps:
            if not state.regenerate:
                state.steps.append(StepResult(step.name, "skipped"))
                continue
            worktree = self.workspace.check_out(state.tip)
            if state.bystanders is None:
                state.bystanders = tuple(worktree.untracked())
                self.store.save(state)
            if not self._run(step, worktree):
                return False
        return True

    def skip(self) -> None:
        self.state.steps.append(StepResult(self.state.failed_step or "", "skipped"))
        self.enter()

    def retry(self, worktree: Worktree | None) -> None:
        """What the failed step left is cleared away, unless a person has edited files since."""
        state = self.state
        edited: list[str] = []
        if worktree:
            state.tip = head_on(self.repo, worktree, state.tip)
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
        failure = _execute(step, worktree.path, state.plan)
        tree = state.accounted_tree = self._output(worktree)
        if failure:
            state.phase, state.failed_step, state.failure = "step-failed", step.name, failure
        else:
            # A step may commit by itself.
            tip = head_on(self.repo, worktree, state.tip)
            if tree != self.repo.objects.commit(tip).tree:
                tip = self.committer.commit_generated(_message(step, state.settings.tag_prefix), tree, tip)
            changed = tip != state.tip
            state.steps.append(
                StepResult(step.name, "committed", tip) if changed else StepResult(step.name, "unchanged")
            )
            state.tip = tip
        self.store.save(state)
        return failure is None


def _execute(step: RegenerationStep, worktree: Path, plan: Plan) -> str | None:
    """Returns how the step failed, or None."""
    env = {name: value for name, value in os.environ.items() if name not in LOCATION_VARIABLES}
    # Names reach the step as variables and are never pasted into its command.
    for role, ref in (("FROM", plan.old_base), ("ONTO", plan.onto)):
        env |= {f"KFORK_{role}": ref.name, f"KFORK_{role}_COMMIT": ref.commit}
    folder = worktree / step.dir
    env["PWD"] = str(folder)
    command = ("sh", "-ec", step.run) if isinstance(step.run, str) else step.run
    try:
        with _process_group() as group:
            # Standard output is reserved for kfork's result.
            options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": _STDERR, "process_group": group}
            code = subprocess.call(command, cwd=folder, env=env, **options)
    except OSError as error:
        return f"could not start: {error.strerror}: {error.filename}"
    if code == 0:
        return None
    return f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"


@contextmanager
def _process_group() -> Generator[int]:
    """A process group that dies with kfork, however kfork dies, so that no step writes on into the next run."""
    with subprocess.Popen(("sh", "-c", "read _ || kill -9 0"), stdin=subprocess.PIPE, process_group=0) as watcher:
        yield watcher.pid
        watcher.communicate(b"done\n")


def _message(step: RegenerationStep, tag_prefix: str) -> str:
    command = step.run if isinstance(step.run, str) else shlex.join(step.run)
    indented = "".join(f"    {line}\n" for line in command.strip().split("\n"))
    return f"{tag_prefix}: <drop>: {step.name.strip()}\n\nGenerated by:\n\n{indented}"
