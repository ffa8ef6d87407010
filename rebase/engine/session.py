"""Starting a replay, or taking up the one in progress. Rebases, patch files and backports all come through here."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import FILE_NAME, RebaseSettings, load_settings, read_settings, settings_file
from ...core.errors import KforkError, Refusal
from ...core.git import Repository
from ...core.progress import Progress
from ...core.text import listing
from ..ends import Ends
from ..model import Plan, Ref, put_off
from ..planning.planner import make_plan
from .machine import Run
from .replay import Replayer
from .result import Report, report_of
from .state import State, Store
from .worktree import require_free

Planner = Callable[[Repository, Ends, RebaseSettings, list[str]], Plan]


class Options(NamedTuple):
    to: str
    regenerate: bool = True
    signoff: bool | None = None
    sign: bool | None = None
    worktree: Path | None = None
    recorded: bool = True
    command: str | None = None
    # Whether the regeneration steps of kfork.toml belong to this replay.
    configured_steps: bool = True


def rehearse(repo: Repository, plan: Plan, settings: RebaseSettings, *, recorded: bool = True) -> Report:
    tree = repo.objects.commit(plan.onto.commit).tree
    patches = tuple(Replayer(repo, plan, settings, recorded=recorded).look_ahead([], tree))
    notes = plan.notes
    generated = sorted({done.path for patch in patches for done in patch.automatic if done.rule == "generated"})
    if generated and not settings.regenerate:
        notes += (f"No step in {FILE_NAME} makes {listing(generated)}, so you will be asked to regenerate at the end.",)
    return Report(
        status="planned", plan=plan, root=repo.root, patches=patches, notes=notes, put_off=tuple(put_off(patches))
    )


def start(
    repo: Repository,
    store: Store,
    ends: Ends,
    options: Options,
    caller: Path,
    progress: Progress,
    planner: Planner = make_plan,
) -> Report:
    """Called again after a kill, it finishes the same replay."""
    if options.command is not None and not options.command.strip():
        raise KforkError("--exec: the command is empty", "Give one, such as --exec 'go build ./...'.")
    with store.locked():
        state = store.load()
        if state is None:
            state = _new_state(repo, ends, options, planner)
            store.save(state)
        elif not _is_same_run(state, ends, options):
            raise Refusal(
                f"a rebase of {state.plan.branch.name} onto {state.plan.onto.name} is already in progress here",
                "See `kfork rebase status`, then run `kfork rebase continue` or `kfork rebase abort`.",
            )
        return Run(repo, store, state, caller, progress).advance()


def _new_state(repo: Repository, ends: Ends, options: Options, planner: Planner) -> State:
    repo.require_free_branch(options.to, "--to")
    repo.identity()
    if options.worktree:
        require_free(options.worktree)
    settings, notes = settings_for(repo, ends.branch)
    path = settings_file(repo)
    if not options.configured_steps:
        settings, path = replace(settings, regenerate=()), None
    signoff = settings.signoff if options.signoff is None else options.signoff
    return State(
        plan=planner(repo, ends, settings, notes),
        to=options.to,
        settings=settings,
        settings_file=str(path) if path else None,
        regenerate=options.regenerate,
        signoff=repo.flag("format.signOff") if signoff is None else signoff,
        sign=repo.flag("commit.gpgSign") if options.sign is None else options.sign,
        tip=ends.onto.commit,
        worktree_choice=str(options.worktree.resolve()) if options.worktree else None,
        recorded=options.recorded,
        command=options.command,
    )


def _is_same_run(state: State, ends: Ends, options: Options) -> bool:
    """Whether `state` is that of a killed run of the same command."""
    old = state.plan
    asked = (ends.branch.commit, ends.onto.commit, (ends.old_base or old.old_base).commit)
    return (
        state.phase in ("replaying", "regenerating", "testing", "finishing")
        and (state.to, state.regenerate, state.command) == (options.to, options.regenerate, options.command)
        and asked == (old.branch.commit, old.onto.commit, old.old_base.commit)
    )


def status_of(repo: Repository, store: Store) -> Report | None:
    running, state = store.is_running(), store.load()
    if state is None:
        return None
    return report_of(state, "running" if running else state.stop or "interrupted", repo.root)


@contextmanager
def in_progress(
    repo: Repository, store: Store, caller: Path, progress: Progress, *, reread_settings: bool = True
) -> Generator[Run]:
    with store.locked():
        state = store.load()
        if state is None:
            raise KforkError("no kfork rebase is in progress", "Start one with `kfork rebase apply`.")
        if state.stop:
            # The report of that stop showed them.
            state.shown_notes += state.notes
            state.notes.clear()
        if reread_settings:
            _reread_steps(state)
        yield Run(repo, store, state, caller, progress)


def _reread_steps(state: State) -> None:
    """Steps can still be corrected. The plan is fixed, since part of it is done."""
    if state.settings_file and Path(state.settings_file).exists():
        settings = read_settings(Path(state.settings_file)).rebase
        state.settings = replace(state.settings, regenerate=settings.regenerate)
        if settings != state.settings:
            state.notes.append(f"Of the changes to {state.settings_file}, only those to steps apply to this rebase.")


def settings_for(repo: Repository, branch: Ref) -> tuple[RebaseSettings, list[str]]:
    settings = load_settings(repo, branch.commit).rebase
    path, committed = settings_file(repo), repo.objects.entry(branch.commit, FILE_NAME)
    if (
        path
        and committed
        and repo.find("HEAD") != branch.commit
        and path.read_bytes() != repo.objects.read(committed.id)
    ):
        return settings, [f"The settings are those of {path}, which differs from the {FILE_NAME} of {branch.name}."]
    return settings, []
