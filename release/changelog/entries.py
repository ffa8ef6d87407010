"""From the commits of a range to one entry for each pull request."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ...core.errors import KforkError
from ...core.git import Commit, LogEntry, Repository
from ...core.github.api import GitHub, Pull
from ...core.github.pull_requests import (
    PICKED_FROM,
    PULL_MERGE,
    SQUASHED,
    merged_title,
    origin_pull_requests,
    own_pull_request,
)
from ...core.github.transport import GitHubError
from ..backports.planning import branch_prefix
from .blocks import note_blocks, says_none, without_action_prefix
from .model import Direct, Note, Omitted

_BOT = re.compile(r"(?:^|[\s_\[-])(?:ro)?bot\]?$", re.IGNORECASE)
_GITHUB = b"<noreply@github.com>"
_CO_AUTHOR = re.compile(r"^Co-authored-by: *(.+?) *<", re.IGNORECASE | re.MULTILINE)
_RELEASE_PREFIX = re.compile(r"^\[release[^\]]*\]:? *", re.IGNORECASE)


class _Wording(NamedTuple):
    # None if nothing is written, and empty for a pull request that wants no note.
    text: str | None
    reason: str = ""


def landings(repo: Repository, new: str, excluded: Sequence[str]) -> list[Commit]:
    """The first-parent line, oldest first. Merges are walked into, for the pull requests behind them."""
    order = {commit: n for n, commit in enumerate(repo.history.commits(new, *(f"^{other}" for other in excluded)))}
    # Each with whether it is inside another pull request.
    waiting, seen = [(new, False)], set[str]()
    found: list[Commit] = []
    while waiting:
        name, is_inside = waiting.pop()
        if name in order and name not in seen:
            seen.add(name)
            commit = repo.objects.commit(name)
            number, is_merge = own_pull_request(commit.subject), len(commit.parents) > 1
            # A feature branch collects pull requests of its own. A copy has the number too, but not GitHub's hand.
            is_nested = number and (is_merge or _GITHUB in commit.committer)
            found += [commit] if (is_nested if is_inside else number or not is_merge) else []
            # A side whose tree the merge does not use brought nothing in.
            whole = [parent for parent in commit.parents if repo.objects.commit(parent).tree == commit.tree]
            if number:
                waiting[:0] = ((parent, True) for parent in commit.parents[1:])
            waiting += (
                (parent, is_inside) for parent in (commit.parents[:1] if number else whole[:1] or commit.parents)
            )
    return sorted(found, key=lambda commit: order[commit.id])


class Entries:
    def __init__(self, repo: Repository, github: GitHub | None) -> None:
        self._repo = repo
        self._github = github

    def of(self, commits: Sequence[Commit]) -> Iterator[Note | Omitted | Direct]:
        groups: dict[int, list[Commit]] = {}
        ids = {commit.id for commit in commits}
        for commit in commits:
            if number := self._number(commit, ids):
                groups.setdefault(number, []).append(commit)
            else:
                yield Direct(commit.id, self._plain(commit.subject), self._author([commit]))
        for number, group in groups.items():
            note = self._from_git(number, group)
            yield self._from_github(self._github, note, group) if self._github else note

    def _number(self, commit: Commit, ids: Set[str]) -> int | None:
        number = own_pull_request(commit.subject)
        if self._github is None:
            return number
        try:
            if number and self._github.pull(number).merged_as == commit.id:
                return number
        except GitHubError as error:
            if error.status != 404 or not self._is_an_issue(self._github, number):
                raise KforkError(f"{commit.id[:10]} ({commit.subject}): {error.cause}", error.hint) from error
            number = None
        # A copy that a rebase merge brought in still ends in its origin's number.
        try:
            return next((pull.number for pull in self._github.merged_by(commit.id) if pull.merged_as in ids), number)
        except GitHubError as error:
            if error.status != 404 or number is None:
                raise
            return number

    def _is_an_issue(self, github: GitHub, number: int | None) -> bool:
        with suppress(GitHubError):
            return number is not None and github.issue(number).pull_request is None
        return False

    def _inside(self, group: Sequence[Commit]) -> list[Commit]:
        """The commits that people wrote."""
        merges = [commit for commit in group if len(commit.parents) > 1]
        inner = (self._repo.history.commits("--no-merges", merge.id, f"^{merge.parents[0]}") for merge in merges)
        return [self._repo.objects.commit(commit) for some in inner for commit in some] or list(group)

    def _picked_from(self, commits: Sequence[Commit]) -> list[Commit]:
        named = (self._repo.find(origin) for commit in commits for origin in PICKED_FROM.findall(commit.text))
        return [self._repo.objects.commit(origin) for origin in named if origin]

    def _author(self, commits: Sequence[Commit]) -> str:
        names = [c.decode(c.author).partition("<")[0].strip() for c in (*self._picked_from(commits), *commits)]
        helpers = [name for commit in commits for name in _CO_AUTHOR.findall(commit.text)]
        # A bot that squashes a backport names the commits' author as its co-author.
        return next((name for name in (*names, *helpers) if not _BOT.search(name)), [*helpers, *names][0])

    def _plain(self, title: str) -> str:
        return _RELEASE_PREFIX.sub("", title.removeprefix(branch_prefix(self._repo, title))).strip()

    def _from_git(self, number: int, group: Sequence[Commit]) -> Note:
        last, inside = group[-1], self._inside(group)
        title = SQUASHED.sub("", last.subject)
        if PULL_MERGE.match(title):
            title = merged_title(last.text) or inside[0].subject
        origins = origin_pull_requests(LogEntry(last.id, last.subject, last.text))
        origins += filter(None, (own_pull_request(origin.subject) for origin in self._picked_from(inside)))
        others = tuple(origin for origin in dict.fromkeys(origins) if origin != number)
        return Note(number, (), self._plain(title), self._author(inside), title, origins=others, commit=last.id)

    def _from_github(self, github: GitHub, note: Note, group: Sequence[Commit]) -> Note | Omitted:
        pull = github.pull(note.pr)
        origins = pull.origins or list(note.origins)
        if not origins:
            picked = self._picked_from(self._inside(group))
            origins = [merged.number for commit in picked for merged in github.merged_by(commit.id)[:1]]
        own, chains = _wording(pull), list[list[Pull]]()
        for origin in (origin for origin in dict.fromkeys(origins) if origin != note.pr):
            try:
                chains.append(_chain(github, origin, {note.pr}))
            except GitHubError as error:
                # In a fork, the number is often upstream's.
                if error.status != 404 or own.text is None:
                    hint = f"{error.hint} If that is another repository's number, give #{note.pr} a note of its own."
                    raise KforkError(f"#{note.pr} is a backport of #{origin}: {error.cause}", hint) from error
        inherited = [next((w for w in map(_wording, chain) if w.text is not None), own) for chain in chains]
        wordings = [own] if own.text is not None or not chains else inherited
        text = "\n".join(dict.fromkeys(wording.text for wording in wordings if wording.text))
        sources = [pull, *(origin for chain in chains for origin in chain)]
        is_urgent = any("release-note-action-required" in source.label_names for source in sources)
        if not text and all(wording.reason for wording in wordings) and not is_urgent:
            return Omitted(note.pr, pull.title, wordings[0].reason)
        text, says_urgent = without_action_prefix(text)
        logins = [source.user.login for source in (*(chain[-1] for chain in chains), *sources) if source.user]
        return replace(
            note,
            kinds=_labelled(sources, "kind/"),
            text=text or self._plain(pull.title),
            author=next((login for login in logins if not _BOT.search(login)), [*logins, "ghost"][0]),
            title=pull.title,
            text_from="title" if not text else "note" if own.text else "origin",
            action_required=is_urgent or says_urgent,
            sigs=_labelled(sources, "sig/"),
            origins=tuple(chain[0].number for chain in chains),
        )


def _chain(github: GitHub, number: int, seen: set[int]) -> list[Pull]:
    """A pull request, then the one that it is a backport of, and so on."""
    pull = github.pull(number)
    earlier = [origin for origin in pull.origins if origin not in seen]
    return [pull, *(_chain(github, earlier[0], seen | {number}) if earlier else ())]


def _wording(pull: Pull) -> _Wording:
    blocks = note_blocks(pull.body)
    if written := [block for block in blocks if block and not says_none(block)]:
        return _Wording("\n".join(dict.fromkeys(written)))
    if any(blocks):
        return _Wording("", "its note is NONE")
    if "release-note-none" in pull.label_names or re.search(r"(?m)^/release-note-none\s*$", pull.body or ""):
        return _Wording("", "it is marked release-note-none")
    return _Wording(None, "its note is empty" if blocks else "")


def _labelled(sources: Sequence[Pull], prefix: str) -> tuple[str, ...]:
    """The backport's own labels of a family, else those of its origins."""
    names = [[name.removeprefix(prefix) for name in pull.label_names if name.startswith(prefix)] for pull in sources]
    return tuple(dict.fromkeys(names[0] or (name for some in names for name in some)))
