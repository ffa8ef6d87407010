"""Turning what the user names into the commits to pick, oldest first."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...core.git import Commit, Repository
from ...core.github.api import GitHub
from ...core.github.pull_requests import PICKED_FROM, PULL_MERGE, merged_title, own_pull_request
from ...core.globs import matches_glob
from ...core.text import listing, short
from ...rebase.internal import split_range
from . import messages
from .range_merges import picks_within_range

# The trailer of a backport that has only some of its original's files.
PICKED_PATHS = "Picked-paths: "

_MAX_LISTED = 20


class Whole(NamedTuple):
    """A pull request or a merge that is selected as its several commits."""

    # The ids of those commits.
    commits: tuple[str, ...]
    # All of its change, as one commit with the id of the merge, or else of its last commit.
    net: Commit


class Selection(NamedTuple):
    """The commits that the user selected, and what they amount to."""

    # Each has its original's id and one parent. Its tree has only the changes to the paths that were asked for.
    picks: list[Commit]
    # The pull requests that are taken whole.
    pulls: tuple[int, ...] = ()
    # The title of the pull request or the commit, if just one was named.
    title: str | None = None
    # The ids of the picks that lack some of their original's paths.
    trimmed: frozenset[str] = frozenset()
    # The number of each pick's pull request, by the pick's id, where that is known.
    pull_of: Mapping[str, int] = {}
    wholes: tuple[Whole, ...] = ()
    # The ids of the picks that stand for all the commits of one of the `wholes`.
    as_one: frozenset[str] = frozenset()


def select(
    repo: Repository, github: GitHub | None, names: Sequence[str], only: Sequence[str] = (), paths: Sequence[str] = ()
) -> Selection:
    """Resolve commits, ranges and `#NUMBER`s to the commits to pick.

    `only` narrows them to some commits, and `paths` to the files that match these globs from the repository's root.
    """
    parts = [_named(repo, github, name) for name in names]
    selection = _joined(parts)._replace(title=parts[0].title if len(parts) == 1 else None)
    if len(parts) > 1:
        selection = selection._replace(picks=_ancestors_first(repo, selection.picks))
    if only:
        selection = Selection(_only(repo, selection.picks, only), pull_of=selection.pull_of)
    return _trimmed(repo, selection, paths) if paths else selection


def _joined(parts: Sequence[Selection]) -> Selection:
    """Join selections, keeping a commit that several have at its first place."""
    picks = list({pick.id: pick for part in parts for pick in part.picks}.values())
    pull_of = {commit: number for part in parts for commit, number in part.pull_of.items()}
    wholes = tuple(whole for part in parts for whole in part.wholes)
    return Selection(picks, tuple(number for part in parts for number in part.pulls), pull_of=pull_of, wholes=wholes)


def _ancestors_first(repo: Repository, picks: Sequence[Commit]) -> list[Commit]:
    """Move each pick in front of those that were made on top of it. A revert that came first would change nothing."""
    ids = [pick.id for pick in picks]
    older = repo.history.common_ancestor(ids)
    line = repo.history.commits(*ids, *(("--not", f"{older}^@") if older else ()))
    rank = {commit: at for at, commit in enumerate(line)}
    ordered: list[Commit] = []
    for pick in picks:
        later = (at for at, other in enumerate(ordered) if rank[other.id] > rank[pick.id])
        place = next((at for at in later if repo.history.is_ancestor(pick.id, ordered[at].id)), len(ordered))
        ordered.insert(place, pick)
    return ordered


def _whole(picks: list[Commit], number: int | None, title: str, net: Commit) -> Selection:
    """Select all the commits of the change `net`, which is the pull request `number` if that is known."""
    wholes = (Whole(tuple(pick.id for pick in picks), net),) if len(picks) > 1 else ()
    if not number:
        return Selection(picks, (), title, wholes=wholes)
    return Selection(picks, (number,), title, pull_of={pick.id: number for pick in picks}, wholes=wholes)


def _named(repo: Repository, github: GitHub | None, name: str) -> Selection:
    """Resolve one commit, range or `#NUMBER`."""
    if number := re.fullmatch(r"#([0-9]{1,9})", name):
        return pull_request(repo, github, int(number[1]))
    if ".." not in name:
        if name.isdecimal() and repo.find(name) is None:
            raise messages.NUMBER_IS_NO_COMMIT(name=name)
        return _commit(repo, repo.objects.commit(repo.resolve(name, "COMMIT")))
    base, tip = (repo.resolve(end, "COMMIT") for end in split_range(name, "COMMIT"))
    if repo.is_shallow():
        _require_parents(repo, repo.history.commits(tip, f"^{base}"))
    line: list[Selection] = []
    for commit in map(repo.objects.commit, repo.history.first_parents(tip, f"^{base}")):
        if (part := picks_within_range(repo, commit, base)) is None:
            line.append(_commit(repo, commit))
        else:
            line = [*([] if part.has_earlier else line), Selection(part.picks)]
    selection = _joined(line)
    if not selection.picks:
        raise messages.EMPTY_RANGE(name=name)
    return selection


def _commit(repo: Repository, commit: Commit) -> Selection:
    """Select a commit or, for a merge, what it merged."""
    number = own_pull_request(commit.subject)
    title = commit.subject
    _require_parents(repo, [commit.id])
    if len(commit.parents) < 2:
        return _whole([commit], number, title, commit)
    if PULL_MERGE.match(title):
        title = merged_title(commit.text) or title
    return _whole(_merged(repo, commit), number, title, replace(commit, parents=commit.parents[:1]))


def _require_parents(repo: Repository, commits: Iterable[str]) -> None:
    """Raise an error if a shallow clone ends at one of the commits, which would then seem to add every file."""
    if cut := next((commit for commit in commits if commit in repo.objects.boundary), None):
        raise messages.HISTORY_CUT(commit=cut)


def _merged(repo: Repository, merge: Commit) -> list[Commit]:
    """Return the commits that a merge brought in, which keeps their authors and messages.

    If they do not add up to the merge's whole change, return the merge itself, as a commit on its first parent.
    """
    inner = [repo.objects.commit(c) for c in repo.history.commits(*merge.parents[1:], f"^{merge.parents[0]}")]
    plain = [commit for commit in inner if len(commit.parents) < 2]
    as_one = [replace(merge, parents=merge.parents[:1])]
    tree = repo.objects.parent_tree(merge)
    if any(commit.id in repo.objects.boundary for commit in inner):
        # The clone does not show where the merged branch began, but it has the merge's whole change.
        return as_one
    for commit in plain:
        picked = repo.merges.pick(commit, tree)
        if picked.conflicts:
            return as_one
        tree = picked.tree
    return plain if plain and tree == merge.tree else as_one


def pull_request(repo: Repository, github: GitHub | None, number: int) -> Selection:
    """Select a merged pull request's commits, by asking GitHub or, without it, by searching the log."""
    if github is None:
        return _commit(repo, _merge_in_log(repo, number))
    pull = github.pull(number)
    if pull.merged_as is None:
        raise messages.PULL_NOT_MERGED(number=number)
    found = repo.find(pull.merged_as)
    if found is None:
        raise messages.PULL_NOT_FETCHED(number=number, commit=pull.merged_as)
    last = repo.objects.commit(found)
    picks = _commit(repo, last).picks
    # A rebase merge leaves no mark in git, so GitHub is asked about each commit before its last.
    while len(last.parents) == 1 and len(picks) < pull.commits and picks[0].parents:
        if number not in (other.number for other in github.merged_by(picks[0].parents[0])):
            break
        picks.insert(0, repo.objects.commit(picks[0].parents[0]))
    _require_parents(repo, (pick.id for pick in picks))
    parents = last.parents[:1] if len(last.parents) > 1 else picks[0].parents
    return _whole(picks, number, pull.title, replace(last, parents=parents))


def _merge_in_log(repo: Repository, number: int) -> Commit:
    """Find the one commit whose subject says that it merges or squashes a pull request."""
    mentions = repo.history.log("--branches", "--remotes", "HEAD", "--fixed-strings", f"--grep=#{number}")
    # The original of a copy may be on no branch, as when upstream is fetched by its tags.
    originals = [one for entry in mentions for one in PICKED_FROM.findall(entry.message) if repo.find(one)]
    mentions += repo.history.log("--no-walk", *originals) if originals else ()
    found = list({entry.id: entry for entry in mentions if own_pull_request(entry.subject) == number}.values())
    if not found:
        raise (messages.PULL_BEYOND_HISTORY if repo.is_shallow() else messages.PULL_NOT_IN_LOG)(number=number)
    # A copy keeps its origin's subject.
    ids = {entry.id for entry in found}
    found = [entry for entry in found if ids.isdisjoint(PICKED_FROM.findall(entry.message))]
    if part := next((entry for entry in found if f"\n{PICKED_PATHS}" in entry.message), None):
        raise messages.PULL_ONLY_IN_PART(number=number, commit=part.id)
    # So does each rebase of a fork's patch. Any of those will do, but only if all make the very same change.
    head = repo.find("HEAD")
    found.sort(key=lambda entry: not (head and repo.history.is_ancestor(entry.id, head)))
    chosen, *others = (repo.objects.commit(entry.id) for entry in found)
    if not all(_gives(repo, other, chosen) for other in others):
        commits = [f"{short(entry.id)} ({entry.subject})" for entry in found]
        raise messages.PULL_AMBIGUOUS(number=number, commits=commits)
    return chosen


def _gives(repo: Repository, commit: Commit, other: Commit) -> bool:
    """Return whether git's replay of a commit on another's first parent gives exactly that other's tree."""
    parent_tree = repo.objects.parent_tree
    merge = repo.merges.plain(parent_tree(commit), parent_tree(other), commit.tree)
    return not merge.conflicts and merge.tree == other.tree


def _only(repo: Repository, picks: list[Commit], names: Sequence[str]) -> list[Commit]:
    """Keep just the picks that are named."""
    wanted = {repo.resolve(name, "--only"): name for name in names}
    if unknown := [name for commit, name in wanted.items() if commit not in {pick.id for pick in picks}]:
        known = listing([short(pick.id) for pick in picks], _MAX_LISTED)
        raise messages.ONLY_NOT_SELECTED(name=unknown[0], commits=known)
    return [pick for pick in picks if pick.id in wanted]


def _trimmed(repo: Repository, selection: Selection, globs: Sequence[str]) -> Selection:
    """Take out of each pick its changes to the paths that match no glob."""

    def matches(path: str, glob: str) -> bool:
        return glob == "." or matches_glob(path, glob)

    changed = {pick.id: repo.diffs.between(repo.objects.parent_tree(pick), pick.tree) for pick in selection.picks}
    for glob in globs:
        if not any(matches(path, glob) for changes in changed.values() for path in changes):
            raise messages.PATH_NOT_CHANGED(glob=glob)
    picks: list[Commit] = []
    trimmed: set[str] = set()
    for pick in selection.picks:
        parent = repo.objects.parent_tree(pick)
        changes = changed[pick.id]
        kept = {path for path in changes if any(matches(path, glob) for glob in globs)}
        if kept != changes.keys():
            # Half of a move would lose the file, or double it.
            kept |= {end for move in repo.diffs.renames(parent, pick.tree).items() if kept & {*move} for end in move}
            trimmed.add(pick.id)
        picks.append(replace(pick, tree=repo.objects.edit_tree(parent, {path: changes[path].new for path in kept})))
    return selection._replace(picks=picks, pulls=(), trimmed=frozenset(trimmed)) if trimmed else selection
