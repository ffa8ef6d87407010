"""Inferring --from. Too early a guess replays some of upstream's commits; too late a guess would lose patches."""

import re
from typing import NamedTuple

from ...core.git import Commit, Repository, person
from ...core.github.pull_requests import own_pull_request
from ...core.go import mod as gomod
from ...core.text import short
from ...core.versions import RELEASE_TAG
from ..model import Ref
from .subject_tags import TagReader

_BOT = re.compile(rb"\b(?:bot|robot|publisher)\b", re.IGNORECASE)


class Inference(NamedTuple):
    old_base: Ref
    how: str


def infer_old_base(repo: Repository, branch: Ref, onto: Ref, merge_bases: list[str], reader: TagReader) -> Inference:
    def distance(commit: str) -> int:
        return repo.history.count(branch.commit, f"^{commit}")

    shared = min(merge_bases, key=distance)
    names = sorted(repo.history.tags(merged_into=branch.commit, containing=shared))
    tags = [Ref(name, commit) for name in names if (commit := repo.find(f"refs/tags/{name}"))]
    releases = [tag for tag in tags if _could_precede(tag.name, onto.name)]
    # Patch releases are tagged on a release branch, which the next minor release does not contain.
    for tag in sorted(releases, key=lambda tag: distance(tag.commit)):
        if tag.commit == shared:
            break
        beyond = repo.history.log(tag.commit, f"^{onto.commit}")
        # A fork's own v0.1.0 can sit above upstream's v1.32.0.
        older = [name for name in repo.history.tags(merged_into=shared) if _could_precede(name, onto.name)]
        in_order = all(_could_precede(name, tag.name) for name in older)
        if in_order and tag.commit != branch.commit and not any(is_forks(entry.subject, reader) for entry in beyond):
            return Inference(tag, f"the newest release tag in {branch.name}")
    if found := _release_branch_end(repo, shared, branch, onto, reader):
        return found
    how = f"the newest commit that {branch.name} shares with {onto.name}"
    if tag := next((tag for tag in releases if tag.commit == shared), None):
        return Inference(tag, how)
    return Inference(
        Ref(short(shared), shared),
        f"{how}; if the fork rests on a release branch, fetch upstream's tags or pass --from",
    )


def newest_release(repo: Repository, tip: str, reader: TagReader) -> Ref | None:
    """Of the tags below a commit, less the fork's own, which sit on a patch or on the merge of one."""
    releases = [name for name in repo.history.tags(merged_into=tip) if RELEASE_TAG.fullmatch(name)]
    for name in sorted(releases, key=lambda name: gomod.order("v" + re.sub(r"^\D*", "", name)) or (), reverse=True):
        commit = repo.objects.commit(repo.resolve(f"refs/tags/{name}", "the base"))
        if not any(is_forks(repo.objects.commit(c).subject, reader) for c in (commit.id, *commit.parents)):
            return Ref(name, commit.id)
    return None


def base_of_series(repo: Repository, tip: str, floor: Ref | None, reader: TagReader) -> Ref | None:
    """Where the tagged patches above `floor` start, if there are any. A fork's clone often lacks upstream's newer tags.

    So this is the last pull request that was merged below the first tagged patch, if that comes after `floor`.
    """
    excluded = [f"^{floor.commit}"] if floor else []
    above = repo.history.log("--topo-order", tip, *excluded)
    first = next((entry.id for entry in reversed(above) if is_forks(entry.subject, reader)), None)
    if first is None:
        return None
    line = repo.history.log("--first-parent", first, *excluded)
    merged = [entry.id for entry in line[1:] if own_pull_request(entry.subject)]
    parents = repo.objects.commit(line[-1].id if floor else first).parents
    base = next(iter((*merged, *parents)), None)
    return floor if base is None or (floor and floor.commit == base) else Ref(short(base), base)


def _release_branch_end(repo: Repository, shared: str, branch: Ref, onto: Ref, reader: TagReader) -> Inference | None:
    """With no tag at hand: the end of a run of commits by upstream's own bot, if a tagged patch comes right after."""

    def first_parents(tip: str) -> list[Commit]:
        return [repo.objects.commit(commit) for commit in repo.history.first_parents(tip, f"^{shared}")]

    def bots(commit: Commit) -> set[bytes]:
        return {person(identity) for identity in (commit.author, commit.committer) if _BOT.search(identity)}

    line = first_parents(branch.commit)
    if not line or not bots(line[0]):
        return None
    upstream_bots = {bot for commit in first_parents(onto.commit) for bot in bots(commit)}
    end = shared
    for commit in line:
        if any(is_forks(entry.subject, reader) for entry in repo.history.log(commit.id, f"^{end}", f"^{shared}")):
            break
        if not bots(commit) & upstream_bots:
            return None
        end = commit.id
    if end in (shared, branch.commit) or not repo.history.is_ancestor(shared, end):
        return None
    return Inference(Ref(short(end), end), "the last commit of upstream's bot before the first tagged patch")


def is_forks(subject: str, reader: TagReader) -> bool:
    # Upstreams merge stray fixups too.
    return reader.read(subject).kind not in ("untagged", "fixup")


def _could_precede(tag: str, onto: str) -> bool:
    """Whether `tag` is spelt like an upstream release that came before `onto`."""
    old, new = RELEASE_TAG.fullmatch(tag), RELEASE_TAG.fullmatch(onto.removeprefix("refs/tags/"))
    if old is None:
        return False
    if new is None or "/" in new["prefix"] or new["prefix"].startswith("release"):
        return old["prefix"] in ("", "v", "kubernetes-")
    return old["prefix"] == new["prefix"] and _numbers(old["version"]) <= _numbers(new["version"])


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
