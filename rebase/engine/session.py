"""The commands on the operation in a slot: start, continue, skip, undo and abort."""

from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...core.config import RebaseSettings, read_settings
from ...core.git import Repository
from ...core.progress import Progress, quiet
from ..model import Plan
from . import machine, messages, reuse, undo, unfinished_work
from .context import Context
from .job import JobMaker
from .journal import Journal
from .operation import Operation, Options, Slot
from .phases import Aborting, Finishing, Stop
from .result import RebaseResult, result_of
from .state import EarlierWork, State
from .store import StateStore
from .unfinished_work import UnfinishedWork
from .worktree import require_free


class Session:
    """The commands on one slot. Each that changes anything holds the slot's lock while it runs."""

    def __init__(
        self, repo: Repository, slot: Slot, caller: Path, progress: Progress = quiet, job: JobMaker | None = None
    ) -> None:
        """`caller` is the folder in which the user ran the command. A finished operation does not delete that."""
        self._repo = repo
        self._slot = slot
        self._caller = caller
        self._progress = progress
        self._make_job = job
        # The store whose lock this session holds, while it does.
        self._held: StateStore | None = None

    @contextmanager
    def locked(self) -> Generator[StateStore]:
        """Hold the slot's lock, for a caller that must not be interrupted between several commands."""
        if self._held:
            yield self._held
            return
        store = self._store()
        with store.locked():
            self._held = store
            try:
                yield store
            finally:
                self._held = None

    def current(self) -> State | None:
        """Return the state of the operation in progress, if there is one."""
        return self._store().load()

    def last_finished(self) -> State | None:
        """Return the state of the last operation that finished in this slot, if there is one."""
        return self._store().load_last()

    def status(self) -> RebaseResult | None:
        """Describe the operation in progress, if there is one."""
        is_running = self._held is None and self._store().is_running()
        state = self.current()
        if state is None:
            return None
        if is_running:
            return result_of(state, "running", self._repo.root)
        return result_of(state, state.phase.status if isinstance(state.phase, Stop) else "interrupted", self._repo.root)

    def require_startable(self, options: Options, branch_flag: str) -> None:
        """Raise the errors that would otherwise come only after much work. Call it before planning and `start`.

        `branch_flag` is the flag through which the user chose the new branch's name.
        """
        if options.replaces:
            self._repo.require_movable_branch(options.to, options.replaces)
        else:
            self._repo.require_free_branch(options.to, branch_flag)
        self._repo.identity()
        if options.worktree:
            require_free(Path(options.worktree))

    def start(
        self,
        operation: Operation,
        plan: Plan,
        options: Options,
        settings: RebaseSettings,
        settings_file: Path | None = None,
        details: dict[str, Any] | None = None,
        journal: Journal | None = None,
        earlier_work: tuple[EarlierWork, ...] = (),
    ) -> RebaseResult:
        """Start an operation in the free slot, and run it until it finishes or needs a person.

        If `settings_file` is given, the regeneration steps are read from it again each time that a person goes on.
        Only an operation with a `journal` can be undone or shared.
        """
        with self.locked() as store:
            if other := store.load():
                raise busy(other)
            state = State(
                operation=operation,
                plan=plan,
                options=options,
                settings=settings,
                settings_file=str(settings_file) if settings_file else None,
                tip=plan.onto.commit,
                details=details or {},
                journal=journal,
                earlier_work=earlier_work,
            )
            context = self._context(store, state)
            context.update_steps()
            store.save(state)
            return machine.advance(context)

    def restart(
        self, state: State, records: Sequence[str] = (), work: UnfinishedWork | None = None, kept: Sequence[str] = ()
    ) -> RebaseResult:
        """Run a new attempt at a rebase, in place of whatever the slot holds. What a person had begun there is kept.

        `records` are the commits of resolutions to publish first, and `work` is put in the worktree if its stop comes.
        The commits `kept` get a ref.
        """
        with self.locked() as store:
            context = self._context(store, state)
            old = self._settled(store)
            if old:
                if begun := self._context(store, old).worktrees.save_work_at_stop():
                    context.keep(begun)
                    state.notes.append(messages.UNFINISHED_WORK_KEPT(commit=begun))
                state.worktree, state.accounted_tree = old.worktree, old.accounted_tree
                state.kept_untracked, state.resolutions = old.kept_untracked, old.resolutions
            carried = {answer.id for answer in state.journal.answers} if state.journal else set[str]()
            left = (
                answer for answer in (old.journal.answers if old and old.journal else ()) if answer.id not in carried
            )
            for commit in (*kept, *filter(None, (answer.work for answer in left))):
                context.keep(commit)
            context.publish_records(records)
            reuse.prepare(context)
            store.save(state)
            result = machine.advance(context)
            if work is None:
                return result
            unfinished_work.restore(context, work)
            if isinstance(state.phase, Stop):
                store.save(state)
            return result_of(state, result.status, self._repo.root)

    def undo(self, patch: str | None = None) -> RebaseResult:
        """Go back to the last stop that a person answered, or to a patch, in the rebase in progress or the last."""
        with self.locked() as store:
            current = self._settled(store)
            if current and current.is_under_way and current.journal and current.journal.hold and patch is None:
                # This is an undo that was killed on its way back.
                return machine.advance(self._context(store, current))
            state = current or store.load_last()
            if state is None:
                raise self._not_in_progress()
            if state.journal is None:
                raise messages.NO_JOURNAL()
            hold = undo.hold_for(self._repo, state, patch)
            is_walking_back = patch is None and self.unfinished_work() is None
            context = self._context(store, undo.rewound(self._repo, state, hold, is_walking_back=is_walking_back))
            _reread_steps(context)
            kept = (hold.answer.work if hold.answer else None, context.state.options.replaces)
            return self.restart(context.state, kept=list(filter(None, kept)))

    def settled(self) -> State | None:
        """Return the operation in progress, after any that was killed while it finished or was aborted has ended."""
        with self.locked() as store:
            return self._settled(store)

    def unfinished_work(self) -> UnfinishedWork | None:
        """Return what a person has begun at the present stop, if there is one."""
        with self.locked() as store:
            state = store.load()
            return unfinished_work.read(self._context(store, state)) if state else None

    def untracked_files(self) -> list[str]:
        """Return the files in the worktree that git does not know of."""
        with self.locked() as store:
            state = store.load()
            worktree = self._context(store, state).worktrees.existing() if state else None
            return worktree.untracked() if worktree else []

    def _settled(self, store: StateStore) -> State | None:
        state = store.load()
        if state and isinstance(state.phase, Finishing | Aborting):
            machine.advance(self._context(store, state))
            return None
        return state

    def finish_killed_run(self, is_same_request: Callable[[State], bool]) -> RebaseResult:
        """Finish a killed run of the same request, for a start command that finds the slot taken.

        Any other operation in the slot is a refusal, as it may hold a person's work.
        """
        with self._in_progress() as context:
            state = context.state
            if not (is_same_request(state) and state.is_under_way):
                raise busy(state)
            return machine.resume(context)

    def resume(self, *, fold: bool = False) -> RebaseResult:
        """Go on after a stop or a kill. With `fold`, a person's fixes join the patches that needed them."""
        with self._in_progress() as context:
            _retire_shown_notes(context.state)
            _reread_steps(context)
            return machine.resume(context, fold=fold)

    def skip(self, reason: str | None = None) -> RebaseResult:
        """Leave out the patch, the step or the check at which the operation stopped, and go on."""
        with self._in_progress() as context:
            _retire_shown_notes(context.state)
            _reread_steps(context)
            return machine.skip(context, reason)

    def abort(self) -> RebaseResult:
        """Give up the operation. This works even if kfork.toml has become unreadable."""
        with self._in_progress() as context:
            _retire_shown_notes(context.state)
            return machine.abort(context)

    def _store(self) -> StateStore:
        return StateStore(self._repo, self._slot)

    @contextmanager
    def _in_progress(self) -> Generator[Context]:
        with self.locked() as store:
            state = store.load()
            if state is None:
                raise self._not_in_progress()
            yield self._context(store, state)

    def _not_in_progress(self) -> Exception:
        return messages.NOT_IN_PROGRESS(operation=self._slot.name, start_command=self._slot.start_command)

    def _context(self, store: StateStore, state: State) -> Context:
        job = self._make_job(state) if self._make_job else None
        return Context(self._repo, store, state, self._caller, self._progress, job)


def busy(state: State) -> Exception:
    """Return the refusal for a command that needs the slot which this operation holds."""
    return messages.ALREADY_IN_PROGRESS(
        operation=state.operation.name,
        branch=state.plan.branch.name,
        onto=state.plan.onto.name,
        command=state.operation.command,
    )


def _retire_shown_notes(state: State) -> None:
    """Set aside the notes that the result of the last stop has shown, so that they are not shown again."""
    if isinstance(state.phase, Stop):
        state.shown_notes += state.notes
        state.notes.clear()


def _reread_steps(context: Context) -> None:
    """Take the regeneration steps from kfork.toml again. The other settings are fixed, as part of the plan is done."""
    state = context.state
    context.update_steps()
    if state.settings_file and Path(state.settings_file).exists():
        settings = read_settings(Path(state.settings_file)).rebase
        state.settings = replace(state.settings, regenerate=settings.regenerate)
        if settings != state.settings:
            state.notes.append(messages.ONLY_STEPS_REREAD(file=state.settings_file, operation=state.operation.name))
