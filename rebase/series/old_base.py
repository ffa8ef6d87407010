"""Inferring the old base, the upstream commit that a fork's series starts from, when the user does not name it.

The merge base with the new tag is often too early. Upstream tags its patch releases on a release branch, which the
next minor release does not contain:

    --- v1.32.0 ------------------------- v1.33.0      upstream's main branch; the merge base is v1.32.0
           '--- v1.32.1 --- v1.32.2                    upstream's release branch; the old base is v1.32.2
                               '--- A --- B            the fork

Too early a guess replays some of upstream's commits, but too late a guess would lose patches. So every rule here gives
up when in doubt.

In this file, a "release tag" is a git tag, and a "tagged patch" has a tag such as `UPSTREAM: <carry>:` in its subject.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...core.git import Commit, LogEntry, Repository, person
from ...core.github.pull_requests import own_pull_request
from ...core.go import mod as gomod
from ...core.notes import Note
from ...core.text import short
from ...core.versions import RELEASE_TAG
from ..model import Ref
from . import messages
from .subject_tags import TagReader

# A word in the name or the address of a bot, as in "Kubernetes Prow Robot" and "Kubernetes Publisher".
_BOT = re.compile(rb"\b(?:bot|robot|publisher)\b", re.IGNORECASE)
# A service has one name in all repositories, so its commit may as well be the fork's.
_SERVICE = re.compile(rb"dependabot|renovate|github-actions|mergify|snyk|konflux", re.IGNORECASE)
# What comes before the version in the release tags of most upstreams.
_USUAL_TAG_PREFIXES = ("", "v", "kubernetes-")
# The trailer of the merge commit that `--merge` makes, which names its second parent. Forks have stored it.
REBASED_ONTO = "Rebased-onto: "


class InferredBase(NamedTuple):
    """An old base, and how it was found."""

    old_base: Ref
    inference: Note


def infer_old_base(
    repo: Repository, branch: Ref, onto: Ref, merge_bases: list[str], reader: TagReader, known: Sequence[Ref] = ()
) -> InferredBase:
    """Infer the old base for a rebase of `branch` onto `onto`, given the merge bases of the two.

    It is the newest of what the branch's history suggests, what its last rebase with `--merge` went onto, and the
    commits that are `known` to be upstream's.
    """
    repo.history.prefetch_log(*_rebase_merges(branch, onto))
    merge_base, *others = merge_bases
    if others:
        merge_base = min(merge_bases, key=lambda commit: _commits_since(repo, commit, branch))
    best = _guess(repo, merge_base, branch, onto, reader, known)
    for certain in _certain_bases(repo, merge_base, branch, onto, reader, known):
        is_better_name = certain.old_base.commit == best.old_base.commit and best.old_base == _unnamed(
            best.old_base.commit
        )
        if is_better_name or (
            certain.old_base.commit != best.old_base.commit
            and repo.history.is_ancestor(best.old_base.commit, certain.old_base.commit)
        ):
            best = certain
    return best


def _certain_bases(
    repo: Repository, merge_base: str, branch: Ref, onto: Ref, reader: TagReader, known: Sequence[Ref]
) -> Iterator[InferredBase]:
    """Yield the commits of the branch that are upstream's beyond doubt."""
    if known:
        own = {merge_base, *repo.history.commits(branch.commit, f"^{onto.commit}")}
        yield from (
            InferredBase(ref, messages.BASE_IS_UPSTREAMS(branch=branch.name)) for ref in known if ref.commit in own
        )
    merges = repo.history.log(*_rebase_merges(branch, onto))
    for entry in merges[:1]:
        merge = repo.objects.commit(entry.id)
        name = entry.message.rpartition(f"\n{REBASED_ONTO}")[2].partition("\n")[0].strip()
        base = repo.objects.commit(merge.parents[1])
        if name and merge.tree == base.tree and not _has_own_patches(repo, Ref(name, base.id), onto, reader):
            yield InferredBase(Ref(name, base.id), messages.BASE_IS_LAST_REBASE(merge=merge.id))


def _has_own_patches(repo: Repository, base: Ref, onto: Ref, reader: TagReader) -> bool:
    """Return whether the last rebase went onto patches of the fork, such as a branch that prepares for a new tag.

    If upstream tags its commits too, it is a fork itself, and the patches are its own.
    """
    if RELEASE_TAG.fullmatch(base.name) or not _has_tagged_patch(
        repo.history.log(base.commit, f"^{onto.commit}"), reader
    ):
        return False
    return not _has_tagged_patch(repo.history.log(onto.commit, f"^{base.commit}"), reader)


def _rebase_merges(branch: Ref, onto: Ref) -> tuple[str, ...]:
    """Return the revisions that select the merges which `--merge` has made on a branch, the newest first."""
    return "--merges", "--topo-order", f"--grep=^{REBASED_ONTO}", branch.commit, f"^{onto.commit}"


def _guess(
    repo: Repository, merge_base: str, branch: Ref, onto: Ref, reader: TagReader, known: Sequence[Ref]
) -> InferredBase:
    """Return the first of these that exists: upstream's newest release tag above the merge base, the end of a run of
    commits by upstream's bot above it, and the merge base itself. If upstream's tags are `known`, no other counts.
    """
    upstreams = {merge_base, *(ref.commit for ref in known)}
    releases = [one for one in _releases_from(repo, merge_base, branch, onto) if not known or one.commit in upstreams]
    if release := _newest_upstream_release(repo, releases, merge_base, branch, onto, reader):
        return InferredBase(release, messages.BASE_IS_RELEASE_TAG(branch=branch.name))
    if commit := _last_bot_commit(repo, merge_base, branch, onto, reader):
        return InferredBase(_unnamed(commit), messages.BASE_IS_LAST_BOT_COMMIT())
    for release in releases:
        if release.commit == merge_base:
            return InferredBase(release, messages.BASE_IS_MERGE_BASE(branch=branch.name, onto=onto.name))
    return InferredBase(_unnamed(merge_base), messages.BASE_IS_UNTAGGED_MERGE_BASE(branch=branch.name, onto=onto.name))


def newest_release(repo: Repository, tip: str, reader: TagReader) -> Ref | None:
    """Return upstream's release tag with the highest version that `tip` contains, if there is one.

    A release tag on a tagged patch, or on a child of one such as its merge, is the fork's own and does not count.
    """
    names = [name for name in repo.history.tags(merged_into=tip) if RELEASE_TAG.fullmatch(name)]
    for name in sorted(names, key=_version_order, reverse=True):
        commit = repo.objects.commit(repo.resolve(f"refs/tags/{name}", "the base"))
        if not _has_tagged_patch(map(repo.objects.commit, (commit.id, *commit.parents)), reader):
            return Ref(name, commit.id)
    return None


def base_of_series(repo: Repository, tip: str, floor: Ref | None, reader: TagReader) -> Ref | None:
    """Return the commit that the tagged patches in floor..tip start from, or None if there is no such patch.

    `floor` is a commit known to be upstream's, usually `newest_release`. It may be far too early, because a fork's
    clone often lacks upstream's newer tags. So the result is the last pull request that was merged between it and the
    first tagged patch. If there is none, the result is where that patch's first-parent line leaves the history of
    `floor` or, without a floor, the patch's parent.
    """
    excluded = [f"^{floor.commit}"] if floor else []
    oldest_first = reversed(repo.history.log("--topo-order", tip, *excluded))
    first_patch = next((entry.id for entry in oldest_first if is_tagged_patch(entry.subject, reader)), None)
    if first_patch is None:
        return None
    # From the first patch down to just above the floor.
    first_parents = repo.history.log("--first-parent", first_patch, *excluded)
    base = next((entry.id for entry in first_parents[1:] if own_pull_request(entry.subject)), None)
    if base is None:
        lowest = repo.objects.commit(first_parents[-1].id if floor else first_patch)
        if not lowest.parents:
            return floor
        base = lowest.parents[0]
    return floor if floor and floor.commit == base else _unnamed(base)


def _releases_from(repo: Repository, merge_base: str, branch: Ref, onto: Ref) -> list[Ref]:
    """Return the release tags in the branch, at or above the merge base, that could be earlier releases than `onto`."""
    releases: list[Ref] = []
    for name in sorted(repo.history.tags(merged_into=branch.commit, containing=merge_base)):
        if _could_precede(name, onto.name) and (commit := repo.find(f"refs/tags/{name}")):
            releases.append(Ref(name, commit))
    return releases


def _newest_upstream_release(
    repo: Repository, releases: list[Ref], merge_base: str, branch: Ref, onto: Ref, reader: TagReader
) -> Ref | None:
    """Return the release above the merge base that is nearest to the branch's tip and is not the fork's own."""
    candidates = [release for release in releases if release.commit not in (merge_base, branch.commit)]
    if not candidates:
        return None
    earlier = [name for name in repo.history.tags(merged_into=merge_base) if _could_precede(name, onto.name)]
    for release in sorted(candidates, key=lambda release: _commits_since(repo, release.commit, branch)):
        # Upstream's versions only go up, but a fork's own v0.1.0 can sit above upstream's v1.32.0.
        if not all(_could_precede(name, release.name) for name in earlier):
            continue
        if not _has_tagged_patch(repo.history.log(release.commit, f"^{onto.commit}"), reader):
            return release
    return None


def _last_bot_commit(repo: Repository, merge_base: str, branch: Ref, onto: Ref, reader: TagReader) -> str | None:
    """Find the end of upstream's release branch without the help of release tags.

    A bot makes every first-parent commit of that branch, and of upstream's main branch too. So return the end of the
    run of that bot's commits that starts at the merge base, but only if a tagged patch comes right after it.
    """

    def first_parents(tip: Ref) -> list[Commit]:
        return [repo.objects.commit(commit) for commit in repo.history.first_parents(tip.commit, f"^{merge_base}")]

    commits = first_parents(branch)
    if not commits or not _bots(commits[0]):
        return None
    upstream_bots = {bot for commit in first_parents(onto) for bot in _bots(commit)}
    end = merge_base
    for commit in commits:
        # This is the commit itself and, for a merge, the commits that it brought in.
        if _has_tagged_patch(repo.history.log(commit.id, f"^{end}", f"^{merge_base}"), reader):
            break
        if not _bots(commit) & upstream_bots:
            return None
        end = commit.id
    if end in (merge_base, branch.commit) or not repo.history.is_ancestor(merge_base, end):
        return None
    return end


def _bots(commit: Commit) -> set[bytes]:
    """Return those of a commit's author and committer that look like one project's own bot."""
    identities = (commit.author, commit.committer)
    return {person(identity) for identity in identities if _BOT.search(identity) and not _SERVICE.search(identity)}


def _has_tagged_patch(commits: Iterable[Commit | LogEntry], reader: TagReader) -> bool:
    return any(is_tagged_patch(commit.subject, reader) for commit in commits)


def is_tagged_patch(subject: str, reader: TagReader) -> bool:
    """Return whether a subject marks its commit as the fork's. A fixup does not, as upstreams merge stray ones too."""
    return reader.read(subject).kind not in ("untagged", "fixup")


def _could_precede(tag: str, later: str) -> bool:
    """Return whether `tag` is spelt like an upstream release that is not newer than `later`.

    So v1.32.2 could precede v1.33.0, but v1.34.0, v1.32.2-k3s1 and chart-1.0.0 could not. If `later` is a commit or
    a branch, such as main, upstream/v1.33 or release-1.33, any release tag with a usual prefix could.
    """
    old = RELEASE_TAG.fullmatch(tag)
    if old is None:
        return False
    new = RELEASE_TAG.fullmatch(later.removeprefix("refs/tags/"))
    if new is None or "/" in new["prefix"] or new["prefix"].startswith("release"):
        return old["prefix"] in _USUAL_TAG_PREFIXES
    return old["prefix"] == new["prefix"] and _version_numbers(old["version"]) <= _version_numbers(new["version"])


def _version_numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _version_order(tag: str) -> gomod.Order:
    """Return a key that sorts release tags by version, whatever their prefix, with a prerelease before its release."""
    return gomod.order("v" + re.sub(r"^\D*", "", tag)) or ()


def _commits_since(repo: Repository, commit: str, branch: Ref) -> int:
    """Count the commits of the branch that `commit` does not contain."""
    return repo.history.count(branch.commit, f"^{commit}")


def _unnamed(commit: str) -> Ref:
    """Return a Ref for a commit that has no name but its id."""
    return Ref(short(commit), commit)
