"""Pushing a finished backport, and opening its pull request."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from ...core.errors import KforkError
from ...core.formats import markdown
from ...core.github.access import slug_of
from ...core.github.pull_requests import SQUASHED, picked_by_branch
from ..changelog.blocks import note_blocks
from ..project import Project
from .results import Backport

_MAX_TITLE = 250


class Publishing(NamedTuple):
    push: bool = False
    open_pr: bool = False
    remote: str = "origin"

    def require_possible(self, project: Project) -> None:
        if (self.push or self.open_pr) and self.remote not in project.repo.remotes():
            raise KforkError(f"--remote: there is no remote `{self.remote}`", "`git remote` lists them.")
        if self.open_pr:
            project.site.require("--open-pr")


def publish(project: Project, made: Backport, asked: Publishing) -> Backport:
    if not (made.branch and made.commit and (asked.push or asked.open_pr)):
        return made
    branch = made.branch
    try:
        project.repo.push(asked.remote, branch)
        made = replace(made, pushed_to=asked.remote)
        if asked.open_pr:
            made = replace(made, pull_request=_open(project, made, branch, asked.remote))
    except KforkError as error:
        return replace(made, problem=(error.cause, f"{error.hint} The branch is made, and stays."))
    return made


def _open(project: Project, made: Backport, branch: str, remote: str) -> str:
    github = project.site.require("--open-pr")
    picks = [pick for pick in made.picks if pick.action != "drop"] or made.picks
    title = SQUASHED.sub("", picks[0].subject) + (f", and {len(picks) - 1} more" if picks[1:] else "")
    parts = ["\n".join(f"- {pick.commit} {markdown.text(pick.subject, link_numbers=True)}" for pick in picks)]
    skipped = [pick for pick in made.picks if pick.reason == "requested"]
    if skipped:
        parts.append("Left out:\n" + "\n".join(f"- {pick.commit} {markdown.text(pick.subject)}" for pick in skipped))
    for origin in map(github.pull, picked_by_branch(branch)):
        title = origin.title
        parts.insert(
            0, f"{'Partial backport' if skipped else 'Backport'} of #{origin.number} to {markdown.code(made.target)}."
        )
        parts += (markdown.block(note, "release-note") for note in note_blocks(origin.body))
    if by_hand := [path for pick in picks for path in pick.by_hand]:
        parts.insert(1, f"Conflicts were resolved by hand in {', '.join(map(markdown.code, by_hand))}.")
    owner = (slug_of(project.repo, remote) or github.slug).partition("/")[0]
    title = f"[{made.target}] " + re.sub(r"^\[release[^\]]*\] *", "", title)
    opened = github.open_pull_request(
        head=f"{owner}:{branch}", base=made.target, title=title[:_MAX_TITLE], body="\n\n".join(parts)
    )
    return opened.html_url or f"#{opened.number}"
