"""The arguments of `kfork release`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import output
from .github_options import ApiUrl, MaxWait, Offline, Slug, github_options
from .output import Format, FormatOption

if TYPE_CHECKING:
    pass

app = typer.Typer(help="Write release notes, and see what blocks a tag.", no_args_is_help=True)


class NotesFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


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

    here, github = Path.cwd(), github_options(offline, slug, api_url, max_wait)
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

    github = github_options(offline, slug, api_url, max_wait)
    found = release.status(
        Path.cwd(), branch=branch, milestone=milestone, labels=labels or (), github=github, progress=output.progress
    )
    release_reports.readiness(found, style)
