"""The arguments of `kfork release` and `kfork backport`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import KforkError
from . import output
from .options import DryRun
from .output import Format, FormatOption
from .rebase import Command, Recorded, Signoff
from .values import one_command, seconds

if TYPE_CHECKING:
    from ..release import GitHubOptions
    from ..release.backports.commands import Step

app = typer.Typer(help="Write release notes, and see what blocks a tag.", no_args_is_help=True)

Offline = Annotated[bool, typer.Option("--offline", help="Do not ask GitHub, even with a token.")]
Slug = Annotated[
    str | None, typer.Option("--repo", metavar="OWNER/NAME", help="On GitHub. Default: kfork.toml, then `origin`.")
]
ApiUrl = Annotated[
    str | None,
    typer.Option("--github-url", metavar="URL", help="GitHub Enterprise's API. Default: GITHUB_API_URL, GH_HOST."),
]
MaxWait = Annotated[str, typer.Option(metavar="TIME", help="How long to wait for GitHub's rate limits, in all.")]


class NotesFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


def _github(offline: bool, slug: str | None, api_url: str | None, max_wait: str) -> "GitHubOptions":
    from ..release import GitHubOptions

    return GitHubOptions(offline, slug, api_url, seconds("--max-wait", max_wait))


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
    from .. import release
    from . import release_reports

    here, github = Path.cwd(), _github(offline, slug, api_url, max_wait)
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


@app.command()
def notes(
    revisions: Annotated[str, typer.Argument(metavar="OLD..NEW")],
    template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A Jinja2 template. Default: kfork.toml's, then the built-in.")
    ] = None,
    old_base: Annotated[
        str | None, typer.Option("--from", metavar="BASE", help="For a fork, upstream under OLD. Default: inferred.")
    ] = None,
    new_base: Annotated[
        str | None, typer.Option("--onto", metavar="BASE", help="For a fork, upstream under NEW. Default: inferred.")
    ] = None,
    offline: Offline = False,
    slug: Slug = None,
    api_url: ApiUrl = None,
    max_wait: MaxWait = "15m",
    style: Annotated[NotesFormat, typer.Option("--format", help="Text is Markdown.")] = NotesFormat.TEXT,
) -> None:
    """Write the notes of a range: from git alone, or with GH_TOKEN from the pull requests."""
    import msgspec

    from .. import release
    from ..core.config import project_root, project_settings
    from ..release.changelog.render import as_markdown

    here, github = Path.cwd(), _github(offline, slug, api_url, max_wait)
    found = release.notes(
        here, revisions, old_base=old_base, new_base=new_base, github=github, progress=output.progress
    )
    if style is NotesFormat.JSON:
        output.result_json(msgspec.to_builtins(found))
        return
    root = project_root(here)
    configured = project_settings(root).release.template
    output.result(as_markdown(found, template or (root / configured if configured else None)).splitlines())
    output.messages(f"Left out #{omitted.pr}: {omitted.reason}." for omitted in found.omitted)


@app.command("status")
def readiness(
    branch: Annotated[str, typer.Option(metavar="REF", help="The release branch.")] = "HEAD",
    milestone: Annotated[str | None, typer.Option(metavar="TITLE", help="All that is open in it blocks.")] = None,
    labels: Annotated[
        list[str] | None, typer.Option("--label", metavar="NAME", help="A label that blocks; repeatable.")
    ] = None,
    offline: Offline = False,
    slug: Slug = None,
    api_url: ApiUrl = None,
    max_wait: MaxWait = "15m",
    style: FormatOption = Format.TEXT,
) -> None:
    """Show what blocks tagging a branch. Exits 1 until it is ready."""
    from .. import release
    from . import release_reports

    github = _github(offline, slug, api_url, max_wait)
    found = release.status(
        Path.cwd(), branch=branch, milestone=milestone, labels=labels or (), github=github, progress=output.progress
    )
    release_reports.readiness(found, style)
