"""What the code of every phase works with."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from secrets import token_hex

from msgspec.structs import replace

from ...core.git import RefUpdate, Repository, person
from ...core.go.derived import is_derived
from ...core.progress import Progress
from ...core.text import short
from ..conflicts.recorded_resolutions import RecordedResolutions
from ..model import Patch
from ..series.subject_tags import TagReader
from . import messages
from .committer import Committer
from .job import Job
from .journal import Answer, AnswerKind
from .phases import StepFailed, Stop, patch_at
from .replay import Replayer
from .state import State
from .store import StateStore
from .worktree import WorktreeManager

# Work that was taken back or replaced is kept below this for good.
KEPT_REFS = "refs/kfork/undone"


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
        state, options = self.state, self.state.options
        tips = state.journal.earlier_tips if state.journal else []
        below = (f"^{state.plan.onto.commit}", f"^{state.plan.branch.commit}")
        earlier = [commit for tip in reversed(tips) for commit in self.repo.history.first_parents(tip, *below)]
        reader = TagReader(state.settings)
        return Committer(self.repo, reader, signoff=options.signoff, sign=options.sign, earlier=earlier)

    def replayer(self, *, recorded: bool) -> Replayer:
        """Return a replayer of the plan, which uses recorded resolutions or does not."""
        state, records = self.state, RecordedResolutions(self.repo) if recorded else None
        return Replayer(self.repo, state.plan, state.settings, records=records, builds=state.options.build)

    def update_steps(self) -> None:
        """Ask the operation's job, if it has one, what its steps are now."""
        if self.job:
            self.state.settings = replace(self.state.settings, regenerate=self.job.steps())

    def with_other_edits(self, patch: Patch, shown: str, result: str) -> Patch:
        """Return a resolved patch with the files in which a person's result differs from what they were shown."""
        changed = self.repo.diffs.between(shown, result)
        others = (path for path in changed if path not in patch.by_hand and not is_derived(path))
        return replace(patch, also_by_hand=tuple(others))

    def add_patch(self, patch: Patch, tree: str) -> None:
        """Commit the next patch with these files, unless it is dropped, and note that it is done."""
        tip = self.state.tip
        self.state.add_done(patch, tip if patch.action == "drop" else self.committer.commit_patch(patch, tree, tip))

    def new_answer(self, kind: AnswerKind, stop: Stop) -> Answer:
        """Return the start of an answer that the user gives at a stop, with the tip as it is now."""
        patch = patch_at(stop)
        return Answer(
            id=token_hex(8),
            kind=kind,
            stop=stop.status,
            by=person(self.repo.identity()).decode(errors="replace"),
            before=self.state.tip,
            fork=self.state.plan.branch.commit,
            patch=patch.commit if patch else None,
            step=stop.step if isinstance(stop, StepFailed) else None,
        )

    def keep(self, commit: str) -> None:
        """Give a ref to a commit that holds a person's work, and that is about to be on no branch."""
        name = f"{KEPT_REFS}/{short(commit)}"
        self.repo.refs.update([RefUpdate(name, self.repo.find(name), commit)], "kfork: keep what is taken back")

    def publish_records(self, commits: Iterable[str]) -> None:
        """Publish the recorded resolutions of another attempt. One that they replace is kept, and named."""
        recorded = RecordedResolutions(self.repo)
        named = {recorded.name_of(commit): commit for commit in commits}
        updates = recorded.updates_to_publish({name: one for name, one in named.items() if not recorded.exists(name)})
        for replaced in (update.old for update in updates if update.old and not update.new):
            self.keep(replaced)
            self.state.notes.append(messages.RECORD_REPLACED(id=recorded.name_of(replaced), commit=replaced))
        self.repo.refs.update(updates, "kfork: record a resolution")

    def withdraw_records(self, names: Iterable[str]) -> None:
        """Delete those of some recorded resolutions that exist, and keep their commits."""
        recorded = RecordedResolutions(self.repo)
        commits = {name: commit for name in names if (commit := recorded.commit_of(name))}
        for commit in commits.values():
            self.keep(commit)
        recorded.forget(commits)
        if commits:
            self.state.notes.append(messages.RECORDS_WITHDRAWN(ids=list(commits)))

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
