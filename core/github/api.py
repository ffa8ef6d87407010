"""The questions that kfork puts to GitHub, and the parts of the answers that it reads."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct, field

from ..errors import KforkError
from .pull_requests import numbers_in, picked_by_branch
from .transport import Answer, GitHubError, Transport

T = TypeVar("T")

_ORIGINS = re.compile(
    r"^\W*(?:this is an? )?(?:automated |manual |partial )?(?:cherry[ -]?pick|backport)(?:s| of):? ((?:#\d+[ ,]*)+)",
    re.IGNORECASE | re.MULTILINE,
)


class User(Struct, frozen=True):
    login: str


class Label(Struct, frozen=True):
    name: str


class Milestone(Struct, frozen=True):
    number: int
    title: str


class _Side(Struct, frozen=True):
    ref: str = ""


class _PullLink(Struct, frozen=True):
    merged_at: str | None = None


class Issue(Struct, frozen=True):
    number: int
    title: str = ""
    state: str = "open"
    body: str | None = None
    user: User | None = None
    labels: tuple[Label, ...] = ()
    milestone: Milestone | None = None
    html_url: str | None = None
    # Lists of issues hold pull requests too.
    pull_request: _PullLink | None = None

    @property
    def label_names(self) -> list[str]:
        return [label.name for label in self.labels]


class Pull(Issue, frozen=True):
    head: _Side = field(default_factory=_Side)
    base: _Side = field(default_factory=_Side)
    merged: bool = False
    merged_at: str | None = None
    # Before merging, this is only a trial merge.
    merge_commit_sha: str | None = None
    commits: int = 1

    @property
    def merged_as(self) -> str | None:
        return self.merge_commit_sha if self.merged or self.merged_at else None

    @property
    def origins(self) -> list[int]:
        """The pull requests that it says it is a backport of."""
        named = picked_by_branch(self.head.ref) or numbers_in(*_ORIGINS.findall(self.body or ""))
        return [number for number in named if number != self.number]


class GitHub:
    def __init__(self, transport: Transport, slug: str) -> None:
        self.slug = slug
        self._transport = transport
        self._root = f"{transport.url}/repos/{slug}"
        self._pulls: dict[int, Pull] = {}

    def close(self) -> None:
        self._transport.close()

    def pull(self, number: int) -> Pull:
        if number not in self._pulls:
            self._pulls[number] = _decode(self._transport.get(f"{self._root}/pulls/{number}"), Pull)
        return self._pulls[number]

    def issue(self, number: int) -> Issue:
        return _decode(self._transport.get(f"{self._root}/issues/{number}"), Issue)

    def merged_by(self, commit: str) -> list[Pull]:
        """The merged pull requests that brought a commit in. None for a commit that was never pushed."""
        try:
            return [pull for pull in self._list(f"commits/{commit}/pulls", Pull) if pull.merged_as]
        except GitHubError as error:
            if error.status != 422:
                raise
            return []

    def issues(self, **query: str) -> list[Issue]:
        return list(self._list("issues", Issue, **query))

    def open_pulls(self, **query: str) -> list[Pull]:
        return list(self._list("pulls", Pull, state="open", **query))

    def milestone(self, title: str) -> Milestone:
        for milestone in self._list("milestones", Milestone, state="all"):
            if milestone.title == title:
                return milestone
        raise KforkError(f"{self.slug} has no milestone `{title}`", "Give its title as GitHub shows it.")

    def open_pull_request(self, *, head: str, base: str, title: str, body: str) -> Pull:
        """One that is open already, as after a lost reply, is returned as it is."""
        if existing := self.open_pulls(head=head, base=base):
            return existing[0]
        request = {"head": head, "base": base, "title": title, "body": body}
        return _decode(self._transport.post(f"{self._root}/pulls", request), Pull)

    def _list(self, path: str, item: type[T], **query: str) -> Iterator[T]:
        generic: Any = list
        url: str | None = f"{self._root}/{path}?{urlencode({**query, 'per_page': 100})}"
        seen: set[str] = set()
        while url and url not in seen:
            seen.add(url)
            answer = self._transport.get(url)
            page: list[T] = _decode(answer, generic[item])
            yield from page
            url = answer.next_page


def _decode(answer: Answer, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(answer.body, type=shape)
    except msgspec.DecodeError as error:
        raise KforkError(f"the answer is not GitHub's: {error}", "Check the API's address (--github-url).") from error
