"""`release status`: what stands between a branch and its tag."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ..core.config import FILE_NAME, ReleaseEntry, ReleaseSettings, parse_settings
from ..core.errors import KforkError
from ..core.git import Repository
from ..core.github.access import GitHubOptions
from ..core.github.api import GitHub, Issue
from ..core.progress import Progress, quiet
from ..core.sources import fits_glob
from ..core.text import short
from ..rebase.model import Ref
from .landing import State, Verdict, judge_change
from .project import find_branch, lag_notes, open_project

Kind = Literal["blocker", "backport"]

_BLOCKER_LABELS = ("release-blocker",)
_BACKPORT_LABELS = ("cherrypick/{branch}",)


class Item(NamedTuple):
    kind: Kind
    # `#NUMBER`, a commit, or a title.
    id: str
    title: str
    # What asks for it.
    source: str
    state: State
    detail: str
    # The waiver's reason.
    waiver: str | None = None

    @property
    def blocks(self) -> bool:
        return self.state not in ("done", "waived")


class Readiness(NamedTuple):
    branch: Ref
    items: list[Item]
    notes: list[str]

    @property
    def ready(self) -> bool:
        return not any(item.blocks for item in self.items)


def status(
    folder: Path,
    *,
    branch: str = "HEAD",
    milestone: str | None = None,
    labels: Sequence[str] = (),
    github: GitHubOptions | None = None,
    progress: Progress = quiet,
) -> Readiness:
    with open_project(folder, github, progress) as (repo, settings, site):
        ref = find_branch(repo, branch, "--branch")
        config, notes = _with_branchs_own(repo, ref, settings.release), list[str]()
        milestone = milestone or config.milestone
        if milestone or labels or config.blocker_labels or config.backport_labels:
            site.require("looking up labels or a milestone")
        survey = _Survey(repo, site.api, ref)
        items = [Item("blocker", ref.name, "", "git", "unknown", lag.rstrip(".")) for lag in lag_notes(repo, ref)]
        items += survey.configured(config)
        if site.api:
            items += survey.on_github(site.api, config, labels, milestone, notes)
        else:
            read = "Only kfork.toml was read" if items else "Nothing was checked: kfork.toml lists nothing for it"
            notes.append(f"{read}, and GitHub was not asked, as {site.why_offline}.")
        # Of several verdicts on one thing, the worst holds.
        worst = {item.id: item for item in sorted(items, key=lambda item: item.blocks)}
        unique = [worst[name] for name in dict.fromkeys(item.id for item in items)]
        waivers = {survey.name_of(waiver): waiver.reason for waiver in config.waive if survey.concerns(waiver)}
        notes += (f"The waiver of {name} fits nothing." for name in waivers.keys() - {item.id for item in unique})
        waived = [
            i._replace(state="waived", waiver=waivers[i.id]) if i.blocks and i.id in waivers else i for i in unique
        ]
        return Readiness(ref, waived, notes)


def _with_branchs_own(repo: Repository, branch: Ref, here: ReleaseSettings) -> ReleaseSettings:
    """A list that is kept on the release branch counts from any checkout."""
    data = repo.objects.read_file(branch.commit, FILE_NAME)
    if not data or repo.find("HEAD") == branch.commit:
        return here
    own = parse_settings(data, f"{branch.name}:{FILE_NAME}").release
    return replace(
        here,
        milestone=own.milestone or here.milestone,
        blocker_labels=own.blocker_labels or here.blocker_labels,
        backport_labels=own.backport_labels or here.backport_labels,
        blocker=here.blocker + own.blocker,
        backport=here.backport + own.backport,
        waive=here.waive + own.waive,
    )


class _Survey(NamedTuple):
    repo: Repository
    github: GitHub | None
    branch: Ref

    def concerns(self, entry: ReleaseEntry) -> bool:
        if entry.branch != "**" and not self._is_a_branch():
            raise KforkError(
                f"kfork.toml has entries for certain branches, and {self.branch.name} is no branch",
                "Name the release branch with --branch.",
            )
        return fits_glob(self.branch.name, entry.branch, whole=True)

    def _is_a_branch(self) -> bool:
        return self.branch.name != "HEAD" and self.repo.has_branch(self.branch.name)

    def name_of(self, entry: ReleaseEntry) -> str:
        return short(self.repo.find(entry.commit) or entry.commit) if entry.commit else entry.name

    def configured(self, config: ReleaseSettings) -> Iterator[Item]:
        kinds: dict[Kind, Sequence[ReleaseEntry]] = {"blocker": config.blocker, "backport": config.backport}
        for kind, entries in kinds.items():
            for entry in filter(self.concerns, entries):
                title, verdict = entry.title or "", Verdict("open", "it stays open until it is removed or waived")
                if self.github and entry.number:
                    issue = self.github.issue(entry.number)
                    title, verdict = title or issue.title, self._judge(self.github, issue, is_wanted=kind == "backport")
                elif change := entry.pr or entry.commit:
                    verdict = judge_change(self.repo, None, change, self.branch)
                elif entry.issue:
                    verdict = Verdict("unknown", "only GitHub can tell whether it is closed")
                yield Item(kind, self.name_of(entry), title, "kfork.toml", *verdict)

    def on_github(
        self, github: GitHub, config: ReleaseSettings, labels: Sequence[str], milestone: str | None, notes: list[str]
    ) -> Iterator[Item]:
        def item(kind: Kind, issue: Issue, source: str) -> Item:
            return Item(kind, f"#{issue.number}", issue.title, source, *self._judge(github, issue))

        def spelt(names: Sequence[str] | None, default: Sequence[str]) -> list[str]:
            return [name.replace("{branch}", self.branch.name) for name in (default if names is None else names)]

        if not self._is_a_branch():
            raise KforkError(f"{self.branch.name} is no branch", "Name the release branch with --branch.")
        for label in spelt(labels or config.blocker_labels, _BLOCKER_LABELS):
            for issue in github.issues(state="open", labels=label):
                if not (milestone and issue.milestone and issue.milestone.title != milestone):
                    yield item("blocker", issue, f"label {label}")
        for issue in github.issues(state="all", milestone=str(github.milestone(milestone).number)) if milestone else ():
            if issue.state == "open" or issue.pull_request:
                yield item("blocker" if issue.state == "open" else "backport", issue, f"milestone {milestone}")
        for label in spelt(config.backport_labels, _BACKPORT_LABELS):
            for issue in github.issues(state="all", labels=label):
                yield item("backport", issue, f"label {label}")
        for pull in github.open_pulls(base=self.branch.name):
            says_so = re.search(r"(?i)back-?port|cherry.?pick", f"{pull.title} {pull.head.ref}")
            if pull.origins or says_so or pull.title.startswith(f"[{self.branch.name}]"):
                yield item("backport", pull, "a pull request to the branch")
            else:
                notes.append(f"#{pull.number} ({pull.title}) is open against the branch, and is taken for no backport.")

    def _judge(self, github: GitHub, issue: Issue, *, is_wanted: bool = False) -> Verdict:
        if issue.state == "open":
            return Verdict("open", "it is open")
        if issue.pull_request and github.pull(issue.number).merged_as:
            return judge_change(self.repo, github, issue.number, self.branch)
        if issue.pull_request or is_wanted:
            return Verdict("missing" if is_wanted else "done", "it was given up: closed without being merged")
        return Verdict("done", "it is closed")
