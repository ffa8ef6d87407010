"""The backport commands as functions. In each, `folder` is any folder of the repository or of a backport's worktree."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from ...core.errors import KforkError
from ...core.git import Repository
from ...core.github.access import GitHubOptions
from ...core.progress import Progress, quiet
from ...rebase import Plan, RebaseResult, engine
from ...rebase.engine import Operation, Options, Session, State
from ...rebase.internal import Tagger
from ..project import Project, find_branch, open_project
from . import messages
from .net_change import Answers, judge_selection
from .operation import InProgress, backport_operation, backport_session
from .planning import branch_name, plan_backport
from .publishing import Publishing, publish
from .results import Backport, backport_of, checked_for_regeneration, disputed_backport, has_nothing_to_pick
from .selection import select
from .staleness import checked_against_target, is_spent

StopAction = Literal["continue", "skip", "abort"]


def backport(
    folder: Path,
    commits: Sequence[str],
    *,
    to: Sequence[str],
    only: Sequence[str] = (),
    paths: Sequence[str] = (),
    keep: Sequence[str] = (),
    take_back: Sequence[str] = (),
    name: str | None = None,
    dry_run: bool = False,
    signoff: bool | None = None,
    recorded: bool = True,
    command: str | Sequence[str] | None = None,
    push: bool = False,
    open_pr: bool = False,
    remote: str = "origin",
    github: GitHubOptions | None = None,
    progress: Progress = quiet,
) -> list[Backport]:
    """Pick changes onto a new branch from each target in `to`, and return a result for each. No target moves.

    Each of `commits` is a commit, a range or `#NUMBER`. `only` narrows them to some commits, and `paths` to some files.
    `keep` and `take_back` name commits of the targets whose disputed lines are to stay, or to go.
    `name` is the new branches' name, in which `{target}` is replaced. `signoff`, `recorded` and `command` are as for
    `rebase.apply`. `push` and `open_pr` publish each finished branch on `remote`.

    Bad arguments raise `KforkError`. An error on one target becomes that target's result, and stops no other. Called
    again, it finishes or reports the same backports.
    """
    if not commits or not to:
        raise messages.ARGUMENTS_MISSING()
    commands = engine.exec_commands(command)
    with open_project(folder, github, progress, may_be_shallow=True) as project:
        repo = project.repo
        publishing = Publishing(push, open_pr, remote)
        publishing.require_possible(project)
        targets = list(dict.fromkeys(find_branch(repo, target, "--to") for target in to))
        globs = [os.path.relpath(folder.resolve() / path, repo.root) if repo.root else path for path in paths]
        selection = select(repo, project.site.api, commits, only, globs)
        answers = _answers(repo, keep, take_back)
        branches = {branch_name(selection, target.name, name): target for target in targets}
        if len(branches) < len(targets):
            raise messages.SAME_BRANCH_NAME()
        fittings = {target: judge_selection(repo, selection, target.commit, answers) for target in targets}

        results: list[Backport] = []
        for first_name, target in branches.items():
            if disputed := fittings[target].disputed:
                results.append(disputed_backport(repo, target.name, disputed))
                continue
            tagger = Tagger(repo, project.settings, target.commit)
            plan = plan_backport(repo, fittings[target], target, tagger)
            branch, plan = _past_spent_branches(repo, first_name, plan, folder)
            operation = backport_operation(target.name, tagger.tag("<drop>"))
            session = backport_session(repo, branch, folder, progress)
            options = Options.resolve(
                repo, project.settings.rebase, to=branch, signoff=signoff, recorded=recorded, commands=commands
            )
            name_source = "--name" if name else "the default name"
            run = partial(_start, project, session, operation, plan, options, name_source, dry_run=dry_run)
            asked = Publishing() if dry_run else publishing
            results.append(_run_and_publish(project, session, plan.onto.name, branch, run, asked))
        return results


def resume_backports(
    folder: Path,
    step: StopAction | Literal["status"] = "continue",
    *,
    to: Sequence[str] = (),
    push: bool = False,
    open_pr: bool = False,
    remote: str = "origin",
    github: GitHubOptions | None = None,
    progress: Progress = quiet,
    reason: str | None = None,
) -> list[Backport]:
    """Continue, skip, abort or describe backports in progress, as `step` says, and return a result for each.

    It acts on the targets or new branches named in `to`, or else on the backport whose worktree holds `folder`, or else
    on all. `reason` is that of a skip, as for `rebase.skip`. The other arguments are as for `backport`.
    """
    with open_project(folder, github, progress, may_be_shallow=True) as project:
        publishing = Publishing(push, open_pr, remote)
        publishing.require_possible(project)
        states = InProgress.load(project.repo).choose(to, folder, only_one=step == "skip")
        if not states and step != "status":
            raise messages.NONE_IN_PROGRESS()

        results: list[Backport] = []
        for state in states:
            branch = state.options.to
            session = backport_session(project.repo, branch, folder, progress)
            actions = {"continue": session.resume, "skip": partial(session.skip, reason), "abort": session.abort}
            run = partial(_status, session) if step == "status" else actions[step]
            results.append(_run_and_publish(project, session, state.plan.onto.name, branch, run, publishing))
        return results


def _answers(repo: Repository, keep: Sequence[str], take_back: Sequence[str]) -> Answers:
    own = {repo.resolve(name, "--keep") for name in keep}
    copies = {repo.resolve(name, "--take-back") for name in take_back}
    if own & copies:
        raise messages.ANSWERS_CLASH(commits=sorted(own & copies))
    return Answers(own, copies)


def _past_spent_branches(repo: Repository, first_name: str, plan: Plan, folder: Path) -> tuple[str, Plan]:
    """Return the first name for a plan's branch that no spent branch has, and the plan with a note on the last such."""
    branch, notes = first_name, plan.typed_notes
    for number in count(1):
        if not is_spent(repo, backport_session(repo, branch, folder).last_finished(), plan):
            break
        notes = (*plan.typed_notes, messages.MERGED_EARLIER(target=plan.onto.name, branch=branch))
        branch = f"{first_name}-again" + (f"-{number}" if number > 1 else "")
    return branch, replace(plan, typed_notes=notes)


def _start(
    project: Project,
    session: Session,
    operation: Operation,
    plan: Plan,
    options: Options,
    name_source: str,
    *,
    dry_run: bool,
) -> RebaseResult:
    """Make one target's branch, unless an earlier run has begun it or nothing is left to pick.

    `name_source` says in an error where the branch's name is from.
    """
    if earlier := _earlier_run(project.repo, session, plan, options):
        return session.resume() if earlier.status == "interrupted" and not dry_run else earlier
    settings = project.settings.rebase
    planned = engine.dry_run(project.repo, plan, settings, recorded=options.recorded)
    if dry_run or (has_nothing_to_pick(planned.patches) and not planned.needs_a_person):
        return planned
    session.require_startable(options, name_source)
    # The steps of kfork.toml are written for the main branch, so they do not run on a release branch.
    return session.start(operation, plan, options, replace(settings, regenerate=()))


def _earlier_run(repo: Repository, session: Session, plan: Plan, options: Options) -> RebaseResult | None:
    """Describe the same backport, if it is in progress or has already made its branch."""
    branch = options.to
    if current := session.current():
        if not _covers(repo, current, plan, options):
            raise messages.BRANCH_IN_USE(branch=branch, command=current.operation.command)
        return session.status()
    last = session.last_finished()
    if last is None or not _covers(repo, last, plan, options):
        return None
    tip = repo.find(f"refs/heads/{branch}")
    has_picks = any(patch.action != "drop" for patch in plan.patches)
    if not (has_picks and tip and repo.history.is_ancestor(last.tip, tip)):
        return None
    pairs = zip(last.plan.patches, plan.patches, strict=True)
    if wanted := [now.commit for then, now in pairs if then.action == "drop" != now.action]:
        paths = dict.fromkeys(path for commit in wanted for path in repo.diffs.of(commit))
        raise messages.TARGET_CHANGED(target=plan.onto.name, paths=list(paths))
    picked = repo.diffs.between(last.plan.onto.commit, last.tip).keys()
    changed_since = sorted(picked & repo.diffs.between(last.tip, tip).keys())
    last.tip = tip
    # Its stops are over, but what was left out at them still matters.
    last.notes = [*last.shown_notes, *last.notes, messages.MADE_EARLIER()]
    if changed_since:
        last.notes.append(messages.CHANGED_SINCE_MADE(paths=changed_since))
    return engine.result_of(last, "finished", repo.root)


def _covers(repo: Repository, earlier: State, plan: Plan, options: Options) -> bool:
    """Return whether an earlier backport has the same picks, and runs every --exec command that is asked for now."""
    return _has_same_picks(repo, earlier.plan, plan) and set(options.commands) <= set(earlier.options.commands)


def _has_same_picks(repo: Repository, earlier: Plan, plan: Plan) -> bool:
    """Return whether two plans make the same changes. Their subjects differ if only one of them has tags."""
    # A plan's branch is a commit made of just the picks.
    if earlier.branch.commit == plan.branch.commit:
        return True
    if earlier.origins != plan.origins or not all(repo.find(patch.commit) for patch in earlier.patches):
        return False
    old, new = (repo.objects.commits([patch.commit for patch in one.patches]) for one in (earlier, plan))
    return [(copy.parents, copy.tree) for copy in old] == [(copy.parents, copy.tree) for copy in new]


def _status(session: Session) -> RebaseResult:
    result = session.status()
    if result is None:
        # Another process has ended it meanwhile.
        raise messages.NONE_IN_PROGRESS()
    return result


def _run_and_publish(
    project: Project, session: Session, target: str, branch: str, run: Callable[[], RebaseResult], asked: Publishing
) -> Backport:
    """Run a command on one target's backport. An error becomes part of its result, so that other targets go on."""
    try:
        made = backport_of(project.repo, run(), branch)
        made = checked_for_regeneration(project.repo, made, session.last_finished())
        return publish(project, checked_against_target(project.repo, made), asked)
    except KforkError as error:
        try:
            stopped = session.status()
        except KforkError:
            stopped = None
        made = backport_of(project.repo, stopped, branch) if stopped else Backport(target, "failed")
        return made.with_error(error)
