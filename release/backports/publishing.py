"""Pushing a finished backport, and opening its pull request."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from ...core.errors import KforkError
from ...core.formats import markdown
from ...core.github.access import slug_of
from ...core.github.pull_requests import SQUASHED, picked_by_branch
from ...rebase.internal import Tagger
from ..note_blocks import note_blocks
from ..project import Project, find_branch
from . import messages
from .results import Backport

_MAX_TITLE = 250


class Publishing(NamedTuple):
    """What to do with a finished branch."""

    push: bool = False
    open_pr: bool = False
    remote: str = "origin"

    def require_possible(self, project: Project) -> None:
        """Raise an error now, before any work is done, if the remote or GitHub is missing."""
        if (self.push or self.open_pr) and self.remote not in project.repo.remotes():
            raise messages.UNKNOWN_REMOTE(remote=self.remote)
        if self.open_pr:
            project.site.require("--open-pr")


def publish(project: Project, made: Backport, asked: Publishing) -> Backport:
    """Push a finished backport and open its pull request, as far as that is asked for. An error joins the result."""
    if made.problem or not (made.branch and made.commit and (asked.push or asked.open_pr)):
        return made
    branch = made.branch
    try:
        project.repo.push(asked.remote, branch)
        made = replace(made, pushed_to=asked.remote)
        if asked.open_pr:
            made = replace(made, pull_request=_open_pull_request(project, made, branch, asked.remote))
    except KforkError as error:
        return made.with_error(messages.NOT_PUBLISHED(cause=error.cause, hint=error.hint))
    return made


def _open_pull_request(project: Project, made: Backport, branch: str, remote: str) -> str:
    """Open the pull request, with the title and the release notes of the original if it is one. Return its address."""
    github = project.site.require("--open-pr")
    picks = [pick for pick in made.picks if pick.action != "drop"] or made.picks
    left_out = [pick for pick in made.picks if pick.reason == "requested"]
    first = picks[0]
    title = SQUASHED.sub("", first.subject)
    if len(picks) > 1:
        title += f", and {len(picks) - 1} more"

    paragraphs = ["\n".join(f"- {pick.commit} {markdown.text(pick.subject, link_numbers=True)}" for pick in picks)]
    if left_out:
        lines = (f"- {pick.commit} {markdown.text(pick.subject)}" for pick in left_out)
        paragraphs.append("\n".join(("Left out:", *lines)))
    for original in map(github.pull, picked_by_branch(branch)):
        title = original.title
        kind = "Partial backport" if left_out else "Backport"
        paragraphs.insert(0, f"{kind} of #{original.number} to {markdown.code(made.target)}.")
        paragraphs += (markdown.block(note, "release-note") for note in note_blocks(original.body))
    if by_hand := [path for pick in picks for path in pick.by_hand]:
        paragraphs.insert(1, f"Conflicts were resolved by hand in {', '.join(map(markdown.code, by_hand))}.")

    owner = (slug_of(project.repo, remote) or github.slug).partition("/")[0]
    prefix, title = f"[{made.target}] ", re.sub(r"^\[release[^\]]*\] *", "", title)
    # If the pull request is squashed, its title becomes a subject, which must pass the series check.
    tagger = Tagger(project.repo, project.settings, find_branch(project.repo, made.target, "--to").commit)
    number = next(iter(picked_by_branch(branch)), None)
    title = prefix + tagger.tag_for_copy(first.commit, prefix + title, number) + title
    opened = github.open_pull_request(
        head=f"{owner}:{branch}", base=made.target, title=title[:_MAX_TITLE], body="\n\n".join(paragraphs)
    )
    return opened.html_url or f"#{opened.number}"
