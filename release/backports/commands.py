"""The backport commands as functions. Each target has a replay of its own, so none holds up another."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ...core.errors import KforkError, Refusal
from ...core.git import Repository
from ...core.github.access import GitHubOptions
from ...core.progress import Progress, quiet
from ...core.text import listing
from ...rebase.ends import Ends
from ...rebase.engine.result import Report, report_of
from ...rebase.engine.session import Options, in_progress, rehearse, start, status_of
from ...rebase.engine.state import State, Store, backports_in_progress
from ...rebase.model import Plan
from ..project import Project, find_branch, open_project
from .planning import branch_name, plan_backport
from .publishing import Publishing, publish
from .results import Backport, result_of
from .sources import select

Step = Literal["continue", "skip", "abort", "status"]


def backport(
    folder: Path,
    commits: Sequence[str],
    *,
    to: Sequence[str],
    only: Sequence[str] = (),
    paths: Sequence[str] = (),
    name: str | None = None,
    dry_run: bool = False,
    signoff: bool | None = None,
    recorded: bool = True,
    command: str | None = None,
    push: bool = False,
    open_pr: bool = False,
    remote: str = "origin",
    github: GitHubOptions | None = None,
    progress: Progress = quiet,
) -> list[Backport]:
    """Each of `commits` is a commit, a range or `#NUMBER`. Called again, it finishes or reports the same backports."""
    if not commits or not to:
        raise KforkError("a backport needs a commit and a target", "Run `kfork backport COMMIT --to BRANCH`.")
    with open_project(folder, github, progress) as project:
        repo, publishing = project.repo, Publishing(push, open_pr, remote)
        publishing.require_possible(project)
        targets = list(dict.fromkeys(find_branch(repo, target, "--to") for target in to))
        globs = [os.path.relpath(folder.resolve() / path, repo.root) if repo.root else path for path in paths]
        source = select(repo, project.site.api, commits, only, globs)
        plans = {branch_name(source, target.name, name): plan_backport(repo, source, target) for target in targets}
        if len(plans) < len(targets):
            raise KforkError("two targets would get the same new branch", "Put {target} in --name, and name each once.")

        def run(branch: str) -> Report:
            plan, store = plans[branch], Store(repo, branch)
            if earlier := _earlier(repo, store, plan, branch):
                if dry_run or earlier.status != "interrupted":
                    return earlier
                return _step(repo, branch, "continue", folder, progress)
            rehearsal = rehearse(repo, plan, project.settings.rebase, recorded=recorded)
            if dry_run or all(patch.action == "drop" for patch in rehearsal.patches):
                return rehearsal
            repo.require_free_branch(branch, "--name")
            options = Options(branch, signoff=signoff, recorded=recorded, command=command, configured_steps=False)
            ends = Ends(plan.old_base, plan.branch, plan.onto)
            return start(repo, store, ends, options, folder, progress, lambda _repo, _ends, _settings, _notes: plan)

        asked = Publishing() if dry_run else publishing
        return [_contained(project, plan.onto.name, branch, run, asked) for branch, plan in plans.items()]


def _earlier(repo: Repository, store: Store, plan: Plan, branch: str) -> Report | None:
    """The same backport, if it is in progress or its branch is made."""

    def is_same(state: State) -> bool:
        return state.plan.branch.commit == plan.branch.commit

    if state := store.load():
        if not is_same(state):
            hint = f"Finish it with {state.how_to()}, or give it up with {state.how_to('abort')}."
            raise Refusal(f"another backport is making {branch}", hint)
        return status_of(repo, store)
    last, tip = store.load_last(), repo.find(f"refs/heads/{branch}")
    is_due = any(patch.action != "drop" for patch in plan.patches)
    if is_due and last and tip and is_same(last) and repo.history.is_ancestor(last.tip, tip):
        last.tip, last.notes = tip, ["An earlier run made this branch. Delete it to pick again with other options."]
        return report_of(last, "finished", repo.root)
    return None


def resume_backports(
    folder: Path,
    step: Step = "continue",
    *,
    to: Sequence[str] = (),
    push: bool = False,
    open_pr: bool = False,
    remote: str = "origin",
    github: GitHubOptions | None = None,
    progress: Progress = quiet,
) -> list[Backport]:
    """Acts on the targets or new branches named, else on the backport whose work tree `folder` is in, else on all."""
    with open_project(folder, github, progress) as project:
        repo, publishing = project.repo, Publishing(push, open_pr, remote)
        publishing.require_possible(project)
        states = _chosen(repo, folder, step, to)

        def run(branch: str) -> Report:
            return _step(repo, branch, step, folder, progress)

        return [_contained(project, state.plan.onto.name, state.to, run, publishing) for state in states]


def is_meant(folder: Path) -> bool:
    """Whether `kfork rebase continue` and the like can only mean a backport here."""
    with Repository(folder) as repo:
        states = backports_in_progress(repo)
        return bool(states) and (any(_holds(state, folder) for state in states) or Store(repo).load() is None)


def _holds(state: State, folder: Path) -> bool:
    return state.worktree is not None and folder.resolve().is_relative_to(Path(state.worktree).resolve())


def _chosen(repo: Repository, folder: Path, step: Step, names: Sequence[str]) -> list[State]:
    states = backports_in_progress(repo)
    known = listing([f"{state.plan.onto.name} ({state.to})" for state in states], 20)
    hint = f"In progress: {known}." if states else "Start one with `kfork backport COMMIT --to BRANCH`."
    fitting = {
        name: [s for s in states if name == s.to] or [s for s in states if f"/{name}".endswith(f"/{s.plan.onto.name}")]
        for name in names
    }
    if unknown := [name for name, some in fitting.items() if not some]:
        raise KforkError(f"no backport to {unknown[0]} is in progress", hint)
    if not states and step != "status":
        raise KforkError("no backport is in progress", hint)
    groups = [*fitting.values()] or [states]
    groups = [[state for state in group if _holds(state, folder)] or group for group in groups]
    if step == "skip" and any(len(group) > 1 for group in groups):
        raise KforkError("several backports are stopped", f"Name the target or the new branch with --to. {hint}")
    return list({state.to: state for group in groups for state in group}.values())


def _step(repo: Repository, branch: str, step: Step, folder: Path, progress: Progress) -> Report:
    store = Store(repo, branch)
    if step == "status" and (report := status_of(repo, store)):
        return report
    with in_progress(repo, store, folder, progress) as run:
        return {"continue": run.resume, "skip": run.skip, "abort": run.abort}[step]()


def _contained(project: Project, target: str, branch: str, run: Callable[[str], Report], asked: Publishing) -> Backport:
    """A failure becomes this target's result."""
    repo = project.repo
    try:
        return publish(project, result_of(repo, run(branch), branch), asked)
    except KforkError as error:
        stopped = status_of(repo, Store(repo, branch))
        made = result_of(repo, stopped, branch) if stopped else Backport(target, "failed")
        return replace(made, problem=(error.cause, error.hint), is_refusal=isinstance(error, Refusal))
