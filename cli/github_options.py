"""The options of the commands that talk to GitHub."""

from typing import TYPE_CHECKING, Annotated

import typer

from .values import seconds

if TYPE_CHECKING:
    from ..release import GitHubOptions

Offline = Annotated[bool, typer.Option("--offline", help="Do not ask GitHub, even with a token.")]
Slug = Annotated[
    str | None, typer.Option("--repo", metavar="OWNER/NAME", help="On GitHub. Default: kfork.toml, then `origin`.")
]
ApiUrl = Annotated[
    str | None,
    typer.Option("--github-url", metavar="URL", help="GitHub Enterprise's API. Default: GITHUB_API_URL, GH_HOST."),
]
MaxWait = Annotated[str, typer.Option(metavar="TIME", help="How long to wait for GitHub's rate limits, in all.")]


def github_options(offline: bool, slug: str | None, api_url: str | None, max_wait: str) -> "GitHubOptions":
    """Collect the values of these options for the API."""
    from ..release import GitHubOptions

    return GitHubOptions(offline, slug, api_url, seconds("--max-wait", max_wait))
