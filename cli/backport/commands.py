"""The arguments of `kfork backport`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import KforkError
from .. import output
from ..github_options import ApiUrl, MaxWait, Offline, Slug, github_options
from ..options import DryRun
from ..output import Format, FormatOption
from ..rebase.options import Command, Recorded, Signoff
from ..values import one_command

if TYPE_CHECKING:
    from ...release.backports.commands import Step


def backport(
    commits: Annotated[
        list[str] | None, typer.Argument(metavar="COMMIT...", help="Commits, ranges, or merges of pull requests.")
    ] = None,
    to: Annotated[list[str] | None, typer.Option(metavar="BRANCH", help="A target; repeatable.")] = None,
    pulls: Annotated[
        list[int] | None, typer.Option("--pr", metavar="NUMBER", min=1, help="A merged pull request; repeatable.")
    ] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="COMMIT", help="Just this commit; repeatable.")] = None,
    paths: Annotated[
        list[str] | None, typer.Option("--path", metavar="PATH", help="Just this file, folder or glob; repeatable.")
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="The new branches' name, with {target} in it.")
    ] = None,
    dry_run: DryRun = False,
    resume: Annotated[bool, typer.Option("--continue", help="Go on after a conflict or a kill.")] = False,
    skip: Annotated[bool, typer.Option("--skip", help="Drop the conflicting commit, and go on.")] = False,
    abort: Annotated[bool, typer.Option("--abort", help="Give up backports in progress.")] = False,
    status: Annotated[bool, typer.Option("--status", help="Show backports in progress.")] = False,
    push: Annotated[bool, typer.Option("--push", help="Push each finished branch.")] = False,
    open_pr: Annotated[bool, typer.Option("--open-pr", help="Push it, and open a pull request.")] = False,
    remote: Annotated[str, typer.Option(metavar="NAME", help="Where to push.")] = "origin",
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
    from . import render as release_reports

    here, github = Path.cwd(), github_options(offline, slug, api_url, max_wait)
    sources = [*(commits or ()), *(f"#{number}" for number in pulls or ())]
    asked: dict[Step, bool] = {"continue": resume, "skip": skip, "abort": abort, "status": status}
    steps: list[Step] = [step for step in asked if asked[step]]
    if steps[1:] or (steps and (sources or only or paths or name or dry_run or command)):
        raise KforkError(f"--{steps[0]} acts on backports in progress", "Give it only --to, --push or --open-pr.")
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
        )
    else:
        results = release.backport(
            here,
            sources,
            to=to or (),
            only=only or (),
            paths=paths or (),
            name=name,
            dry_run=dry_run,
            signoff=signoff,
            recorded=recorded,
            command=one_command(command),
            push=push,
            open_pr=open_pr,
            remote=remote,
            github=github,
            progress=output.progress,
        )
    release_reports.backports(results, here, style)
