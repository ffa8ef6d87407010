"""The rebase as an operation of the engine: its slot, its settings, and how a run of `apply` starts."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ..core.config import FILE_NAME, RebaseSettings, load_settings, settings_file
from ..core.errors import KforkError
from ..core.git import Repository
from ..core.notes import Note
from ..core.progress import Progress, quiet
from . import messages
from .breakage import require_go
from .ends import Ends
from .engine import (
    Journal,
    Operation,
    Options,
    RebaseResult,
    Session,
    Slot,
    State,
    exec_commands,
    find_earlier_work,
    result_of,
)
from .model import Plan, Ref

# A repository has one rebase at a time.
_SLOT = Slot(name="rebase", start_command="kfork rebase apply", folder="", refs="refs/kfork/rebase")

# Makes the plan from the settings, and from the notes that loading those gave.
Planner = Callable[[RebaseSettings, list[Note]], Plan]


class Request(NamedTuple):
    """What the user asked `apply` to do. An option that is None is taken from the configuration."""

    ends: Ends
    to: str
    regenerate: bool = True
    signoff: bool | None = None
    sign: bool | None = None
    worktree: Path | None = None
    recorded: bool = True
    commands: tuple[str, ...] | None = None
    build: bool | None = None
    # Whether the regeneration steps, the build and the commands of kfork.toml are to run.
    configured_steps: bool = True
    merge: bool | None = False


def rebase_session(repo: Repository, caller: Path, progress: Progress = quiet) -> Session:
    """Return the engine's commands on the repository's rebase."""
    return Session(repo, _SLOT, caller, progress)


def is_rebasing(repo: Repository) -> bool:
    """Return whether a rebase is in progress in the repository."""
    return rebase_session(repo, repo.common_dir).current() is not None


def settings_for(repo: Repository, branch: Ref) -> tuple[RebaseSettings, list[Note]]:
    """Load the settings for rebasing a branch, with a note if the checkout's kfork.toml overrules the branch's."""
    settings = load_settings(repo, branch.commit).rebase
    path = settings_file(repo)
    committed = repo.objects.entry(branch.commit, FILE_NAME)
    if path is None or committed is None or path.read_bytes() == repo.objects.read(committed.id):
        return settings, []
    # On the branch itself, the difference is the user's own uncommitted edit.
    if repo.find("HEAD") != branch.commit:
        return settings, [messages.SETTINGS_OF_CHECKOUT(path=path, branch=branch.name)]
    return settings, []


def start_rebase(
    repo: Repository, request: Request, planner: Planner, caller: Path, progress: Progress
) -> RebaseResult:
    """Plan a rebase and run it. The same request again finishes a killed run, or reports on a finished one."""
    session = rebase_session(repo, caller, progress)
    if session.current():
        return session.finish_killed_run(lambda state: _is_same_request(state, request))

    settings, notes = settings_for(repo, request.ends.branch)
    if not request.configured_steps:
        settings = replace(settings, regenerate=(), build=False, exec=())
    options = options_for(repo, request, settings)
    if earlier := _finished_earlier(repo, session, request, options, settings):
        return earlier
    require_startable(session, options)
    work = ()
    # A damaged record of the last rebase must not keep a new one from starting.
    with suppress(KforkError):
        work = find_earlier_work(repo, session.last_finished(), request.ends.branch)
    path = _settings_path(repo) if request.configured_steps else None
    plan = planner(settings, notes)
    return session.start(_operation(settings), plan, options, settings, path, journal=Journal(), earlier_work=work)


def new_attempt(repo: Repository, plan: Plan, options: Options, settings: RebaseSettings, journal: Journal) -> State:
    """Return a rebase at its start, for `Session.restart`, that is to use the answers of a journal."""
    path = _settings_path(repo)
    return State(
        operation=_operation(settings),
        plan=plan,
        options=options,
        settings=settings,
        settings_file=str(path) if path else None,
        tip=plan.onto.commit,
        journal=journal,
        local_branch=repo.find(plan.branch.name),
    )


def options_for(repo: Repository, request: Request, settings: RebaseSettings) -> Options:
    """Return the options of a request, with what it leaves open taken from the settings."""
    return Options.resolve(
        repo,
        settings,
        to=request.to,
        signoff=request.signoff,
        sign=request.sign,
        regenerate=request.regenerate,
        recorded=request.recorded,
        commands=exec_commands(settings.exec) if request.commands is None else request.commands,
        build=settings.build if request.build is None else request.build,
        worktree=request.worktree,
        merge=settings.merge if request.merge is None else request.merge,
    )


def require_startable(session: Session, options: Options, branch_flag: str = "--to") -> None:
    """Raise the errors that would otherwise come only after much work."""
    session.require_startable(options, branch_flag)
    if options.build:
        require_go()


def _operation(settings: RebaseSettings) -> Operation:
    return Operation(
        name="rebase",
        command="kfork rebase ",
        worktree_suffix="rebase",
        # The tag makes the next rebase drop the commit, and run the step again.
        generated_prefix=f"{settings.tag_prefix}: <drop>:",
        makes_empty_branch=True,
    )


def _settings_path(repo: Repository) -> Path | None:
    # It need not exist yet: a stop for regeneration tells a person to add a step there.
    return repo.root / FILE_NAME if repo.root else None


def _is_same_request(state: State, request: Request) -> bool:
    """Return whether a stored rebase has the ends, the new branch and the checks that are asked for."""
    plan, options, ends = state.plan, state.options, request.ends
    return (
        (options.to, options.regenerate) == (request.to, request.regenerate)
        and options.commands == (exec_commands(state.settings.exec) if request.commands is None else request.commands)
        and options.build == (state.settings.build if request.build is None else request.build)
        and options.merge == (state.settings.merge if request.merge is None else request.merge)
        and (plan.branch.commit, plan.onto.commit) == (ends.branch.commit, ends.onto.commit)
        and (ends.old_base is None or ends.old_base.commit == plan.old_base.commit)
    )


def _finished_earlier(
    repo: Repository, session: Session, request: Request, options: Options, settings: RebaseSettings
) -> RebaseResult | None:
    """Return the result of the last rebase, if it had the very same inputs and its branch has not moved since."""
    tip = repo.find(f"refs/heads/{request.to}")
    last = session.last_finished() if tip else None
    if last is None or last.tip != tip or not _is_same_request(last, request):
        return None
    # Without --from, the old base would be inferred, which need not give the one that the last run was told.
    if request.ends.old_base is None and last.plan.inferred is None:
        return None
    if last.settings != settings or replace(last.options, worktree=options.worktree, replaces=None) != options:
        return None
    # Its stops are over, but what was left out at them still matters.
    last.notes = [*last.shown_notes, *last.notes, messages.MADE_EARLIER()]
    return result_of(last, "finished", repo.root)
