"""What the code of every phase works with."""

from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ...core.git import Repository
from ...core.progress import Progress
from ..series.subject_tags import TagReader
from .committer import Committer
from .job import Job
from .replay import Replayer
from .state import State
from .store import StateStore
from .worktree import WorktreeManager


class Context:
    """One process's hold on an operation in progress. It is valid while the store's lock is held."""

    def __init__(
        self, repo: Repository, store: StateStore, state: State, caller: Path, progress: Progress, job: Job | None
    ) -> None:
        self.repo = repo
        self.store = store
        self.state = state
        self.progress = progress
        self.job = job
        self.worktrees = WorktreeManager(repo, store, state, caller)

    @cached_property
    def committer(self) -> Committer:
        """The maker of the new commits. It needs a git identity, so it is made only when it is used."""
        options = self.state.options
        return Committer(self.repo, TagReader(self.state.settings), signoff=options.signoff, sign=options.sign)

    def replayer(self, *, recorded: bool) -> Replayer:
        """Return a replayer of the plan, which uses recorded resolutions or does not."""
        return Replayer(
            self.repo, self.state.plan, self.state.settings, recorded=recorded, builds=self.state.options.build
        )

    def update_steps(self) -> None:
        """Ask the operation's job, if it has one, what its steps are now."""
        if self.job:
            self.state.settings = replace(self.state.settings, regenerate=self.job.steps())

    def tree_of(self, commit: str) -> str:
        """Return the id of a commit's tree."""
        return self.repo.objects.commit(commit).tree

    @property
    def step_variables(self) -> dict[str, str]:
        """The environment variables that tell a step or a command the old and the new base.

        Names reach a command only in this way, and are never pasted into it.
        """
        plan = self.state.plan
        return {
            "KFORK_FROM": plan.old_base.name,
            "KFORK_FROM_COMMIT": plan.old_base.commit,
            "KFORK_ONTO": plan.onto.name,
            "KFORK_ONTO_COMMIT": plan.onto.commit,
        }
