"""The rebase commands as functions. `folder` is any folder of the repository, or of the rebase's work tree."""

from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from ..core.config import FILE_NAME, load_settings, read_settings, settings_file
from ..core.errors import KforkError, Refusal
from ..core.git import Repository
from ..core.settings import RebaseSettings
from .model import Ref
from .planner import Ends, make_plan, resolve_ends
from .replay import Replayer
from .report import Report, report_of
from .run import Progress, Run
from .state import State, Store
from .workspace import require_free


def _quiet(_: str) -> None:
    """Progress that nobody asked for."""


def plan(folder: Path, *, onto: str, old_base: str | None = None, branch: str = "HEAD") -> Report:
    """Run the rebase's merges without changing a ref, the index or a file."""
    with Repository(folder) as repo:
        ends = resolve_ends(repo, onto, old_base, branch)
        made = make_plan(repo, ends, *_settings(repo, ends.branch))
        patches = tuple(Replayer(repo, made).look_ahead([], repo.objects.commit(made.onto.commit).tree))
        return Report(status="planned", plan=made, root=repo.root, patches=patches, notes=made.notes)


def apply(
    folder: Path,
    *,
    onto: str,
    to: str,
    old_base: str | None = None,
    branch: str = "HEAD",
    regenerate: bool = True,
    signoff: bool | None = None,
    sign: bool | None = None,
    worktree: Path | None = None,
    progress: Progress = _quiet,
) -> Report:
    """Replay the series onto a new branch `to`. Called again after a kill, it finishes the same rebase."""
    with Repository(folder) as repo, (store := Store(repo)).locked():
        state = store.load()
        if state is None:
            ends = resolve_ends(repo, onto, old_base, branch)
            repo.require_free_branch(to, "--to")
            repo.identity()
            if worktree:
                require_free(folder / worktree)
            settings, notes = _settings(repo, ends.branch)
            signoff = settings.signoff if signoff is None else signoff
            state = State(
                plan=make_plan(repo, ends, settings, notes),
                to=to,
                settings=settings,
                settings_file=str(path) if (path := settings_file(repo)) else None,
                regenerate=regenerate,
                signoff=repo.flag("format.signOff") if signoff is None else signoff,
                sign=repo.flag("commit.gpgSign") if sign is None else sign,
                tip=ends.onto.commit,
                worktree_choice=str((folder / worktree).resolve()) if worktree else None,
            )
            store.save(state)
        elif not _was_killed(state, to, regenerate) or not _has_ends(state, resolve_ends(repo, onto, old_base, branch)):
            raise Refusal(
                f"a rebase of {state.plan.branch.name} onto {state.plan.onto.name} is already in progress here",
                "See `kfork rebase status`, then run `kfork rebase continue` or `kfork rebase abort`.",
            )
        return Run(repo, store, state, folder, progress).advance()


def _was_killed(state: State, to: str, regenerate: bool) -> bool:
    return state.phase in ("replaying", "regenerating", "finishing") and (state.to, state.regenerate) == (
        to,
        regenerate,
    )


def _has_ends(state: State, ends: Ends) -> bool:
    old = state.plan
    asked = (ends.branch.commit, ends.onto.commit, (ends.old_base or old.old_base).commit)
    return asked == (old.branch.commit, old.onto.commit, old.old_base.commit)


def status(folder: Path) -> Report | None:
    """The rebase in progress, if there is one."""
    with Repository(folder) as repo:
        store = Store(repo)
        running, state = store.is_running(), store.load()
        if state is None:
            return None
        if running:
            return report_of(state, "running", repo.root)
        if state.phase == "conflict" or state.phase == "step-failed":
            return report_of(state, state.phase, repo.root)
        return report_of(state, "interrupted", repo.root)


def resume(folder: Path, *, progress: Progress = _quiet) -> Report:
    """Go on after a resolved conflict, a failed step or a kill."""
    with _run_in_progress(folder, progress, reread_settings=True) as run:
        return run.resume()


def skip(folder: Path, *, progress: Progress = _quiet) -> Report:
    """Drop the conflicting patch, or leave out the failed step, and go on."""
    with _run_in_progress(folder, progress, reread_settings=True) as run:
        return run.skip()


def abort(folder: Path) -> Report:
    """Give up. The old branch never moved, so only kfork's own work tree and records go."""
    with _run_in_progress(folder, _quiet, reread_settings=False) as run:
        return run.abort()


@contextmanager
def _run_in_progress(folder: Path, progress: Progress, *, reread_settings: bool) -> Generator[Run]:
    with Repository(folder) as repo, (store := Store(repo)).locked():
        state = store.load()
        if state is None:
            raise KforkError("no kfork rebase is in progress", "Start one with `kfork rebase apply`.")
        if state.phase in ("conflict", "step-failed"):
            # The report of that stop showed them.
            state.notes.clear()
        if reread_settings:
            _reread_steps(state)
        yield Run(repo, store, state, folder, progress)


def _reread_steps(state: State) -> None:
    """Steps can still be corrected. The plan is fixed, since part of it is done."""
    if state.settings_file and Path(state.settings_file).exists():
        settings = read_settings(Path(state.settings_file)).rebase
        state.settings = replace(state.settings, regenerate=settings.regenerate)
        if settings != state.settings:
            state.notes.append(f"Of the changes to {state.settings_file}, only those to steps apply to this rebase.")


def _settings(repo: Repository, branch: Ref) -> tuple[RebaseSettings, list[str]]:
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
