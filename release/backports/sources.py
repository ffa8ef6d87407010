"""Turning what the user names into the commits to pick, oldest first."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ...core.errors import KforkError
from ...core.git import Commit, Repository
from ...core.github.api import GitHub
from ...core.github.pull_requests import PICKED_FROM, PULL_MERGE, merged_title, own_pull_request
from ...core.sources import fits_glob
from ...core.text import listing, short
from ...rebase.ends import split_range


class Source(NamedTuple):
    # Each has its origin's id and one parent, and a tree without the paths that were not asked for.
    picks: list[Commit]
    # The pull requests that are taken whole.
    pulls: tuple[int, ...] = ()
    # Of the one pull request or commit, if that is all.
    title: str | None = None
    # The ids of the picks that lack some of their origin's paths.
    trimmed: frozenset[str] = frozenset()


def select(
    repo: Repository, github: GitHub | None, names: Sequence[str], only: Sequence[str] = (), paths: Sequence[str] = ()
) -> Source:
    """`paths` are globs from the repository's root."""
    parts = [_named(repo, github, name) for name in names]
    picks = list({pick.id: pick for part in parts for pick in part.picks}.values())
    source = Source(picks, tuple(n for part in parts for n in part.pulls), parts[0].title if len(parts) == 1 else None)
    if only:
        source = Source(_only(repo, picks, only))
    return _trimmed(repo, source, paths) if paths else source


def _named(repo: Repository, github: GitHub | None, name: str) -> Source:
    if number := re.fullmatch(r"#([0-9]{1,9})", name):
        return pull_request(repo, github, int(number[1]))
    if ".." not in name:
        if name.isdecimal() and repo.find(name) is None:
            raise KforkError(f"`{name}` names no commit", f"For a pull request, write --pr {name}.")
        return _commit(repo, repo.objects.commit(repo.resolve(name, "COMMIT")))
    base, tip = (repo.resolve(end, "COMMIT") for end in split_range(name, "COMMIT"))
    line = [_commit(repo, repo.objects.commit(commit)) for commit in repo.history.first_parents(tip, f"^{base}")]
    if not line:
        raise KforkError(f"{name} holds no commits", "Check that its ends are the right way round.")
    return Source([pick for part in line for pick in part.picks], tuple(n for part in line for n in part.pulls))


def _commit(repo: Repository, commit: Commit) -> Source:
    number = own_pull_request(commit.subject)
    pulls, title = (number,) if number else (), commit.subject
    if len(commit.parents) < 2:
        return Source([commit], pulls, title)
    if PULL_MERGE.match(title):
        title = merged_title(commit.text) or title
    return Source(_merged(repo, commit), pulls, title)


def _merged(repo: Repository, merge: Commit) -> list[Commit]:
    """Its own commits, for their authors and messages, if they make all of it. Otherwise the merge as one."""
    inner = [repo.objects.commit(c) for c in repo.history.commits(*merge.parents[1:], f"^{merge.parents[0]}")]
    plain = [commit for commit in inner if len(commit.parents) < 2]
    tree: str | None = repo.objects.parent_tree(merge)
    for commit in plain:
        picked = repo.merges.pick(commit, tree) if tree else None
        tree = picked.tree if picked and not picked.conflicts else None
    return plain if plain and tree == merge.tree else [replace(merge, parents=merge.parents[:1])]


def pull_request(repo: Repository, github: GitHub | None, number: int) -> Source:
    if github is None:
        return _commit(repo, _merge_in_log(repo, number))
    pull = github.pull(number)
    if pull.merged_as is None:
        raise KforkError(f"#{number} is not merged", "Wait until it is, or fetch it and name its commits.")
    found = repo.find(pull.merged_as)
    if found is None:
        raise KforkError(f"#{number} was merged as {short(pull.merged_as)}, which is not here", "Run `git fetch`.")
    last = repo.objects.commit(found)
    picks = _commit(repo, last).picks
    # A rebase merge leaves no mark in git, so GitHub is asked about each commit before its last.
    while len(last.parents) == 1 and len(picks) < pull.commits and picks[0].parents:
        if number not in (other.number for other in github.merged_by(picks[0].parents[0])):
            break
        picks.insert(0, repo.objects.commit(picks[0].parents[0]))
    return Source(picks, (number,), pull.title)


def _merge_in_log(repo: Repository, number: int) -> Commit:
    mentions = repo.history.log("--branches", "--remotes", "HEAD", "--fixed-strings", f"--grep=#{number}")
    found = [entry for entry in mentions if own_pull_request(entry.subject) == number]
    # A copy keeps its origin's subject.
    found = [entry for entry in found if not PICKED_FROM.search(entry.message)] or found
    # So does each rebase of a fork's patch.
    if found[1:] and (head := repo.find("HEAD")):
        found = [entry for entry in found if repo.history.is_ancestor(entry.id, head)] or found
    if not found:
        raise KforkError(
            f"no commit's subject says that it merges #{number}",
            "Run `git fetch`. A rebase merge leaves no number: set GH_TOKEN, or give its commits as a range.",
        )
    if len(found) > 1:
        names = listing([f"{short(entry.id)} ({entry.subject})" for entry in found])
        raise KforkError(f"several commits say that they merge #{number}: {names}", "Name one, or set GH_TOKEN.")
    return repo.objects.commit(found[0].id)


def _only(repo: Repository, picks: list[Commit], names: Sequence[str]) -> list[Commit]:
    wanted = {repo.resolve(name, "--only"): name for name in names}
    if strangers := [name for commit, name in wanted.items() if commit not in {pick.id for pick in picks}]:
        known = listing([short(pick.id) for pick in picks], 20)
        raise KforkError(f"--only: {strangers[0]} is not among the commits", f"They are {known}.")
    return [pick for pick in picks if pick.id in wanted]


def _trimmed(repo: Repository, source: Source, globs: Sequence[str]) -> Source:
    def fits(path: str, glob: str) -> bool:
        return glob == "." or fits_glob(path, glob)

    changed = {pick.id: repo.diffs.between(repo.objects.parent_tree(pick), pick.tree) for pick in source.picks}
    for glob in globs:
        if not any(fits(path, glob) for changes in changed.values() for path in changes):
            raise KforkError(f"--path: the commits change nothing at {glob}", "Name a file or folder that they change.")
    picks: list[Commit] = []
    trimmed: set[str] = set()
    for pick in source.picks:
        parent, changes = repo.objects.parent_tree(pick), changed[pick.id]
        kept = {path for path in changes if any(fits(path, glob) for glob in globs)}
        if kept != changes.keys():
            # Half of a move would lose the file, or double it.
            kept |= {end for move in repo.diffs.renames(parent, pick.tree).items() if kept & {*move} for end in move}
            trimmed.add(pick.id)
        picks.append(replace(pick, tree=repo.objects.edit_tree(parent, {path: changes[path].new for path in kept})))
    return Source(picks, (), source.title, frozenset(trimmed)) if trimmed else source
