"""The arguments of `kfork backport`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from .. import output
from ..github_options import ApiUrl, MaxWait, Offline, Slug, github_options
from ..operations.finish import finish_backports
from ..operations.options import Command, Reason, Recorded, Signoff
from ..options import DryRun
from ..output import Format, FormatOption
from . import messages

_Step = Literal["continue", "skip", "abort", "status"]


def backport(
    commits: Annotated[
        list[str] | None, typer.Argument(metavar="COMMIT...", help="Commits, ranges, or merges of pull requests.")
    ] = None,
    to: Annotated[list[str] | None, typer.Option(metavar="BRANCH", help="A branch to pick onto; repeatable.")] = None,
    pulls: Annotated[
        list[int] | None, typer.Option("--pr", metavar="NUMBER", min=1, help="A merged pull request; repeatable.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="COMMIT", help="Pick only this one of the commits; repeatable.")
    ] = None,
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="Pick only this file, folder or glob; repeatable."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="COMMIT", help="A target's commit whose lines stay if the picks take them back."),
    ] = None,
    take_back: Annotated[
        list[str] | None,
        typer.Option(metavar="COMMIT", help="A target's commit whose lines go if the picks take them back."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Name of each new branch, with {target} in it.")
    ] = None,
    dry_run: DryRun = False,
    resume: Annotated[bool, typer.Option("--continue", help="Go on after a conflict or a kill.")] = False,
    skip: Annotated[
        bool, typer.Option("--skip", help="Drop the conflicting commit, or accept an unproven result.")
    ] = False,
    reason: Reason = None,
    abort: Annotated[bool, typer.Option("--abort", help="Give up backports in progress.")] = False,
    status: Annotated[bool, typer.Option("--status", help="Show backports in progress.")] = False,
    push: Annotated[bool, typer.Option("--push", help="Push each finished branch.")] = False,
    open_pr: Annotated[bool, typer.Option("--open-pr", help="Push each one, and open a pull request.")] = False,
    remote: Annotated[str, typer.Option(metavar="NAME", help="The remote to push to.")] = "origin",
    signoff: Signoff = None,
    recorded: Recorded = True,
    command: Command = None,
    offline: Offline = False,
    slug: Slug = None,
    api_url: ApiUrl = None,
    max_wait: MaxWait = "15m",
    style: FormatOption = Format.TEXT,
) -> None:
    """Pick changes onto release branches. Each target gets a new branch, and never moves itself."""
    from ... import release

    here = Path.cwd()
    github = github_options(offline, slug, api_url, max_wait)
    sources = [*(commits or ()), *(f"#{number}" for number in pulls or ())]
    flags: dict[_Step, bool] = {
        "continue": resume,
        "skip": skip,
        "abort": abort,
        "status": status,
    }
    steps: list[_Step] = [step for step, is_given in flags.items() if is_given]
    if len(steps) > 1 or (steps and (sources or only or paths or keep or take_back or name or dry_run or command)):
        raise messages.CONFLICTING_FLAGS(flag=steps[0])
    if reason is not None and not skip:
        raise messages.REASON_WITHOUT_SKIP()
    if steps:
        results = release.resume_backports(
            here,
            steps[0],
            to=to or (),
            push=push,
            open_pr=open_pr,
            remote=remote,
            github=github,
            progress=output.progress,
            reason=reason,
        )
    else:
        results = release.backport(
            here,
            sources,
            to=to or (),
            only=only or (),
            paths=paths or (),
            keep=keep or (),
            take_back=take_back or (),
            name=name,
            dry_run=dry_run,
            signoff=signoff,
            recorded=recorded,
            command=command,
            push=push,
            open_pr=open_pr,
            remote=remote,
            github=github,
            progress=output.progress,
        )
    finish_backports(results, here, style)
