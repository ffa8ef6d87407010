"""The engine's entry points: a dry run of a plan, and the commands on the operation in a slot."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...core.config import RebaseSettings, read_settings
from ...core.git import Repository
from ...core.progress import Progress, quiet
from ..breakage import find_breaks
from ..model import Plan, deferred_paths, with_breaks
from . import machine, messages
from .build_check import build_forecast
from .context import Context
from .job import JobMaker
from .operation import Operation, Options, Slot
from .phases import Stop
from .proving import prove_forecast
from .replay import Replayer
from .result import RebaseResult, result_of
from .state import State
from .store import StateStore
from .worktree import require_free


def dry_run(
    repo: Repository,
    plan: Plan,
    settings: RebaseSettings,
    *,
    recorded: bool = True,
    build: bool = False,
    progress: Progress = quiet,
) -> RebaseResult:
    """Run a plan's merges, going on past conflicts, without changing a ref, an index or a file.

    With `build`, Go type-checks the result in a temporary folder.
    """
    tree = repo.objects.commit(plan.onto.commit).tree
    forecast = list(Replayer(repo, plan, settings, recorded=recorded, builds=build).look_ahead([], tree))
    patches = tuple(patch for patch, _ in forecast)
    notes = plan.typed_notes
    if not settings.regenerate and (generated := deferred_paths(patches, "generator")):
        notes += (messages.NO_STEP_CONFIGURED(paths=generated),)
    tree = forecast[-1].tree if forecast else tree
    built = build_forecast(repo, plan, patches, tree, progress) if build else None
    if build and built is None:
        notes += (messages.PLAN_NOT_BUILT(),)
    breaks = find_breaks(repo, plan, patches, tree) if built is None else built.breaks
    return RebaseResult(
        status="planned",
        plan=plan,
        root=repo.root,
        patches=with_breaks(patches, breaks),
        breaks=breaks,
        built=None if built is None else built.passes,
        notes=tuple(map(str, notes)),
        put_off=tuple(deferred_paths(patches)),
        typed_notes=notes,
        proof=prove_forecast(repo, plan, settings, forecast),
    )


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

    def current(self) -> State | None:
        """Return the state of the operation in progress, if there is one."""
        return self._store().load()

    def last_finished(self) -> State | None:
        """Return the state of the last operation that finished in this slot, if there is one."""
        return self._store().load_last()

    def status(self) -> RebaseResult | None:
        """Describe the operation in progress, if there is one."""
        is_running = self._store().is_running()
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
    ) -> RebaseResult:
        """Start an operation in the free slot, and run it until it finishes or needs a person.

        If `settings_file` is given, the regeneration steps are read from it again each time that a person goes on.
        """
        store = self._store()
        with store.locked():
            if other := store.load():
                raise _busy(other)
            state = State(
                operation=operation,
                plan=plan,
                options=options,
                settings=settings,
                settings_file=str(settings_file) if settings_file else None,
                tip=plan.onto.commit,
                details=details or {},
            )
            context = self._context(store, state)
            context.update_steps()
            store.save(state)
            return machine.advance(context)

    def finish_killed_run(self, is_same_request: Callable[[State], bool]) -> RebaseResult:
        """Finish a killed run of the same request, for a start command that finds the slot taken.

        Any other operation in the slot is a refusal, as it may hold a person's work.
        """
        with self._in_progress() as context:
            state = context.state
            if not (is_same_request(state) and state.is_under_way):
                raise _busy(state)
            return machine.advance(context)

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
        store = self._store()
        with store.locked():
            state = store.load()
            if state is None:
                raise messages.NOT_IN_PROGRESS(operation=self._slot.name, start_command=self._slot.start_command)
            yield self._context(store, state)

    def _context(self, store: StateStore, state: State) -> Context:
        job = self._make_job(state) if self._make_job else None
        return Context(self._repo, store, state, self._caller, self._progress, job)


def _busy(state: State) -> Exception:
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
