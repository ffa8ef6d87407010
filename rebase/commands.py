"""The rebase commands as functions. `folder` is any folder of the repository, or of the rebase's work tree."""

from collections.abc import Sequence
from pathlib import Path

from ..core.errors import KforkError
from ..core.git import Repository
from ..core.progress import Progress, quiet
from .conflicts.recorded_resolutions import REFS, Record, Records
from .ends import resolve_ends
from .engine.result import Report
from .engine.session import Options, in_progress, rehearse, settings_for, start, status_of
from .engine.state import Store
from .planning.planner import make_plan


def plan(
    folder: Path, *, onto: str, old_base: str | None = None, branch: str = "HEAD", recorded: bool = True
) -> Report:
    """Run the rebase's merges without changing a ref, the index or a file."""
    with Repository(folder) as repo:
        ends = resolve_ends(repo, onto, old_base, branch)
        settings, notes = settings_for(repo, ends.branch)
        return rehearse(repo, make_plan(repo, ends, settings, notes), settings, recorded=recorded)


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
    progress: Progress = quiet,
    recorded: bool = True,
    command: str | None = None,
) -> Report:
    """Replay the series onto a new branch `to`. Called again after a kill, it finishes the same rebase."""
    with Repository(folder) as repo:
        ends = resolve_ends(repo, onto, old_base, branch)
        options = Options(to, regenerate, signoff, sign, worktree and folder / worktree, recorded, command)
        return start(repo, Store(repo), ends, options, folder, progress)


def status(folder: Path) -> Report | None:
    """The rebase in progress, if there is one."""
    with Repository(folder) as repo:
        return status_of(repo, Store(repo))


def resume(folder: Path, *, progress: Progress = quiet) -> Report:
    """Go on after a resolved conflict, a failed step or a kill."""
    with Repository(folder) as repo, in_progress(repo, Store(repo), folder, progress) as run:
        return run.resume()


def skip(folder: Path, *, progress: Progress = quiet) -> Report:
    """Drop the conflicting patch, or leave out the failed step, and go on."""
    with Repository(folder) as repo, in_progress(repo, Store(repo), folder, progress) as run:
        return run.skip()


def abort(folder: Path) -> Report:
    """Give up. The old branch never moved, so only kfork's own work tree and records go."""
    with Repository(folder) as repo, in_progress(repo, Store(repo), folder, quiet, reread_settings=False) as run:
        return run.abort()


def resolutions(folder: Path, *, forget: Sequence[str] = ()) -> list[Record]:
    """The recorded resolutions, newest first, after deleting those named."""
    with Repository(folder) as repo:
        known = repo.refs(REFS)
        if unknown := [name for name in forget if name not in known]:
            raise KforkError(f"no resolution is called {unknown[0]}", "`kfork rebase resolutions` lists them.")
        repo.set_refs({f"{REFS}/{name}": None for name in forget})
        return Records(repo).all


def forecast(folder: Path, tags: Sequence[str], *, old_base: str | None = None, branch: str = "HEAD") -> list[Report]:
    """A plan for each tag, each from the branch as it is now."""
    return [plan(folder, onto=tag, old_base=old_base, branch=branch) for tag in dict.fromkeys(tags)]
